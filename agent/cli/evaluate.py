"""`moodwire evaluate`."""

from pathlib import Path
from typing import Literal

import click

from agent.cli._options import device_option, model_option
from agent.errors import UserError


@click.command()
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR",
    help="The data sets.",
)
@click.option("--dataset", metavar="NAME", help="Score one data set, class by class.")
@click.option("--split", type=click.Choice(["train", "dev", "test"]), default="test", help="With --dataset.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="With --dataset: the folder for the confusion matrices.",
)
@click.option(
    "--cases",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="Conversations with the alerts, emotion or cause that they should give (JSON Lines). Repeatable.",
)
@click.option("--baselines", is_flag=True, help="Add VADER and TF-IDF to the model card's table.")
@model_option
@device_option
def evaluate(
    data: Path,
    dataset: str | None,
    split: Literal["train", "dev", "test"],
    out: Path,
    cases: tuple[Path, ...],
    baselines: bool,
    model: Path | None,
    device: str,
) -> None:
    """Score a bundle through the serving path: on one data set, or on all the model card's measures."""
    from models.analyser import Analyser
    from models.labels import CAUSES, EMOTIONS
    from training import datasets
    from training.evaluation import card, classes
    from training.evaluation.cases import read_cases
    from training.evaluation.systems import Served

    dialogues = datasets.load(dataset, data, split) if dataset else None
    analyser = Analyser.load(model, device)
    served = Served(analyser)
    if dialogues is None:
        if {*analyser.emotions, *analyser.causes} != {*EMOTIONS, *CAUSES}:
            raise UserError(
                "the model card's measures need the default labels: name a data set with --dataset"
            )
        wanted = [case for path in cases for case in read_cases(path)]
        click.echo(card.as_markdown(card.measure(served, data, wanted, baselines)))
        return
    for verdicts in classes.judge(served.whole, dialogues):
        out.mkdir(parents=True, exist_ok=True)
        picture = out / f"confusion-{verdicts.task}.png"
        verdicts.draw(picture)
        click.echo(f"{verdicts.report()}confusion matrix: {picture}\n")

"""`moodwire reproduce`."""

from pathlib import Path
from typing import Literal

import click

from agent.cli._options import device_option
from agent.cli._training import data_option, long_run, work_option


@click.command()
@click.argument("table")
@data_option
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the table and its pictures.",
)
@click.option("--recipe", metavar="FILE", help="A recipe to train, instead of the table's own.")
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", help="Use dev to try settings.")
@click.option("--seeds", type=click.IntRange(1, 100), default=5, help="Trainings of the conversation model.")
@work_option
@device_option
def reproduce(
    table: str,
    data: Path,
    out: Path,
    recipe: str | None,
    split: Literal["dev", "test"],
    seeds: int,
    work: Path,
    device: str,
) -> None:
    """Go from a publisher's raw files to one of the papers' tables.

    TABLE is meld, emorynlp, dailydialog or iemocap (LYSM); esconv, ecc, wellness or korean (ECRC);
    or maia, the gain from adapting the default bundle.
    """
    from models.runtime import choose_device
    from training.papers import tables

    with long_run(out):
        out.mkdir(parents=True, exist_ok=True)
        text = tables.make(table, recipe, data, work, out, choose_device(device), split, seeds)
        (out / f"{split}.md").write_text(text, encoding="utf-8")
    click.echo(text)

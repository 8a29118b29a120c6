"""`moodwire train`."""

from pathlib import Path

import click

from agent.cli._options import device_option
from agent.cli._training import data_option, long_run, out_option, work_option, write_bundle


@click.command()
@click.argument("recipe")
@data_option
@out_option
@click.option(
    "--from",
    "start",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The bundle to adapt, instead of the one that the recipe names.",
)
@work_option
@device_option
def train(recipe: str, data: Path, out: Path, start: Path | None, work: Path, device: str) -> None:
    """Train a model bundle.

    RECIPE is a TOML file or a built-in name: `adapt` for your own labelled messages, `default`,
    or one of the data sets meld, emorynlp, dailydialog, iemocap, esconv, ecc, wellness and korean.
    """
    from models.runtime import choose_device
    from training.adaptation import Adaptation, begin
    from training.recipe import read_recipe

    plan = read_recipe(recipe, start)
    with long_run(out):
        run = begin(plan, data, work, choose_device(device))
        click.echo(run.corpus.describe(), err=True)
        bundle = run.bundle()
        if isinstance(run, Adaptation):
            run.check(bundle)
    write_bundle(bundle, out)

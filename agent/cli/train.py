"""`moodwire train`."""

from pathlib import Path

import click
import platformdirs

from agent.cli._options import device_option


@click.command()
@click.argument("recipe")
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR",
    help="The data sets.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write the bundle.",
)
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: platformdirs.user_cache_path("moodwire") / "training",
    show_default="the user's cache folder",
    help="Checkpoints and cached vectors. The same command goes on from them after an interruption.",
)
@device_option
def train(recipe: str, data: Path, out: Path, work: Path, device: str) -> None:
    """Train a model bundle. RECIPE is a built-in name, such as `default`, or a TOML file."""
    from models.runtime import choose_device
    from training.recipe import read_recipe
    from training.run import Run

    bundle = Run(read_recipe(recipe), data, work, choose_device(device)).bundle()
    bundle.write(out)
    click.echo(f"Wrote {bundle.id} to {out}. Use it with --model {out}")

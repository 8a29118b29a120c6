"""What `train`, `learn` and `reproduce` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import click
import platformdirs

from agent.errors import UserError

if TYPE_CHECKING:
    from models.bundle import Bundle

data_option = click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, path_type=Path),
    help="The folder of the data sets, or a file of labelled messages.",
)
out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write the bundle.",
)
work_option = click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    default=lambda: platformdirs.user_cache_path("moodwire") / "training",
    show_default="the user's cache folder",
    help="Checkpoints and cached vectors. The same command goes on from them after an interruption.",
)


@contextmanager
def long_run(out: Path) -> Iterator[None]:
    """Finds out now, and not in an hour, that the result cannot be written."""
    try:
        TemporaryFile(dir=next(filter(Path.exists, (out, *out.absolute().parents)))).close()
    except OSError as error:
        raise UserError(f"{out}: {error.strerror}") from None
    try:
        yield
    except OSError as error:
        raise UserError(f"{error.filename or out}: {error.strerror or error}") from None
    except KeyboardInterrupt:
        click.echo("\nStopped. The same command goes on from the last checkpoint.", err=True)
        raise click.exceptions.Exit(130) from None


def write_bundle(bundle: "Bundle", out: Path) -> None:
    with long_run(out):
        bundle.write(out)
    click.echo(f"Wrote {bundle.id} to {out}. Use it with --model {out}")

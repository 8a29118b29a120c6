"""`moodwire learn`."""

import contextlib
import sqlite3
from pathlib import Path
from typing import Any

import click

from agent.cli._options import data_dir_option, device_option, model_option
from agent.cli._training import out_option, write_bundle
from agent.errors import UserError


@click.command()
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path), metavar="[FILE]..."
)
@out_option
@data_dir_option
@model_option
@device_option
def learn(files: tuple[Path, ...], out: Path, data_dir: Path, model: Path | None, device: str) -> None:
    """Make a better bundle from corrections, or from labelled messages.

    FILE is JSON Lines or CSV; without one, it reads the corrections that `serve` has kept. It scores on
    conversations that it holds back, and writes nothing unless the result is better.
    """
    from models.analyser import Analyser
    from models.bundle import Bundle
    from training.datasets.message_files import labelled_row
    from training.datasets.messages import dialogues_in, dialogues_of
    from training.evaluation.systems import Served
    from training.learning import learner, report

    rows = [] if files else [labelled_row(row, "a correction") for row in _corrections(data_dir)]
    dialogues = dialogues_in(files) if files else dialogues_of([rows])
    result = learner.learn(Served(Analyser.load(model, device)), dialogues)

    click.echo(report.comparison(result.before, result.after))
    for output, trial in result.refused.items():
        click.echo(f"Not learned: {output}, since {report.harm(*trial)}.")
    if not result.changes:
        raise UserError("nothing was written, since the result is no better; more labels may help")
    write_bundle(learner.corrected(Bundle.read(model), result.changes), out)


def _corrections(data_dir: Path) -> list[dict[str, Any]]:
    from agent.history.corrections import labelled_messages
    from agent.history.database import FILE_NAME, connect

    rows = []
    try:
        if (data_dir / FILE_NAME).exists():
            with contextlib.closing(connect(data_dir / FILE_NAME)) as db:
                rows = labelled_messages(db)
    except (sqlite3.Error, OSError) as error:
        raise UserError(f"cannot read {data_dir / FILE_NAME}: {error}") from None
    if not rows:
        raise UserError(
            f"{data_dir} holds no corrections; make some on the dashboard, or name a labelled FILE"
        )
    return rows

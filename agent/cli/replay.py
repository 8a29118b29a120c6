"""`moodwire replay`"""

import io
import math
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import platformdirs
from click.core import ParameterSource
from rich.console import Console

from agent.cli._connections import Connections, connection_options
from agent.cli._foreign import FROM_TOPIC, WHEN, foreign_topic
from agent.cli._options import device_option, model_option, rules_option, setting, topics_option
from agent.cli._read_options import reading_options
from agent.engine.messages import Message
from agent.engine.rules import default_rules
from agent.engine.topics import read_topics
from agent.errors import UserError
from agent.inputs.options import ReadOptions
from agent.replay.analysing import Replay
from agent.replay.loading import Tally, load_files, load_messages
from agent.replay.recording import Recording
from agent.replay.running import Outputs, run
from agent.replay.summary import print_input
from agent.replay.terminal import counted, make_console, safe_line, showing_progress
from agent.sample import SAMPLE

if TYPE_CHECKING:
    from agent.stream.kafka import Kafka

_NO_INPUT = "name a FILE, or try --sample"


def _print_rules(bundle: Path | None) -> None:
    from models.bundle import Bundle  # torch takes seconds to import

    click.echo(default_rules(Bundle.read(bundle).config).read_bytes(), nl=False)


def _speed(text: str) -> float:
    if not (math.isfinite(speed := float(text)) and speed >= 0.001):
        raise ValueError("write a number above 0: 1 is the recorded pace, 60 makes a minute a second")
    return speed


@click.command()
@click.argument(
    "files", nargs=-1, type=click.Path(path_type=Path, allow_dash=True, readable=False), metavar="FILE..."
)
@click.option("--sample", is_flag=True, help="Replay the bundled sample of model-written chats.")
@click.option("--json", "as_json", is_flag=True, help="Write events, one a line, to standard output.")
@click.option(
    "--csv",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    help="Write one row a message; - is standard output.",
)
@click.option(
    "--conversations-csv",
    type=click.Path(path_type=Path, dir_okay=False, allow_dash=True),
    help="Write one row a conversation; - is standard output.",
)
@click.option(
    "--report",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE.html",
    help="Write a report as one web page.",
)
@click.option(
    "--show",
    type=click.Choice(["all", "alerts", "none"]),
    help="What to print: by default all, or alerts with --rules, or none with another output.",
)
@rules_option
@click.option("--show-rules", is_flag=True, help="Print the default rules, to start your own from.")
@topics_option
@click.option("--speed", type=_speed, metavar="X", help="Keep the recorded pace, X times as fast.")
@click.option("--from-topic", **FROM_TOPIC)
@click.option("--since", metavar="WHEN", help=f"Only its records from then on: {WHEN}.")
@reading_options
@model_option
@device_option
@setting(
    "cache-dir",
    type=click.Path(path_type=Path),
    default=lambda: platformdirs.user_cache_path("moodwire"),
    show_default="the user's cache folder",
    help="Where the models' results are kept, without text, for trying other rules.",
)
@setting("no-cache", is_flag=True, help="Run the models, and keep nothing.")
@click.option("--to-kafka", is_flag=True, help="Send the messages to the workers instead of analysing them.")
@connection_options(state=False)
def replay(
    files: tuple[Path, ...],
    sample: bool,
    to_kafka: bool,
    reading: ReadOptions,
    connections: Connections,
    **given: Any,
) -> None:
    """Analyse recorded chats, with no server.

    FILE is JSON Lines, JSON, CSV, TSV, xlsx, a `Name: text` transcript, an export of Slack, Telegram,
    Discord, Messenger, Instagram, WhatsApp, KakaoTalk or a help desk, a folder or zip of those,
    or - for standard input.
    """
    if given["show_rules"]:
        _print_rules(given["model"])
        return
    theirs = foreign_topic(given["from_topic"], given["since"], reading)
    if theirs and (files or sample):
        raise click.UsageError("give either files or --from-topic")
    paths = [] if theirs else _inputs(files, sample)
    outputs = _outputs(given, paths, to_kafka)
    kafka = connections.require_kafka() if to_kafka else None
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that lack a character of someone's text
    log = make_console(stderr=True)
    try:
        with closing(Recording()) as recording:
            with showing_progress(log, "Reading", None) as advance:
                if theirs:
                    records = theirs.read_to_end(connections.require_kafka())
                    tally = load_messages(theirs.name, records, recording, advance)
                else:
                    tally = load_files(paths, reading, recording, advance)
            if not (files or sample or theirs or recording.messages or tally.skipped):
                raise click.UsageError(_NO_INPUT)
            if kafka:
                last_words = _send(kafka, recording, outputs, bool(theirs), log)
            else:
                last_words = _analyse(recording, tally, outputs, given, log)
            print_input(log, recording, tally)
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        raise UserError(f"{error.filename or 'cannot write'}: {error.strerror}") from None
    except sqlite3.OperationalError as error:
        raise UserError(f"cannot use the temporary folder ({error}); set TMPDIR to one with room") from None
    if sample:
        last_words.append(
            "A language model wrote the sample; nobody in it is real. Now try: moodwire replay FILE"
        )
    for line in last_words:
        log.print(safe_line(line), soft_wrap=True)


def _analyse(
    recording: Recording, tally: Tally, outputs: Outputs, given: dict[str, Any], log: Console
) -> list[str]:
    cache = None if given["no_cache"] else given["cache_dir"] / "replay"
    topics = read_topics(given["topics"])
    with Replay(recording, given["model"], given["device"], given["rules"], topics, cache) as analysis:
        run(analysis, recording, tally, outputs, log)
    last_words = [f"Wrote {path}." for path in outputs.files]
    if analysis.cached:
        last_words.append("The models did not run: their results for this recording were cached.")
    if analysis.cache_failure:
        last_words.append(f"The results could not be cached: {analysis.cache_failure}")
    return last_words


def _send(kafka: "Kafka", recording: Recording, outputs: Outputs, again: bool, log: Console) -> list[str]:
    from agent.stream.playback import feed

    with showing_progress(log, "Sending", recording.messages) as advance:

        def messages() -> Iterator[Message]:
            for recorded in recording.play("time" if outputs.speed else "file"):
                yield recorded.message
                advance(1)

        sent = feed(kafka, messages(), outputs.speed, again)
    return [f"Sent {counted(sent, 'message')} to {kafka.topic('messages')}."]


def _inputs(files: tuple[Path, ...], sample: bool) -> list[Path]:
    if files or sample:
        return [*([SAMPLE] if sample else []), *files]
    if sys.stdin is None or sys.stdin.isatty():
        raise click.UsageError(_NO_INPUT)
    return [Path("-")]


def _outputs(given: dict[str, Any], inputs: list[Path], to_kafka: bool) -> Outputs:
    wanted = [given[name] for name in ("as_json", "csv", "conversations_csv", "report")]
    as_json, csv, conversations_csv, report = wanted
    source = click.get_current_context().get_parameter_source
    has_rules, has_topics = (source(name) == ParameterSource.COMMANDLINE for name in ("rules", "topics"))
    if to_kafka and (any(wanted) or given["show"] or has_rules or has_topics):
        raise click.UsageError(
            "with --to-kafka the workers analyse, by their own settings; `moodwire tail` shows the events"
        )
    show = given["show"] or ("none" if any(wanted) else "alerts" if has_rules else "all")
    outputs = Outputs(as_json, csv, conversations_csv, report, show, given["speed"])
    if outputs.takes_stdout > 1:
        raise click.UsageError("--json, --csv - and --conversations-csv - cannot share standard output")
    if len({path.resolve() for path in outputs.files}) < len(outputs.files):
        raise click.UsageError("give each output a file of its own")
    for path in outputs.files:
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise UserError(f"{path} is an input too, and would be overwritten")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UserError(f"cannot write {path}: its folder is missing or read-only")
    return outputs

"""Short conversations, each with what should come of it."""

from pathlib import Path

import msgspec

from agent.engine.messages import Role
from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, TrainingError

STEP_IN_DEV = Path(__file__).with_name("step-in-dev.jsonl")


class _Said(msgspec.Struct):
    text: str
    role: Role = "user"
    speaker: str = ""


class Case(msgspec.Struct):
    messages: list[_Said]
    name: str = ""
    # What the last message may have.
    emotion: list[str] = []
    cause: list[str] = []
    # The fewest alerts of each speaker, where `*` is anyone. Empty means that there must be none.
    alerts: dict[str, int] | None = None

    @property
    def dialogue(self) -> Dialogue:
        return [Line(said.text, said.speaker or said.role, said.role) for said in self.messages]


def read_cases(path: Path) -> list[Case]:
    try:
        return [msgspec.json.decode(line, type=Case) for line in read_lines(path)]
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TrainingError(f"{path}: {error}") from None

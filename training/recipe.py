"""A recipe: which data, encoder and settings make a bundle."""

from pathlib import Path

import msgspec

from models.config import Architecture, EncoderConfig
from training.dialogues import TrainingError

FOLDER = Path(__file__).parent / "recipes"


class Source(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    tune: float = 1.0  # passes over its lines when tuning the encoder; under 1, a sample
    context: float = 1.0  # the share of its dialogues that the conversation models train on
    dev: int | None = None  # the most dev dialogues to select on; all by default
    vary: bool = False  # swap personal names, and join a speaker's lines into longer messages


class Tuning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rate: float = 6e-4
    batch_tokens: int = 640
    checks: int = 4  # how often it is scored on dev data; the best is kept
    reply_weight: float = 0.0  # of the side task: predict the emotion of the next line


class Fitting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How COSMIC with LYSM, and ECRC, are trained on the cached vectors."""

    epochs: int = 6
    rate: float = 1e-3
    crowds: bool = False  # also place single lines among unrelated ones


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    encoder: EncoderConfig
    sources: list[Source]
    emotions: tuple[str, ...] = ()  # by default, those found in the data
    causes: tuple[str, ...] = ()
    architecture: Architecture = Architecture()
    tuning: Tuning = Tuning()
    fitting: Fitting = Fitting()
    commonsense_events: int = 2000  # from each of ATOMIC and Event2Mind
    seed: int = 0


def read_recipe(name: str) -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    built_in = {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}
    path = built_in.get(name, Path(name))
    if not path.is_file():
        raise TrainingError(f"no recipe {name!r}: give a TOML file or one of {', '.join(built_in)}")
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Recipe)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TrainingError(f"{path}: {error}") from None

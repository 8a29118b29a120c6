"""A recipe: which data, encoder and settings make a bundle."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from models.bundle import Bundle
from models.config import Architecture, EncoderConfig
from models.shipped import SHIPPED, locate
from training.dialogues import TrainingError

FOLDER = Path(__file__).parent / "recipes"

Count = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(gt=0, lt=1)]


class DataSet(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    # Passes over its lines when tuning the encoder; under 1, a sample.
    tune: Annotated[float, msgspec.Meta(ge=0, le=100)] = 1.0
    # The share of its dialogues that the conversation models train on.
    context: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1.0
    dev: Annotated[int, msgspec.Meta(ge=0)] | None = None  # the most dev dialogues to select on
    absent: tuple[str, ...] = ()  # signals that it does not label, and that its lines may be taken to lack
    vary: bool = False  # swap personal names, and join a speaker's lines into longer messages
    rehearse: bool = False  # adds no labels; it keeps an adapted bundle from forgetting those that stay


class Tuning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    rate: Rate = 6e-4
    batch_tokens: Count = 640
    epochs: Count = 1  # over the same lines, so that a teacher labels them once
    checks: Count = 4  # how often it is scored on dev data; the best is kept
    reply_weight: float = 0.0  # of the side task: predict the emotion of the next line
    topic_weight: float = 0.0  # of the side task: reproduce the untuned encoder's vector
    after: str | None = None  # a built-in recipe, whose tuned encoder this one goes on from
    # The share of its change to the weights that stays. Less forgets less (Wortsman et al. 2022).
    kept: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0


class Fitting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How COSMIC with LYSM, and ECRC, are trained on the cached vectors."""

    epochs: Count = 6
    averaged: Count = 1  # so many of the best epochs; their mean depends less on the seed than any one
    rate: Rate = 1e-3
    crowds: bool = False  # also place single lines among unrelated ones


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    encoder: EncoderConfig
    sources: list[DataSet]
    emotions: tuple[str, ...] = ()  # by default, those found in the data
    causes: tuple[str, ...] = ()
    signals: bool = False  # also learn signals, risk and topic vectors
    architecture: Architecture = Architecture()
    tuning: Tuning = Tuning()
    fitting: Fitting = Fitting()
    commonsense_events: Count = 2000  # from each of ATOMIC and Event2Mind
    seed: Annotated[int, msgspec.Meta(ge=0, le=2**32)] = 0
    valence: dict[str, Annotated[float, msgspec.Meta(ge=-1, le=1)]] | None = None
    start: str | None = None  # the folder of a bundle to adapt, which brings the encoder and the architecture
    teacher: str | None = None  # the folder of a bundle whose verdicts the encoder also learns


def read_recipe(name: str, start: Path | None = None) -> Recipe:
    """A built-in recipe by name, or a TOML file. `start` replaces the bundle that it adapts."""
    path = _built_in().get(name, Path(name))
    if not path.is_file():
        raise TrainingError(f"no recipe {name!r}: give a TOML file or one of {', '.join(_built_in())}")
    try:
        fields = _fields(path)
        if start:
            fields["start"] = str(locate(start).resolve())
        if isinstance(fields.get("start"), str):
            if fixed := {"encoder", "architecture"} & fields.keys():
                raise TrainingError(
                    f"{path}: a bundle that is adapted keeps its {min(fixed)}: leave that out"
                )
            config = Bundle.read(Path(fields["start"])).config
            fields |= msgspec.to_builtins({"encoder": config.encoder, "architecture": config.architecture})
            fields["signals"] = bool(config.signals)
        return msgspec.convert(fields, Recipe)
    except (msgspec.ValidationError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TrainingError(f"{path}: {error}") from None


def _built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}


def _fields(path: Path) -> dict[str, Any]:
    """Folders are counted from the recipe's own, and `extends` fills in what it leaves out."""
    fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    for key in ("start", "teacher"):
        if isinstance(bundle := fields.get(key), str):
            fields[key] = str(SHIPPED.get(bundle) or (path.parent / bundle).resolve())
    encoder = fields.get("encoder")
    if isinstance(encoder, dict) and "name" in encoder:
        folder = path.parent / str(encoder["name"])
        encoder["name"] = str(folder.resolve()) if folder.is_dir() else encoder["name"]
        encoder.setdefault("revision", None)  # an extended recipe's is that of another encoder
    if "extends" not in fields:
        return fields
    if (parent := str(fields.pop("extends"))) not in _built_in():
        raise TrainingError(f"{path}: `extends` must be one of {', '.join(_built_in())}")
    inherited = _fields(_built_in()[parent])
    for key, value in fields.items():
        both_tables = isinstance(value, dict) and isinstance(inherited.get(key), dict)
        inherited[key] = inherited[key] | value if both_tables else value
    return inherited

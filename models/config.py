"""What a bundle says about itself: its base encoder, labels and shapes."""

from typing import Annotated, Literal

import msgspec

FORMAT_VERSION = 1


class EncoderConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # a Hugging Face model name, or a folder
    revision: str | None = None
    max_tokens: int = 128
    adapter_rank: int = 16
    adapted_layers: int = 12  # counted from the top


class Architecture(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The widths bound a conversation's state; the switches are the papers' ablations."""

    commonsense_width: int = 64
    state_width: int = 100
    emotion_width: int = 128
    history: int = 16
    speakers: int = 12
    word_width: int = 64
    graph_width: int = 128
    tagger: Literal["english", "korean"] = "english"
    commonsense: bool = True
    lysm: bool = True
    crf: bool = False
    node_features: bool = True
    edge_weights: bool = True
    # Not in the papers: a first message keeps the encoder's own emotion, and ECRC builds on `StatedCauses`.
    anchored: bool = False
    # Of a user's neutral report of a service problem, the share that counts as unhappy. Not in the papers.
    doubt: Annotated[float, msgspec.Meta(ge=0, lt=0.5)] = 0.0


class BundleConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    encoder: EncoderConfig
    width: int  # of the utterance vector
    emotions: tuple[str, ...]
    causes: tuple[str, ...]  # empty for a bundle that gives emotions only
    valence: dict[str, float]  # -1 to 1 for each emotion; 0 where missing
    architecture: Architecture = Architecture()
    format: int = FORMAT_VERSION

"""What a bundle says about itself: its base encoder, labels and shapes."""

from typing import Any, Literal

import msgspec

FORMAT_VERSION = 2
WINDOW = 5  # ECRC's, in utterances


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
    node_sentence_width: int | None = None  # ECRC keeps so many principal axes of the utterance vector
    topic_width: int = 256
    tagger: Literal["english", "korean"] = "english"
    commonsense: bool = True
    lysm: bool = True
    crf: bool = False
    node_features: bool = True
    edge_weights: bool = True
    # The rest is not in the papers.
    first_message_alone: bool = False  # with no history, the encoder's own emotion stands
    stated_causes: bool = False  # ECRC corrects `StatedCauses`
    own_problem: bool = False  # with `stated_causes`: see `OwnProblem`
    risk_from_states: bool = False  # risk also reads COSMIC's state of the speaker and LYSM's output

    @property
    def reach(self) -> int:
        """How many of the latest utterances any model looks at."""
        return max(self.history, WINDOW)


class BundleConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    encoder: EncoderConfig
    width: int  # of the utterance vector
    emotions: tuple[str, ...]
    causes: tuple[str, ...]  # empty for a bundle that gives emotions only
    valence: dict[str, float]  # -1 to 1 for each emotion; 0 where missing
    architecture: Architecture = Architecture()
    signals: tuple[str, ...] = ()  # with them come risk and topic vectors
    format: int = FORMAT_VERSION


def migrated(described: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `bundle.json` of any released format, as this one names them."""
    if described.get("format", 1) > 1:
        return described
    shape = dict(described.get("architecture", {}))
    shape.pop("doubt", None)
    shape["first_message_alone"] = shape["stated_causes"] = shape.pop("anchored", False)
    return described | {"architecture": shape, "format": FORMAT_VERSION}

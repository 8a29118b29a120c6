"""The files of a base encoder, from a folder or from the Hugging Face Hub."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import huggingface_hub
from huggingface_hub.errors import HFValidationError, LocalEntryNotFoundError
from safetensors.torch import load_file
from torch import Tensor

from models.config import EncoderConfig
from models.errors import ModelError

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_FAMILIES = ("bert", "roberta", "xlm-roberta")


class BaseEncoder:
    def __init__(self, config: EncoderConfig) -> None:
        (self.folder,) = {_file(config, name).parent for name in _FILES}
        self.settings: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())
        self.family: str = self.settings["model_type"]
        if self.family not in _FAMILIES:
            raise ModelError(f"{config.name} is a {self.family} model; use one of {', '.join(_FAMILIES)}")
        self.width: int = self.settings["hidden_size"]

    @cached_property
    def weights(self) -> dict[str, Tensor]:
        """Mapped from disk: of a large vocabulary, only the rows that are read take up memory."""
        return self.read_weights()

    def read_weights(self) -> dict[str, Tensor]:
        return {
            name.removeprefix("roberta.")
            .removeprefix("bert.")
            .replace("LayerNorm.gamma", "LayerNorm.weight")
            .replace("LayerNorm.beta", "LayerNorm.bias"): tensor
            for name, tensor in load_file(self.folder / "model.safetensors").items()
        }

    @property
    def token_vectors(self) -> Tensor:
        return self.weights["embeddings.word_embeddings.weight"]


def _file(config: EncoderConfig, name: str) -> Path:
    if Path(config.name).is_absolute():
        path = Path(config.name, name)
        if not path.is_file():
            raise ModelError(f"the base encoder's file {path} is missing")
        return path
    try:
        cached = huggingface_hub.try_to_load_from_cache(config.name, name, revision=config.revision)
        if isinstance(cached, str):
            return Path(cached)
        huggingface_hub.logging.set_verbosity_error()  # it would log each retry; the progress bar stays
        return Path(huggingface_hub.hf_hub_download(config.name, name, revision=config.revision))
    except (OSError, httpx.HTTPError, HFValidationError, LocalEntryNotFoundError, RuntimeError) as error:
        raise ModelError(
            f"cannot download the base encoder {config.name} from huggingface.co ({type(error).__name__}); "
            "check the name and the network, or set HF_HOME to a cache that holds it"
        ) from error

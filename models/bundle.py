"""A trained model as a folder: adapters and heads in safetensors, the rest in JSON."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import safetensors
import safetensors.torch
from torch import Tensor

from models.config import FORMAT_VERSION, BundleConfig, migrated
from models.errors import ModelError
from models.network import Network
from models.shipped import locate

_FILES = ("adapters.safetensors", "network.safetensors", "idf.json", "bundle.json")


class _Versioned(msgspec.Struct):
    format: int
    architecture: dict[str, Any] = {}


@dataclass
class Bundle:
    config: BundleConfig
    adapters: dict[str, Tensor]
    network: Network
    idf: dict[str, float]

    @classmethod
    def read(cls, folder: Path | None) -> "Bundle":
        folder = locate(folder)
        try:
            files = {name: (folder / name).read_bytes() for name in reversed(_FILES)}
            described = files["bundle.json"]
            if (version := msgspec.json.decode(described, type=_Versioned).format) > FORMAT_VERSION:
                raise ModelError(f"the bundle in {folder} has format {version}: upgrade moodwire to use it")
            config = msgspec.convert(migrated(msgspec.json.decode(described)), BundleConfig)
            adapters = safetensors.torch.load(files["adapters.safetensors"])
            network = Network(config).eval()
            network.load_state_dict(safetensors.torch.load(files["network.safetensors"]))
            idf = msgspec.json.decode(files["idf.json"], type=dict[str, float])
        except OSError as error:
            raise ModelError(f"no model bundle in {folder}: {error.filename}: {error.strerror}") from None
        except (msgspec.DecodeError, safetensors.SafetensorError, RuntimeError) as error:
            raise ModelError(f"the bundle in {folder} is damaged: {str(error).splitlines()[0]}") from None
        bundle = cls(config, adapters, network, idf)
        # Of the files as they are stored, so that a migration leaves conversations their memory.
        bundle.id = _id(config.name, files)
        return bundle

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self._files().items():
            (folder / name).write_bytes(content)

    @cached_property
    def id(self) -> str:
        """Changes with any weight or setting, which is how a conversation notices another model."""
        return _id(self.config.name, self._files())

    def _files(self) -> dict[str, bytes]:
        return {
            "adapters.safetensors": half_precision(self.adapters),
            "network.safetensors": half_precision(self.network.state_dict()),
            "idf.json": msgspec.json.encode(self.idf),
            "bundle.json": msgspec.json.format(msgspec.json.encode(self.config)) + b"\n",
        }


def _id(name: str, files: dict[str, bytes]) -> str:
    # Line ends may change on the way, as when git checks a bundle out on Windows.
    content = (files[f].replace(b"\r\n", b"\n") if f.endswith(".json") else files[f] for f in _FILES)
    return f"{name}-{hashlib.sha256(b''.join(content)).hexdigest()[:12]}"


def half_precision(tensors: dict[str, Tensor]) -> bytes:
    return safetensors.torch.save({name: t.detach().cpu().half().contiguous() for name, t in tensors.items()})

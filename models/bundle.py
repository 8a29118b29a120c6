"""A trained model as a folder: adapters and heads in safetensors, the rest in JSON."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import safetensors
import safetensors.torch
from torch import Tensor

from models.config import FORMAT_VERSION, BundleConfig
from models.errors import ModelError
from models.network import Network

DEFAULT = Path(__file__).parent / "default"


class _Versioned(msgspec.Struct):
    format: int


@dataclass
class Bundle:
    config: BundleConfig
    adapters: dict[str, Tensor]
    network: Network
    idf: dict[str, float]

    @classmethod
    def read(cls, folder: Path) -> "Bundle":
        try:
            described = (folder / "bundle.json").read_bytes()
            if (version := msgspec.json.decode(described, type=_Versioned).format) > FORMAT_VERSION:
                raise ModelError(f"the bundle in {folder} has format {version}: upgrade moodwire to use it")
            config = msgspec.json.decode(described, type=BundleConfig)
            adapters = safetensors.torch.load((folder / "adapters.safetensors").read_bytes())
            network = Network(config).eval()
            network.load_state_dict(safetensors.torch.load((folder / "network.safetensors").read_bytes()))
            idf = msgspec.json.decode((folder / "idf.json").read_bytes(), type=dict[str, float])
        except OSError as error:
            raise ModelError(f"no model bundle in {folder}: {error.filename}: {error.strerror}") from None
        except (msgspec.DecodeError, safetensors.SafetensorError, RuntimeError) as error:
            raise ModelError(f"the bundle in {folder} is damaged: {str(error).splitlines()[0]}") from None
        return cls(config, adapters, network, idf)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self._files().items():
            (folder / name).write_bytes(content)

    @cached_property
    def id(self) -> str:
        """Changes with any weight or setting, which is how a conversation notices another model."""
        return f"{self.config.name}-{hashlib.sha256(b''.join(self._files().values())).hexdigest()[:12]}"

    def _files(self) -> dict[str, bytes]:
        return {
            "adapters.safetensors": half_precision(self.adapters),
            "network.safetensors": half_precision(self.network.state_dict()),
            "idf.json": msgspec.json.encode(self.idf),
            "bundle.json": msgspec.json.format(msgspec.json.encode(self.config)) + b"\n",
        }


def half_precision(tensors: dict[str, Tensor]) -> bytes:
    return safetensors.torch.save({name: t.detach().cpu().half().contiguous() for name, t in tensors.items()})

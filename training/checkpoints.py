"""The files that let an interrupted run go on."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
import torch


def name_for(inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode(inputs, order="deterministic")).hexdigest()[:16]


def make_private(folder: Path) -> None:
    """Messages can be read back from the tokens that it will hold."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)


def save(state: dict[str, Any], path: Path) -> None:
    """An interruption leaves the earlier file whole."""
    draft = path.with_suffix(".draft")
    torch.save(state, draft)
    draft.replace(path)


def load(path: Path) -> dict[str, Any] | None:
    return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

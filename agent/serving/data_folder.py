"""The data folder: private to its user, held by one `serve`, and home to the secrets that it makes."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Self

import filelock

from agent.errors import UserError


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.secret_files: list[Path] = []  # those in use
        self._lock = filelock.FileLock(path / "serve.lock", timeout=0)

    def __enter__(self) -> Self:
        """Two processes on one database would each analyse its inbox and deliver its alerts."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise UserError(
                f"another `moodwire serve` is using {self.path}; stop it or give another --data-dir"
            ) from None
        except OSError as error:
            raise UserError(f"cannot use the data folder {self.path}: {error.strerror}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def kept_secret(self, name: str, make: Callable[[], str]) -> str:
        path = self.path / name
        if path not in self.secret_files:
            self.secret_files.append(path)
        try:
            if secret := path.exists() and path.read_text(encoding="utf-8-sig", errors="replace").strip():
                return secret
            secret = make()
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.path, delete=False) as file:  # only we can read it
                file.write(secret + "\n")
            Path(file.name).replace(path)
        except OSError as error:
            raise UserError(f"cannot keep a secret in {path}: {error.strerror}") from None
        return secret

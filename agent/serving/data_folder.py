"""The data folder: private to its user, held by one `serve`, and home to the secrets that it makes."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from agent.errors import UserError


@contextlib.contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Two processes on one history would each analyse its inbox and deliver its alerts."""
    lock = filelock.FileLock(folder / "serve.lock", timeout=0)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(
            f"another `moodwire serve` is using {folder}; stop it or give another --data-dir"
        ) from None
    except OSError as error:
        raise UserError(f"cannot use the data folder {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def kept_secret(path: Path, make: Callable[[], str]) -> str:
    try:
        if secret := path.exists() and path.read_text(encoding="utf-8-sig", errors="replace").strip():
            return secret
        secret = make()
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:  # only we can read it
            file.write(secret + "\n")
        Path(file.name).replace(path)
    except OSError as error:
        raise UserError(f"cannot keep a secret in {path}: {error.strerror}") from None
    return secret

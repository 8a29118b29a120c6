"""The bundles that come with moodwire. It imports nothing slow, so that a cached replay can ask."""

from pathlib import Path

SHIPPED = {name: Path(__file__).parent / name for name in ("default", "small")}


def locate(folder: Path | None) -> Path:
    """A shipped bundle goes by its name, unless a bundle of the user's lies there."""
    if folder is None:
        return SHIPPED["default"]
    return folder if (folder / "bundle.json").exists() else SHIPPED.get(str(folder), folder)

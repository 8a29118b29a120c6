"""Joins the files that the dashboard loads one by one into the text of a single page."""

import base64
import hashlib
import re
from pathlib import Path

STATIC = Path(__file__).parent / "static"

_SCRIPT_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)
_STYLE_IMPORT = re.compile(r'^@import "([^"]+)";\n', re.MULTILINE)


def script(entry: Path) -> str:
    """The modules become one, so their top-level names must differ and imports must not rename."""
    return _joined(entry, _SCRIPT_IMPORT, set())


def stylesheet(entry: Path) -> str:
    return _joined(entry, _STYLE_IMPORT, set())


def data_url(picture: Path) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(picture.read_bytes()).decode()}"


def allowed(inline: str) -> str:
    """The content security policy source that permits exactly this text."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _joined(path: Path, imports: re.Pattern[str], seen: set[Path]) -> str:
    if (path := path.resolve()) in seen:
        return ""
    seen.add(path)
    return imports.sub(lambda found: _joined(path.parent / found[1], imports, seen), path.read_text("utf-8"))

"""The file of a team's own topics: `outage = ["an example", "another"]`."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING

from agent.errors import UserError

if TYPE_CHECKING:
    from models.analyser import Analyser
    from models.topics import Topics

MAX_TOPICS = 64
MAX_EXAMPLES = 50
MAX_NAME_CHARACTERS = 64
MAX_EXAMPLE_CHARACTERS = 2000
_FORM = 'write each topic as  outage = ["an example", "another"]'

Examples = dict[str, list[str]]


def read_topics(path: Path | None) -> Examples:
    if not path:
        return {}
    try:
        return _checked(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: the file is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        quoting = "with straight quotes, also round a name that has spaces or letters beyond a to z"
        raise UserError(f"{path}: {error}; {_FORM}, {quoting}") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None


def encode_topics(examples: Examples, analyser: "Analyser") -> "Topics | None":
    from models.topics import Topics  # numpy, which a replay from its cache does without

    if examples and not analyser.causes:
        raise UserError("--topics needs a bundle that gives causes, since topics go out on the cause event")
    return Topics(examples, analyser.topics) if examples else None


def _checked(file: dict[str, object]) -> Examples:
    if not file:
        raise ValueError(f"there is no topic; {_FORM}")
    if len(file) > MAX_TOPICS:
        raise ValueError(f"{len(file)} topics are more than the limit of {MAX_TOPICS}")
    spellings: dict[str, str] = {}
    for name in file:
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or name != name.strip() or not name.isprintable():
            raise ValueError(f"a topic's name must be 1 to {MAX_NAME_CHARACTERS} visible characters")
        if spellings.setdefault(name.casefold(), name) != name:
            raise ValueError(f"`{spellings[name.casefold()]}` and `{name}` differ only in letter case")
    return {name: _examples(name, texts) for name, texts in file.items()}


def _examples(name: str, texts: object) -> list[str]:
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"`{name}` is not a list of texts; {_FORM}, with no [heading] above it")
    # A repeated example would make the topic look narrower than it is.
    examples = list(dict.fromkeys(text.strip() for text in texts if text.strip()))
    if not 0 < len(examples) <= MAX_EXAMPLES:
        raise ValueError(f"`{name}` has {len(examples)} examples; give 3 to 10, and {MAX_EXAMPLES} at most")
    if max(map(len, examples)) > MAX_EXAMPLE_CHARACTERS:
        raise ValueError(f"`{name}` has an example of more than {MAX_EXAMPLE_CHARACTERS:,} characters")
    return examples

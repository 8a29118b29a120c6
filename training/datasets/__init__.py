"""The data sets that a recipe can name. Each loader reads its publisher's own files."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from training.datasets import (
    abuse,
    brighter,
    counselchat,
    dailydialog,
    ecc,
    emorynlp,
    esconv,
    goemotions,
    iemocap,
    intents,
    korean_chatbot,
    kote,
    meld,
    messages,
    multidogo,
    sad,
    star,
    ubuntu_irc,
    wellness,
    written,
)
from training.dialogues import Dialogue, Split, TrainingError

# Up to a slash, a name is also the set's folder.
LOADERS: dict[str, Callable[[Path, Split], list[Dialogue]]] = {
    "banking77": intents.load_banking77,
    "bitext": intents.load_bitext,
    **{
        f"brighter/{language}": partial(brighter.load, language=language)
        for language in ("chn", "deu", "eng", "esp", "hin", "ptbr", "rus")
    },
    "convabuse": abuse.load_convabuse,
    "counselchat": counselchat.load,
    "dailydialog": dailydialog.load,
    "ecc": ecc.load,
    "emorynlp": emorynlp.load,
    "esconv": esconv.load,
    "germeval2018": abuse.load_germeval,
    "goemotions": goemotions.load,
    "iemocap": iemocap.load,
    "incivility": abuse.load_incivility,
    "korean-chatbot-data": korean_chatbot.load,
    "korean-chatbot-data/romance": korean_chatbot.load_romance,
    "korean-hate-speech": abuse.load_korean,
    "kote": kote.load,
    "meld": meld.load,
    "messages": messages.load,
    "multidogo": multidogo.load,
    "sad": sad.load,
    "star": star.load,
    "star/unlabelled": star.load_unlabelled,
    "told-br": abuse.load_told_br,
    "ubuntu-irc": ubuntu_irc.load,
    "wellness": wellness.load,
    "written": written.load,
    "written/context": partial(written.load, subfolder="context"),
    "written/causes": written.load_causes,
    "written/everyday": partial(written.load, subfolder="everyday"),
    "written/hard": partial(written.load, subfolder="signals/hard"),
    "written/risk": partial(written.load, subfolder="risk"),
    "written/signals": written.load_signals,
}


def load(name: str, data: Path, split: Split) -> list[Dialogue]:
    if name not in LOADERS:
        raise TrainingError(f"unknown data set {name!r}: choose from {', '.join(LOADERS)}")
    with reading(name, data) as folder:
        return LOADERS[name](folder, split)


@contextmanager
def reading(name: str, data: Path) -> Iterator[Path]:
    """The set's folder, which is `data` itself or is inside it. A failure to read becomes one line."""
    inside = data / name.partition("/")[0]
    try:
        yield inside if inside.is_dir() else data
    except OSError as error:
        raise TrainingError(f"cannot read {name}: {error.filename}: {error.strerror}") from None
    except (KeyError, IndexError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise TrainingError(
            f"the files of {name} in {data} are not in its publisher's layout: {error!r}"
        ) from None

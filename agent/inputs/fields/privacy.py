"""Private notes, which staff write for each other and which are not analysed."""

from collections.abc import Iterator, Sequence

from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.header import Header
from agent.inputs.fields.sample import Sample
from agent.inputs.fields.values import Row, as_name, as_truth
from agent.inputs.people import plain, words

_NOTES = frozenset(
    "note notes internalnote privatenote internalcomment privatecomment worknotes whisper".split()
)
# Elsewhere than beside replies, these may be said of a chat, and not of a message.
_HIDDEN = _NOTES | frozenset("private internal agentsonly staffonly privat intern privado interne".split())
_REPLIES = frozenset("reply publicreply comment publiccomment response".split())
_OPEN = _REPLIES | {"public", "external"}

_PUBLIC_WORDS = frozenset("public visible published öffentlich público publique".split())
_PRIVATE_WORDS = frozenset("private internal privat intern privado privada privé interne".split())
# In `Is private note` these only fill the name. Any other word, as in `Private channel`, changes its subject.
_FILLERS = frozenset("is a or to only flag note comment reply message customer requester nota notiz".split())


def flag_columns(names: Sequence[str], sample: Sample) -> Iterator[int]:
    """Those of no usual name whose words, and values, say whether a message is private."""
    for place, name in enumerate(names):
        said = set(words(name)) - _FILLERS
        is_flag = bool(said) and said <= _PUBLIC_WORDS | _PRIVATE_WORDS
        if (is_flag or said == {"privacy"}) and (labels := sample.labels(name)):
            others = [each for each in labels if plain(each) not in _HIDDEN | _OPEN]
            if not others or (is_flag and None not in map(as_truth, others)):
                yield place


class PrivateNotes:
    """`flag` is the place of the column that says so. A column of kinds may name a note too."""

    def __init__(self, header: Header, sample: Sample, flag: int | None, text: int) -> None:
        self._flag = flag
        said = set() if flag is None else set(words(header.names[flag]))
        is_public = bool(said & _PUBLIC_WORDS) and not said & {"private", "internal"}
        self._flags_public = is_public or header.is_one_of(flag, usual.PUBLIC)
        self._kinds = dict.fromkeys(header.find(usual.KIND), _NOTES)
        for place, name in enumerate(header.names):
            labels = sample.labels(name)
            if place != text and len(labels) <= 10 and not _REPLIES.isdisjoint(map(plain, labels)):
                self._kinds[place] = _HIDDEN

    def holds(self, row: Row) -> bool:
        if self._flag is not None:
            flag = as_truth(row[self._flag])
            if plain(as_name(row[self._flag])) in _HIDDEN if flag is None else flag != self._flags_public:
                return True
        return any(plain(as_name(row[place])) in names for place, names in self._kinds.items())

"""Which columns are carried as tags."""

from collections.abc import Collection, Mapping

from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.header import Header


def find_tags(
    header: Header, wanted: Mapping[str, str] | None, taken: Collection[int | None]
) -> dict[str, int]:
    """Each tag's place: first those that the user named, since a message's tags are limited."""
    if wanted == {}:
        return {}
    named = {
        own or tag: place
        for tag, name in (wanted or {}).items()
        for own, place in tagged(header, name).items()
    }
    found = {tag: place for tag, names in usual.TAGS.items() if (place := header.first(names)) is not None}
    found |= {own: place for own, place in tagged(header, "tags").items() if own}
    taken = {*taken, *named.values()}
    return named | {tag: place for tag, place in found.items() if tag not in named and place not in taken}


def tagged(header: Header, name: str) -> dict[str, int]:
    """One column, under no name, or all the fields of an object, each under its own."""
    if (place := header.named(name, ("name",))) is not None:
        return {"": place}
    paths = ((*path.rpartition(".")[::2], place) for place, path in enumerate(header.names))
    return {own: place for outer, own, place in paths if f".{outer}".lower().endswith(f".{name.lower()}")}

"""What a document is called: its path and title, and the aliases, tags and date in its front matter."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from agent_smith.knowledge.index import editions
from agent_smith.text.terms import terms

_FIELD = re.compile(
    r"^(alias|aliases|tags?|date|version) *[:=](.*(?:\n[ \t]*- .*)*)", re.MULTILINE | re.IGNORECASE
)
_FRONT_MATTER = re.compile(r"```\n+[\w-]+ *[:=][^`]*```")  # as the markdown reader hands it on


@dataclass(frozen=True, slots=True)
class Names:
    titles: list[str]  # what another text may call it
    words: list[str]  # the terms of those, of its folders and of its tags
    marks: set[str]  # its date and version


def is_front_matter(text: str) -> bool:
    return bool(_FRONT_MATTER.fullmatch(text))


def names_of(source: str, heading: str, text: str) -> Names:
    """From a document's path, its first heading, and the text of its first passage."""
    front = _FRONT_MATTER.match(text)
    fields: dict[str, list[str]] = {}
    for name, values in _FIELD.findall(front[0] if front else ""):
        items = (item.strip(" \t\"'[]-") for item in re.split(r"[,\n]", values))
        fields[name.lower()[:3]] = [item for item in items if item]
    path = PurePosixPath(source)
    titles = [path.stem, heading.partition(" > ")[0], *fields.get("ali", ())]
    stated = [*fields.get("dat", ()), *(f"version {number}" for number in fields.get("ver", ()))]
    return Names(
        [title for title in dict.fromkeys(titles) if title],
        list(dict.fromkeys(terms(" ".join([str(path.parent), *titles, *fields.get("tag", ())])))),
        editions.marks(" ; ".join([source, *stated])) or editions.marks(titles[1]),
    )

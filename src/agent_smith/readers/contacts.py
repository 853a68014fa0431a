"""vCard: a section for each person."""

import re
from collections.abc import Iterator
from typing import Any

import vobject

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File, name_pages
from agent_smith.readers.text import content_lines
from agent_smith.text.writing import one_line

_FIELDS = {
    "nickname": "Nickname",
    "org": "Organisation",
    "title": "Title",
    "role": "Role",
    "tel": "Phone",
    "email": "Email",
    "adr": "Address",
    "url": "Link",
    "bday": "Birthday",
    "anniversary": "Anniversary",
    "categories": "Categories",
    "note": "Note",
}
_CARD_START = re.compile(r"^(?=BEGIN:VCARD)", re.MULTILINE | re.IGNORECASE)
_TECHNICAL_TYPES = {"internet", "pref", "voice", "quoted-printable"}


def read(file: File) -> Document:
    written: list[str] = []
    damaged = []
    for number, text in enumerate(filter(None, _CARD_START.split(content_lines(file.path.read_bytes()))), 1):
        try:
            written += _card(
                vobject.readOne(text, allowQP="QUOTED-PRINTABLE" in text.upper(), ignoreUnreadable=True)
            )
        except (vobject.base.VObjectError, ValueError, LookupError, StopIteration):
            damaged.append(number)
    if damaged and not written:
        raise ValueError("it holds no contact")
    warnings = (f"Not read: {name_pages('contact', damaged)}, damaged.",) if damaged else ()
    return Document(blocks.join(written), warnings=warnings)


def _card(card: Any) -> Iterator[str]:
    names = (_shown(line.value) for key in ("fn", "n", "org") for line in card.contents.get(key, ()))
    yield blocks.heading(1, next(filter(None, names), "Unnamed contact"))
    lines = []
    for key, label in _FIELDS.items():
        for line in card.contents.get(key, ()):
            kinds = ",".join([*line.params.get("TYPE", ()), *line.singletonparams]).lower().split(",")
            kind = ", ".join(one for one in kinds if one and one not in _TECHNICAL_TYPES)
            if value := _shown(line.value).removeprefix("tel:"):
                lines.append(f"{label} ({kind}): {value}" if kind else f"{label}: {value}")
    yield "\n".join(lines)


def _shown(value: Any) -> str:
    pieces = value if isinstance(value, list) else str(value).split("\n")
    return ", ".join(filter(None, (one_line(piece).strip(", ") for piece in pieces)))

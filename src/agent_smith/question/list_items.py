"""Works out which item of the last answer's list is meant by "the second" or "the last one"."""

import re
from collections.abc import Sequence

from agent_smith.messages import Message
from agent_smith.question.places import ORDINAL, pointers, position
from agent_smith.text.markdown import without_code
from agent_smith.text.sentences import sentences

_REFERENCE = re.compile(rf"(?i)\b(?:the|der|die|das|el|la|le|il) ({ORDINAL}|former|latter)\b(?: one\b)?")
_LISTED = re.compile(r"^ ?(?:[-+*•]|\d+[.)]) +(.+)", re.MULTILINE)
_ROW = re.compile(r"^\|([^|]+)\|", re.MULTILINE)
_NAME = r"[^\W\da-z_][\w'’.-]*(?: (?:(?:van|von|de|der|da|of) )?[^\W\da-z_][\w'’.-]*)*"
_AND = r",? (?:and|or|und|y|et|e) "
_ASIDE = re.compile(r" ?(?:\([^()]*\)|\[\d+\])|[*`]")
_LONGEST = 80  # characters


def item_meant(text: str, history: Sequence[Message]) -> tuple[str, str] | None:
    """The words that refer to it, and the item."""
    reference = _REFERENCE.search(text)
    if not reference or not history or history[-1].role != "assistant" or pointers(text):
        return None
    at = {"former": 1, "latter": -1}.get(reference[1].lower()) or position(reference[1])
    items = _items(_ASIDE.sub("", without_code(history[-1].text[:8000])))
    if len(items) < max(at, 2) or not at:
        return None
    name = re.split(r": | [-–—] |, ", items[at - (at > 0)])[0].strip(" .:")
    return reference[0], name[:_LONGEST]


def _items(answer: str) -> list[str]:
    if found := _LISTED.findall(answer) or _ROW.findall(answer)[2:]:
        return found
    for sentence in sentences(re.sub(r"\b([A-Z][a-z]{0,3})\. (?=[A-Z])", r"\1 ", answer)):  # "Dr. Lee"
        series = re.search(rf"{_NAME}(?:, {_NAME})*{_AND}{_NAME}", sentence[:1000])
        series = series or re.search(
            rf"(?:(?<=: )|(?<= are ))[^,:]+(?:, [^,:]+)*{_AND}[^,:]+", sentence[:1000]
        )
        if series:
            return re.split(rf"{_AND}|, ", series[0])
    return []

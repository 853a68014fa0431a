"""The values that written numbers stand for, so that "$14K", "14,000" and "14 thousand" agree."""

import re
from decimal import Decimal

from agent_smith.agent.check.specifics import NUMBER
from agent_smith.text.numbers import CARDINAL, ORDINAL, SCALES, value_of

Value = Decimal | str  # versions and addresses such as 1.2.3 stay text

_MOST_DIGITS = 28  # what Decimal computes with exactly
_SCALES = SCALES | {"k": 10**3, "m": 10**6, "b": 10**9}
_SCALE = re.compile(rf" ?({'|'.join(_SCALES)})(?![a-z])", re.I | re.A)
_SPELLED = re.compile(rf"\b(?:(?!\d){ORDINAL}|{CARDINAL}|dozen|hundred|thousand)\b")
_SPACED_THOUSANDS = re.compile(r"\b\d{1,3}(?:[ \u00a0\u202f]\d{3})+\b")
_YEAR_RANGE = re.compile(r"\b(\d\d)\d\d ?[-–/]+ ?(\d\d)\b")


def readings(text: str, start: int, end: int) -> set[Value]:
    """What the number at `text[start:end]` may mean: either of "," and "." can be the decimal mark."""
    digits = text[start:end]
    if len(digits) > _MOST_DIGITS:
        return {digits}
    values = {
        Decimal(digits.replace(group, "").replace(mark, "."))
        for group, mark in (",.", ".,")
        if re.fullmatch(rf"(?:\d{{1,3}}(?:[{group}]\d{{3}})+|\d+)(?:[{mark}]\d+)?", digits)
    }
    return {digits, *_scaled(values, text, end)}


def figures(text: str) -> set[Value]:
    """Every value that a source states, in digits or in English words."""
    values: set[Value] = set()
    for match in NUMBER.finditer(text):
        values |= readings(text, *match.span())
        pieces = match[0].split(".")
        if len(pieces) in (3, 4):  # version 8.5.1 is a version 8.5, and a version 8
            values |= {".".join(pieces[:length]) for length in range(1, len(pieces))}
        if "," in match[0] and not re.search(r",\d{3}\b", match[0]):  # a row of cells
            values |= set(match[0].split(","))
    values |= {Decimal(re.sub(r"\D", "", match[0])) for match in _SPACED_THOUSANDS.finditer(text)}
    values |= {Decimal(match[1] + match[2]) for match in _YEAR_RANGE.finditer(text)}
    lower = text.lower()
    for match in _SPELLED.finditer(lower):
        values |= _scaled({Decimal(SCALES.get(match[0]) or value_of(match[0]))}, lower, match.end())
    return values


def _scaled(values: set[Decimal], text: str, end: int) -> set[Decimal]:
    scale = _SCALE.match(text, end)
    return values | {value * _SCALES[scale[1].lower()] for value in values} if scale else values

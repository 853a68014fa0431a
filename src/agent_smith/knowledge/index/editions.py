"""The dates and versions that tell one document of a series from the others.

A name and a question are read in the same way, into marks such as `@2022`, `@q2`, `@2026-12-24` and `@v3.1`.
"""

import re
from datetime import date

from agent_smith.question.periods import periods
from agent_smith.text.dates import written_dates

_SHORT_YEAR = re.compile(r"\bfy ?'?(\d\d)\b")
_QUARTER = re.compile(r"(?<![a-z])q([1-4])(?!\d)")
_VERSION = re.compile(r"\b(?:v|version:? |rev(?:ision)?\.? ?)(\d{1,3}(?:\.\d{1,2}){0,2})\b")


def marks(text: str) -> set[str]:
    text = _SHORT_YEAR.sub(r"20\1", text.lower().replace("_", " "))
    found = {f"@q{quarter}" for quarter in _QUARTER.findall(text)}
    found |= {f"@v{version.removesuffix('.0')}" for version in _VERSION.findall(text)}
    for written in written_dates(text):
        year, month, day = written.year, written.month, written.day
        found |= {f"@{year}"} if year else set()
        found |= {f"@{year}-{month:02}"} if year and month else set()
        found |= {f"@day-{month:02}-{day:02}"} if day else set()
    return found


def asked_marks(question: str, today: date) -> set[str]:
    """Also those that "yesterday" and "last year" stand for."""
    meant = [
        str(period.first) if period.days == 1 else str(period.first.year)
        for period in periods(question, today)
        if period.relative and (period.days == 1 or period.is_year)
    ]
    return marks(" ; ".join([question, *meant]))


def is_day(mark: str) -> bool:
    return mark.startswith("@day")


def order(found: set[str]) -> int:
    """Higher for a later edition: by its date, and then by its version."""

    def highest(pattern: str) -> int:
        matches = [match for mark in found if (match := re.fullmatch(pattern, mark))]
        return max((int("".join(part.zfill(2) for part in one.groups("0"))) for one in matches), default=0)

    day = highest(r"@day-(\d+)-(\d+)") or 100 * (highest(r"@\d+-(\d+)") or 3 * highest(r"@q(\d)"))
    return (highest(r"@(\d+)") * 10**4 + day) * 10**7 + highest(r"@v(\d+)(?:\.(\d+))?(?:\.(\d+))?")

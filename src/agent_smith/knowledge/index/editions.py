"""The dates and versions that tell one document of a series from the others.

A name and a question are read in the same way, into marks such as `@2022`, `@q2`, `@2026-12-24` and `@v3.1`.
"""

import re
from datetime import date, timedelta

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DAY = r"(?<!\d)(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}[-./ ]?(?P<month>0[1-9]|1[0-2])[-./ ]?(?P<day>[0-3]\d)(?!\d)",
        rf"{_YEAR}[-/年](?P<month>0?[1-9]|1[0-2])(?:月(?P<day>[0-3]?\d)日)?(?!\d)",
        rf"{_DAY}\.(?P<month>0?[1-9]|1[0-2])\.{_YEAR}(?!\d)",
        rf"{_DAY}[ -](?:of )?{_MONTH}(?:,?[ -]{_YEAR})?",
        rf"\b{_MONTH}[ -]{_DAY}(?:,?[ -]{_YEAR})?",
        rf"\b{_MONTH}[ -]{_YEAR}",
        rf"{_YEAR}(?!\d)",
    )
]
_SHORT_YEAR = re.compile(r"\bfy ?'?(\d\d)\b")
_QUARTER = re.compile(r"(?<![a-z])q([1-4])(?!\d)")
_VERSION = re.compile(r"\b(?:v|version:? |rev(?:ision)?\.? ?)(\d{1,3}(?:\.\d{1,2}){0,2})\b")
_DAYS_AGO = {"today": 0, "yesterday": 1, "tomorrow": -1}


def marks(text: str) -> set[str]:
    text = _SHORT_YEAR.sub(r"20\1", text.lower().replace("_", " "))
    found = {f"@q{quarter}" for quarter in _QUARTER.findall(text)}
    found |= {f"@v{version.removesuffix('.0')}" for version in _VERSION.findall(text)}
    for pattern in _DATES:
        for match in pattern.finditer(text):
            year, month, day = (match.groupdict().get(part) for part in ("year", "month", "day"))
            if month:
                month = f"{int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1:02}"
            found |= {f"@{year}"} if year else set()
            found |= {f"@{year}-{month}"} if year and month else set()
            found |= {f"@day-{month}-{int(day):02}"} if day else set()
        text = pattern.sub(" ", text)
    return found


def asked_marks(question: str, today: date) -> set[str]:
    """Also those that "yesterday" and "last year" stand for."""
    question = question.lower()
    days = [today - timedelta(ago) for word, ago in _DAYS_AGO.items() if re.search(rf"\b{word}\b", question)]
    years = [today.year - (word == "last") for word in re.findall(r"\b(this|last) year", question)]
    return marks(" ; ".join([question, *map(str, days), *map(str, years)]))


def is_day(mark: str) -> bool:
    return mark.startswith("@day")


def order(found: set[str]) -> int:
    """Higher for a later edition: by its date, and then by its version."""

    def highest(pattern: str) -> int:
        matches = [match for mark in found if (match := re.fullmatch(pattern, mark))]
        return max((int("".join(part.zfill(2) for part in one.groups("0"))) for one in matches), default=0)

    day = highest(r"@day-(\d+)-(\d+)") or 100 * (highest(r"@\d+-(\d+)") or 3 * highest(r"@q(\d)"))
    return (highest(r"@(\d+)") * 10**4 + day) * 10**7 + highest(r"@v(\d+)(?:\.(\d+))?(?:\.(\d+))?")

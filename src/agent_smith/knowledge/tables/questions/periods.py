"""The days, months and quarters that a question names. Where it gives no year, the table decides."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from agent_smith.question.periods import periods
from agent_smith.text.dates import MONTH, blanked, lowered, month_number, written_dates

_ORDINALS = ("first", "second", "third", "fourth", "1st", "2nd", "3rd", "4th")
_PART_OF_YEAR = re.compile(
    rf"\b(?:(?P<letter>[qh])(?P<number>[1-4])|(?P<ordinal>{'|'.join(_ORDINALS)}) (?P<word>quarter|half))\b"
    r"(?: of the year)?(?:[ ,]+(?:of )?(?P<year>(?:19|20)\d\d)\b)?"
)
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine")
_FIRST_MONTHS = re.compile(
    rf"\bfirst (?P<count>[2-9]|{'|'.join(_COUNTS)}) months(?: of the year| of (?P<year>(?:19|20)\d\d))?"
)
_MONTH_ALONE = (re.compile(rf"(?!may (?:i|we)\b){MONTH}"), re.compile(r"(?<!\d)(?P<month>1[0-2]|[1-9])月份?"))
ANY_YEAR = 4  # stands for a year that is not given; it has a 29 February


@dataclass(frozen=True, slots=True)
class NamedPeriod:
    span: tuple[int, int]  # in the question
    first: date
    last: date
    doubtful: bool = False  # as 03/04/2025 is

    def in_year(self, year: int) -> "NamedPeriod":
        first, last = (
            date(year, day.month, min(day.day, monthrange(year, day.month)[1]))
            for day in (self.first, self.last)
        )
        return NamedPeriod(self.span, first, last)


def periods_in(question: str, today: date) -> list[NamedPeriod]:
    """Years alone are left out: they may be other numbers."""
    text, found = lowered(question), dict[tuple[int, int], NamedPeriod]()
    for finder in (_parts_of_years, _dates, _months):
        for period in list(finder(text)):
            found[period.span] = (
                replace(found[period.span], doubtful=True) if period.span in found else period
            )
            text = blanked(text, period.span)
    # "On Monday" means every Monday here, and "before" is read with the other comparisons.
    relative = [
        one
        for one in periods(text, today)
        if one.relative
        and not re.fullmatch(r"\w+day", text[slice(*one.span)].replace("today", "").replace("yesterday", ""))
    ]
    return [
        *found.values(),
        *(
            NamedPeriod(one.span, one.first, one.last)
            for one in relative
            if not text[slice(*one.span)].strip()[-4:].isdecimal()
        ),
    ]


def _period(
    span: tuple[int, int], year: int | None, month: int, day: int | None = None, months: int = 1
) -> Iterator[NamedPeriod]:
    year, final = year or ANY_YEAR, month + months - 1
    with suppress(ValueError):  # 31 February
        first = date(year, month, day or 1)
        yield NamedPeriod(span, first, first if day else date(year, final, monthrange(year, final)[1]))


def _parts_of_years(text: str) -> Iterator[NamedPeriod]:
    for match in _PART_OF_YEAR.finditer(text):
        months = 3 if (match["letter"] or match["word"])[0] == "q" else 6
        number = int(match["number"]) - 1 if match["number"] else _ORDINALS.index(match["ordinal"]) % 4
        yield from _period(match.span(), int(match["year"] or 0), number * months + 1, months=months)
    for match in _FIRST_MONTHS.finditer(text):
        months = int(match["count"]) if match["count"].isdecimal() else _COUNTS.index(match["count"]) + 2
        yield from _period(match.span(), int(match["year"] or 0), 1, months=months)


def _dates(text: str) -> Iterator[NamedPeriod]:
    for written in written_dates(text):
        if written.month:
            yield from _period(written.span, written.year, written.month, written.day)


def _months(text: str) -> Iterator[NamedPeriod]:
    for match in (match for pattern in _MONTH_ALONE for match in pattern.finditer(text)):
        yield from _period(match.span(), None, month_number(match["month"]))

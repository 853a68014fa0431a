"""The days, months and quarters that a question names. Where it gives no year, the table decides."""

import re
from collections.abc import Iterator
from datetime import date

from agent_smith.question.periods import Period, calendar_period, periods, without, written_periods
from agent_smith.text.dates import MONTH, lowered, month_number
from agent_smith.text.numbers import CARDINAL, ORDINAL, value_of

_OF_YEAR = r"(?: of the year)?(?:[ ,]+(?:of )?(?P<year>(?:19|20)\d\d)\b)?"
_PART_OF_YEAR = re.compile(
    rf"\b(?:(?P<letter>[qh])(?P<number>[1-4])|(?P<ordinal>{ORDINAL}) (?P<word>quarter|half))\b{_OF_YEAR}"
)
_FIRST_MONTHS = re.compile(rf"\bfirst (?P<count>[1-9]\d?|{CARDINAL}) months{_OF_YEAR}")
_MONTH_ALONE = (re.compile(rf"(?!may (?:i|we)\b){MONTH}"), re.compile(r"(?<!\d)(?P<month>1[0-2]|[1-9])月份?"))


def periods_in(question: str, today: date) -> list[Period]:
    """03/04/2025 gives two of the same span.

    A year alone is left out, since it may be another number. So is "on Monday", which means every Monday.
    """
    text, found = lowered(question), list[Period]()
    found += _parts_of_years(text)
    found += [one for one in written_periods(without(text, found)) if not one.is_year]
    found += _months(without(text, found))
    return found + [one for one in periods(without(text, found), today) if one.kind == "relative"]


def _parts_of_years(text: str) -> Iterator[Period]:
    for match in _PART_OF_YEAR.finditer(text):
        months = 3 if (match["letter"] or match["word"])[0] == "q" else 6
        first = (value_of(match["number"] or match["ordinal"]) - 1) * months + 1
        yield from calendar_period(match.span(), int(match["year"] or 0), first, months=months)
    for match in _FIRST_MONTHS.finditer(text):
        yield from calendar_period(match.span(), int(match["year"] or 0), 1, months=value_of(match["count"]))


def _months(text: str) -> Iterator[Period]:
    for match in (match for pattern in _MONTH_ALONE for match in pattern.finditer(text)):
        yield from calendar_period(match.span(), None, month_number(match["month"]))

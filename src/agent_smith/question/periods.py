"""The days that a question asks about: "yesterday", "last week", "since 3 May", "24.12.2026"."""

import re
from calendar import monthrange
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Literal

from agent_smith.text.dates import (
    MONTH,
    WEEKDAYS,
    blanked,
    lowered,
    month_number,
    spelt,
    written_dates,
)
from agent_smith.text.numbers import CARDINAL, value_of

# The languages are those of the months' names, and Chinese and Japanese.
_DAYS_AGO = {
    "(?:the )?day before yesterday|vorgestern|anteayer|avant-hier|anteontem|eergisteren"
    "|позавчера|前天|一昨日": 2,
    "yesterday|last night|gestern|gestrige[mnrs]?|ayer|ieri|ontem|gisteren|вчера|昨天|昨日"
    "|hier(?= [?])|(?<=é )hier|(?<=és )hier|(?<=fait )hier|d'hier": 1,  # in German, "hier" is "here"
    "today|tonight|this (?:morning|afternoon|evening)|heute|heutige[mnrs]?|hoy|aujourd'hui|oggi|hoje|vandaag"
    "|сегодня|今天|今日": 0,
    "tomorrow|demain|domani|amanhã|завтра|明天|明日": -1,
}
_UNITS = {
    "day": "days?|tagen?|días?|jours?|giorn[oi]|dias?|dagen|дн(?:я|ей)|天",
    "weekend": "weekend|wochenende",
    "week": "weeks?|wochen?|semanas?|semaines?|settiman[ae]|weken|недел[ьеюи]|周|星期|週",
    "month": "months?|monat(?:en?)?|mes(?:es|e|i)?|mois|mês|maand(?:en)?|месяц[еа]?|个?月",
    "year": "years?|jahr(?:en?)?|años?|ann[ée]e|anno|anos?|jaar|году?|年",
}
_LAST = (
    "last|previous|(?:letzt|vergangen|vorig)e[mnrs]?|vorig|pasad[oa]|derni[eè]re?s?|scors[oa]|passad[oa]"
    "|[úu]ltim[oaie]s?|прошл(?:ой|ом|ую)|последние|上|先|去"
)
_THIS = "this|diese[mnrs]?|est[ae]|cette|ce|quest[oa]|deze|dit|эт(?:ой|ом)|本|这|今"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|few|{CARDINAL})"
_UNIT = "(?P<unit>{})".format("|".join(_UNITS.values()))
_SINCE = re.compile(r"\b(?:since|seit|desde|depuis|sinds|с)(?: (?:the|dem|el|le|la))? $")
_AFTER, _BEFORE = re.compile(r"\bafter (?:the )?$"), re.compile(r"\bbefore (?:the )?$")
_FROM = re.compile(r"\b(?:between|zwischen|entre)(?: \w{2,3})? $")
_TO = re.compile(r" ?(?:to|until|through|bis|al|au|[-–])(?: \w{2,3})? ?")
_LETTER = "[a-zà-ÿа-я0-9]"  # the scripts of the words above that have spaces
_ANY_TIME = re.compile("|".join([*_DAYS_AGO, *WEEKDAYS, *_UNITS.values(), MONTH]))


ANY_YEAR = 4  # stands for a year that is not given; it has a 29 February


@cache
def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!{_LETTER})(?:{pattern})(?:'s)?(?!{_LETTER})")


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    span: tuple[int, int]  # where the question says it
    kind: Literal["date", "weekday", "relative"] = "relative"  # as "3 May", "Monday" and "last week" are

    @property
    def relative(self) -> bool:
        """It depends on what day it is."""
        return self.kind != "date"

    @property
    def has_year(self) -> bool:
        return self.first.year != ANY_YEAR

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def is_year(self) -> bool:
        return (self.first, self.last) == (date(self.first.year, 1, 1), date(self.first.year, 12, 31))

    def in_year(self, year: int) -> "Period":
        """Unless it has a year of its own."""
        if self.has_year:
            return self
        first, last = (_nearest_day(year, day.month, day.day) for day in (self.first, self.last))
        return replace(self, first=first, last=last)

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        if self.first == date.min:
            return f"up to {spelt(self.last)}"
        return (
            f"on {spelt(self.first)}" if self.days == 1 else f"from {spelt(self.first)} to {spelt(self.last)}"
        )


@lru_cache(maxsize=8)
def periods(text: str, today: date) -> tuple[Period, ...]:
    """In the order in which they are said. A date with no year is the latest that is not in the future."""
    text = lowered(text).replace("’", "'")
    found = written_periods(text)
    found += _relative(without(text, found), today, weekdays=not found)
    found.sort(key=lambda period: period.span)
    if len(found) == 2 and found[0].span != found[1].span:
        start, end = found
        if _FROM.search(text, 0, start.span[0]) or _TO.fullmatch(text, start.span[1], end.span[0]):
            return (_between(start, end, today),)
    return tuple(_open_ended(_latest(period, today), text, today) for period in found)


def written_periods(text: str) -> list[Period]:
    """The dates, months and years in it. Those that have no year are in ANY_YEAR."""
    return [
        period
        for one in written_dates(text)
        for period in calendar_period(one.span, one.year, one.month or 1, one.day, 1 if one.month else 12)
    ]


def calendar_period(
    span: tuple[int, int], year: int | None, month: int, day: int | None = None, months: int = 1
) -> list[Period]:
    """That day, or so many months. Empty for what no calendar has, such as 31 February."""
    year = year or ANY_YEAR
    with suppress(ValueError):
        first = date(year, month, day or 1)
        return [Period(first, first if day else _nearest_day(year, month + months - 1, 31), span, "date")]
    return []


def weekdays_in(text: str) -> list[tuple[tuple[int, int], int]]:
    """Where each is named, also in the plural, and its number from Monday = 0."""
    return [
        (match.span(), number)
        for number, names in enumerate(WEEKDAYS)
        for match in _words(f"(?:{names})(?:s|en)?").finditer(lowered(text))
    ]


def with_years(start: Period, end: Period) -> tuple[Period, Period]:
    """One has a year, and the other gets that which puts them in order: "from November 2024 to February"."""
    if start.has_year:
        year = start.first.year
        return start, end.in_year(year + (end.in_year(year).last < start.first))
    year = end.first.year
    return start.in_year(year - (start.in_year(year).first > end.last)), end


def without(text: str, found: Sequence[Period]) -> str:
    for period in found:
        text = blanked(text, period.span)
    return text


def _latest(period: Period, today: date) -> Period:
    return period.in_year(today.year - (period.in_year(today.year).first > today))


def _between(start: Period, end: Period, today: date) -> Period:
    if start.kind == end.kind == "date":
        start, end = with_years(start if end.has_year else _latest(start, today), end)
    elif start.kind == end.kind == "weekday" and start.first > end.first:
        start = replace(start, first=start.first - timedelta(7), last=start.last - timedelta(7))
    start, end = _latest(start, today), _latest(end, today)
    kind = start.kind if start.kind == end.kind else "relative"
    return Period(min(start.first, end.first), max(start.last, end.last), (start.span[0], end.span[1]), kind)


def _nearest_day(year: int, month: int, day: int) -> date:
    return date(year, month, min(day, monthrange(year, month)[1]))


def _before(day: date, count: int, unit: str) -> date:
    if unit not in ("month", "year"):
        return day - timedelta(count if unit == "day" else 7 * count)
    year, month = divmod(12 * day.year + day.month - 1 - (count if unit == "month" else 12 * count), 12)
    return _nearest_day(year, month + 1, day.day)


def _relative(text: str, today: date, *, weekdays: bool) -> list[Period]:
    found: list[Period] = []

    def matches(pattern: str) -> list[re.Match[str]]:
        return list(_words(pattern).finditer(without(text, found)))

    # Compiling all the patterns would slow down every command's first question.
    if not _ANY_TIME.search(text):
        return []

    for words, ago in _DAYS_AGO.items():
        found += [Period(*_calendar("day", ago, today), match.span()) for match in matches(words)]
    for number, names in enumerate(WEEKDAYS if weekdays else ()):
        for match in matches(rf"(?:(?P<last>{_LAST}) ?)?(?:{names})(?P<week> (?:of )?last week)?"):
            ago = (today.weekday() - number) % 7 or 7 * bool(match["last"])
            ago = today.weekday() + 7 - number if match["week"] else ago
            is_bare = not (match["last"] or match["week"])
            found.append(
                Period(*_calendar("day", ago, today), match.span(), "weekday" if is_bare else "relative")
            )
    for pattern in (
        rf"{_COUNT} ?{_UNIT} ?(?:ago|fa|geleden|назад|前)",
        rf"(?:vor|hace|il y a|há) {_COUNT} {_UNIT}",
    ):
        found += [Period(*_calendar(_unit(one), _count(one), today), one.span()) for one in matches(pattern)]
    for pattern in (rf"(?:{_LAST}|past) {_COUNT} {_UNIT}", rf"(?:the last|past) (?!day){_UNIT}(?! of)"):
        found += [
            Period(_before(today, _count(one), _unit(one)), today, one.span()) for one in matches(pattern)
        ]
    for pattern, ago in (
        (rf"(?:{_LAST}) ?{_UNIT}", 1),
        (rf"{_UNIT} (?:{_LAST})", 1),
        (rf"(?:{_THIS}) ?{_UNIT}", 0),
    ):
        found += [
            Period(*_calendar(_unit(match), ago, today), match.span())
            for match in matches(pattern)
            if _unit(match) != "day"
        ]
    for match in matches(rf"(?:(?<=\bin )|(?<=\bim )|(?<=\ben )|(?<=since )|(?<=last )|(?<=during )){MONTH}"):
        found += calendar_period(match.span(), None, month_number(match["month"]))
    return found


def _unit(match: re.Match[str]) -> str:
    return next(unit for unit, names in _UNITS.items() if re.fullmatch(names, match["unit"]))


def _count(match: re.Match[str]) -> int:
    count = match.groupdict().get("count") or "a"
    return {"a": 1, "an": 1, "few": 5}.get(count) or value_of(count)


def _calendar(unit: str, ago: int, today: date) -> tuple[date, date]:
    """The first and last day of the unit that was so many of them ago. A week begins on Monday."""
    day = _before(today, ago, unit)
    monday = day - timedelta(day.weekday())
    return {
        "day": (day, day),
        "weekend": (monday + timedelta(5), monday + timedelta(6)),
        "week": (monday, monday + timedelta(6)),
        "month": (day.replace(day=1), _nearest_day(day.year, day.month, 31)),
        "year": (date(day.year, 1, 1), date(day.year, 12, 31)),
    }[unit]


def _open_ended(period: Period, text: str, today: date) -> Period:
    start, end = period.span
    for words, first, last in (
        (_SINCE, period.first, today),
        (_AFTER, period.last + timedelta(1), today),
        (_BEFORE, date.min, period.first - timedelta(1)),
    ):
        if word := words.search(text, 0, start):
            return Period(first, last, (word.start(), end), "relative" if period.relative else "date")
    return period

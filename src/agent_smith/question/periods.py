"""The days that a question asks about: "yesterday", "last week", "since 3 May", "24.12.2026"."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, lru_cache

from agent_smith.text.dates import MONTH, WrittenDate, blanked, lowered, month_number, written_dates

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
_WEEKDAYS = (
    "monday|montag|lunes|lundi|lunedì|segunda-feira|maandag|понедельника?|(?:星期|周)一|月曜日?",
    "tuesday|dienstag|martes|mardi|martedì|terça-feira|dinsdag|вторника?|(?:星期|周)二|火曜日?",
    "wednesday|mittwoch|miércoles|mercredi|mercoledì|quarta-feira|woensdag|сред[уы]|(?:星期|周)三|水曜日?",
    "thursday|donnerstag|jueves|jeudi|giovedì|quinta-feira|donderdag|четверга?|(?:星期|周)四|木曜日?",
    "friday|freitag|viernes|vendredi|venerdì|sexta-feira|vrijdag|пятниц[уы]|(?:星期|周)五|金曜日?",
    "saturday|samstag|sábado|samedi|sabato|zaterdag|суббот[уы]|(?:星期|周)六|土曜日?",
    "sunday|sonntag|domingo|dimanche|domenica|zondag|воскресень[ея]|(?:星期|周)日|日曜日?",
)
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
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_COUNT = rf"(?P<count>\d{{1,3}}|an?|few|{'|'.join(_NUMBERS)})"
_UNIT = "(?P<unit>{})".format("|".join(_UNITS.values()))
_SINCE = re.compile(r"\b(?:since|seit|desde|depuis|sinds|с)(?: (?:the|dem|el|le|la))? $")
_AFTER, _BEFORE = re.compile(r"\bafter (?:the )?$"), re.compile(r"\bbefore (?:the )?$")
_FROM = re.compile(r"\b(?:between|zwischen|entre)(?: \w{2,3})? $")
_TO = re.compile(r" ?(?:to|until|through|bis|al|au|[-–])(?: \w{2,3})? ?")
_LETTER = "[a-zà-ÿа-я0-9]"  # the scripts of the words above that have spaces
_ANY_TIME = re.compile("|".join([*_DAYS_AGO, *_WEEKDAYS, *_UNITS.values(), MONTH]))


@cache
def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!{_LETTER})(?:{pattern})(?:'s)?(?!{_LETTER})")


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    span: tuple[int, int]  # where the question says it
    relative: bool = True  # it depends on what day it is

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def is_year(self) -> bool:
        return (self.first, self.last) == (date(self.first.year, 1, 1), date(self.first.year, 12, 31))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        if self.first == date.min:
            return f"up to {spelt(self.last)}"
        return (
            f"on {spelt(self.first)}" if self.days == 1 else f"from {spelt(self.first)} to {spelt(self.last)}"
        )


def spelt(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


@lru_cache(maxsize=8)
def periods(text: str, today: date) -> tuple[Period, ...]:
    """In the order in which they are said. A date with no year is the latest that is not in the future."""
    text = lowered(text).replace("’", "'")
    found = [period for written in written_dates(text) for period in _dated(written, today)]
    found += _relative(without(text, found), today, weekdays=not found)
    found.sort(key=lambda period: period.span)
    if len(found) == 2 and found[0].span != found[1].span:
        start, end = found
        if _FROM.search(text, 0, start.span[0]) or _TO.fullmatch(text, start.span[1], end.span[0]):
            first = min(start.first, end.first)
            return (Period(first, max(start.last, end.last), (start.span[0], end.span[1])),)
    return tuple(_open_ended(period, text, today) for period in found)


def without(text: str, found: Sequence[Period]) -> str:
    for period in found:
        text = blanked(text, period.span)
    return text


def _dated(written: WrittenDate, today: date) -> Iterator[Period]:
    month, day = written.month, written.day
    year = written.year or today.year - ((month or 1, day or 1) > (today.month, today.day))
    with suppress(ValueError):  # 31 February
        last = date(year, month or 12, day or monthrange(year, month or 12)[1])
        yield Period(date(year, month or 1, day or 1), last, written.span, relative=False)


def _relative(text: str, today: date, *, weekdays: bool) -> list[Period]:
    found: list[Period] = []

    def matches(pattern: str) -> list[re.Match[str]]:
        return list(_words(pattern).finditer(without(text, found)))

    # Compiling all the patterns would slow down every command's first question.
    if not _ANY_TIME.search(text):
        return []

    for words, ago in _DAYS_AGO.items():
        found += [Period(*_calendar("day", ago, today), match.span()) for match in matches(words)]
    for number, names in enumerate(_WEEKDAYS if weekdays else ()):
        for match in matches(rf"(?:(?P<last>{_LAST}) ?)?(?:{names})(?P<week> (?:of )?last week)?"):
            ago = (today.weekday() - number) % 7 or 7 * bool(match["last"])
            ago = today.weekday() + 7 - number if match["week"] else ago
            found.append(Period(*_calendar("day", ago, today), match.span()))
    for pattern in (
        rf"{_COUNT} ?{_UNIT} ?(?:ago|fa|geleden|назад|前)",
        rf"(?:vor|hace|il y a|há) {_COUNT} {_UNIT}",
    ):
        found += [Period(*_calendar(_unit(one), _count(one), today), one.span()) for one in matches(pattern)]
    for pattern in (rf"(?:{_LAST}|past) {_COUNT} {_UNIT}", rf"(?:the last|past) (?!day){_UNIT}(?! of)"):
        for match in matches(pattern):
            days = _count(match) * {"day": 1, "weekend": 7, "week": 7, "month": 31, "year": 366}[_unit(match)]
            found.append(Period(today - timedelta(days), today, match.span()))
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
        found += _dated(WrittenDate(None, month_number(match["month"]), None, match.span()), today)
    return found


def _unit(match: re.Match[str]) -> str:
    return next(unit for unit, names in _UNITS.items() if re.fullmatch(names, match["unit"]))


def _count(match: re.Match[str]) -> int:
    count = (match.groupdict().get("count") or "one").replace("few", "5")
    return int(count) if count.isdecimal() else _NUMBERS.index(count) + 1 if count in _NUMBERS else 1


def _calendar(unit: str, ago: int, today: date) -> tuple[date, date]:
    """The first and last day. A week begins on Monday."""
    if unit == "day":
        return today - timedelta(ago), today - timedelta(ago)
    if unit == "year":
        return date(today.year - ago, 1, 1), date(today.year - ago, 12, 31)
    if unit == "month":
        year, month = divmod(12 * today.year + today.month - 1 - ago, 12)
        return date(year, month + 1, 1), date(year, month + 1, monthrange(year, month + 1)[1])
    monday = today - timedelta(today.weekday() + 7 * ago)
    return monday + timedelta(5 * (unit == "weekend")), monday + timedelta(6)


def _open_ended(period: Period, text: str, today: date) -> Period:
    start, end = period.span
    if word := _SINCE.search(text, 0, start):
        return replace(period, last=today, span=(word.start(), end))
    if word := _AFTER.search(text, 0, start):
        return replace(period, first=period.last + timedelta(1), last=today, span=(word.start(), end))
    if word := _BEFORE.search(text, 0, start):
        return replace(period, first=date.min, last=period.first - timedelta(1), span=(word.start(), end))
    return period

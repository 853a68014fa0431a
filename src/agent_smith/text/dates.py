"""Dates as people write them, in sentences and in the names of files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

# In English, German, Spanish, French, Italian, Portuguese, Dutch and Russian.
_MONTH_NAMES = (
    "january jan januar jänner enero janvier janv gennaio janeiro januari январ[ьяе]",
    "february feb februar febrero f[ée]vrier févr febbraio fevereiro februari феврал[ьяе]",
    "march mar märz mär marzo mars março maart март[ае]?",
    "april apr abril avril aprile апрел[ьяе]",
    "may mai mayo maggio maio mei ма[йяе]",
    "june jun juni junio juin giugno junho июн[ьяе]",
    "july jul juli julio juillet luglio julho июл[ьяе]",
    "august aug agosto août augustus август[ае]?",
    "september sept? septiembre septembre settembre setembro сентябр[ьяе]",
    "october oct oktober okt octubre octobre ottobre outubro октябр[ьяе]",
    "november nov noviembre novembre novembro ноябр[ьяе]",
    "december d[eé]c dezember dez diciembre dic d[eé]cembre dicembre dezembro декабр[ьяе]",
)
WEEKDAYS = (
    "monday|montag|lunes|lundi|lunedì|segunda-feira|maandag|понедельника?|(?:星期|周)一|月曜日?",
    "tuesday|dienstag|martes|mardi|martedì|terça-feira|dinsdag|вторника?|(?:星期|周)二|火曜日?",
    "wednesday|mittwoch|miércoles|mercredi|mercoledì|quarta-feira|woensdag|сред[уы]|(?:星期|周)三|水曜日?",
    "thursday|donnerstag|jueves|jeudi|giovedì|quinta-feira|donderdag|четверга?|(?:星期|周)四|木曜日?",
    "friday|freitag|viernes|vendredi|venerdì|sexta-feira|vrijdag|пятниц[уы]|(?:星期|周)五|金曜日?",
    "saturday|samstag|sábado|samedi|sabato|zaterdag|суббот[уы]|(?:星期|周)六|土曜日?",
    "sunday|sonntag|domingo|dimanche|domenica|zondag|воскресень[ея]|(?:星期|周)日|日曜日?",
)
_MONTHS = [names.replace(" ", "|") for names in _MONTH_NAMES]
MONTH = rf"(?<![^\W\d])(?P<month>{'|'.join(_MONTHS)})(?![^\W\d])\.?"
_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)(?!\d)"
_DAY = r"(?<!\d)(?P<day>0?[1-9]|[12]\d|3[01])(?!\d)(?:st|nd|rd|th|er|º)?"
_NUMBER = r"(?<!\d)(?P<month>0?[1-9]|1[0-2])(?!\d)"
_THEN_YEAR = rf"(?:,?[ -]?(?:del? )?{_YEAR})"
_EITHER_ORDER = r"(?<![\d.])(?P<day>[0-3]?\d)(?P<gap>{})(?P<month>[0-3]?\d)(?P=gap)"
_SPELLINGS = (  # compiled on first use
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)(?!\d)",
    rf"{_YEAR}[-./ ]{_NUMBER}[-./ ]{_DAY}",
    rf"(?:{_YEAR}[年년] ?)?{_NUMBER}[月월] ?{_DAY}[日号일]",
    _EITHER_ORDER.format("[-./ ]") + _YEAR,
    _EITHER_ORDER.format("/") + r"(?P<year>\d\d)(?![\d/])",
    r"(?<![\d.])(?P<day>[0-3]\d)\.(?P<month>[01]\d)\.(?P<year>\d\d)(?!\.?\d)",
    rf"{_YEAR}[-/年년] ?{_NUMBER}[月월]?",
    rf"{_YEAR}[-/]{MONTH}[-/]{_DAY}",
    rf"{_DAY}\.?[ -]?(?:of |de )?{MONTH}{_THEN_YEAR}?",
    rf"{MONTH}[ -]?(?:the )?{_DAY}(?!\w){_THEN_YEAR}?",
    rf"{MONTH}{_THEN_YEAR}",
    r"(?<![\d.])(?P<day>[0-3]?\d)\.(?P<month>[01]?\d)\.(?=[ ?,])",
    r"(?<=\bon )(?P<day>[0-3]?\d)(?P<gap>/)(?P<month>[0-3]?\d)(?![\d/])",
    _YEAR,
)


@dataclass(frozen=True, slots=True)
class WrittenDate:
    year: int | None
    month: int | None
    day: int | None
    span: tuple[int, int]


def written_dates(text: str) -> Iterator[WrittenDate]:
    """03/04/2026 gives two of the same span: first with the day before the month, then with it after."""
    if not re.search(r"\d", text):
        return
    text = lowered(text).replace("_", " ")
    for spelling in _SPELLINGS:
        for match in re.finditer(spelling, text):
            parts = match.groupdict()
            year = int(f"20{parts['year']}"[-4:]) if parts.get("year") else None
            month = month_number(parts["month"]) if parts.get("month") else None
            day = int(parts["day"]) if parts.get("day") else None
            readings = [(month, day)]
            if parts.get("gap") and month != day and (parts["gap"] != "." or (month or 0) > 12):
                readings.append((day, month))
            for month, day in readings:
                if (month is None or 1 <= month <= 12) and (day is None or 1 <= day <= 31):
                    yield WrittenDate(year, month, day, match.span())
                    text = blanked(text, match.span())


def month_number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    return next(number for number, names in enumerate(_MONTHS, 1) if re.fullmatch(names, written))


def lowered(text: str) -> str:
    """Of the same length, so that a place in it is the same place in the text."""
    return text.replace("İ", "i").lower()


def blanked(text: str, span: tuple[int, int]) -> str:
    return text[: span[0]] + " " * (span[1] - span[0]) + text[span[1] :]


def spelt(day: date) -> str:
    return f"{day.day} {day:%B %Y}"

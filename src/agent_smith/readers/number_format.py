"""Writes a value as a spreadsheet's format code shows it: `0%`, `"$"#,##0.00`, `00000`, `mmm-yy`.

Fractions, scientific notation and formats that hide a value give "", and the plain value is read instead.
"""

import calendar
import datetime
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache, partial

from python_calamine import CellError

Display = Callable[[object], str]

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-]|y+|m+|d+|h+|s+|.', re.I)
_CONDITION = re.compile(r"\[([<>=]+)(-?\d*\.?\d+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_NAMES_A_MONTH_OR_DAY = re.compile(r"[^\W\d]{3}")
_UNSIGNED = re.compile(r"(?=.*[1-9])[^-−(]*")
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def as_shown(value: object, display: Display | None) -> str:
    """A date is always given in ISO form: `03/04/24` and `Mar-24` can each be read in two ways.

    A number that is shown rounded, or in thousands, is followed by all of it, so that sums are right.
    """
    if display is None:
        return value if isinstance(value, str) else _plain(value)
    shown = display(value)
    if isinstance(value, datetime.date):
        return f"{shown} ({_plain(value)})" if _NAMES_A_MONTH_OR_DAY.search(shown) else _plain(value)
    if isinstance(value, float) and shown:
        is_percentage = "%" in shown and (not isinstance(display, _Number) or display.multiplies_by_100)
        held = f"{value * 100 if is_percentage else value:.12g}"
        if _significant(held.partition("e")[0]) not in _significant(shown):
            return f"{shown} ({held})"
    return shown or _plain(value)


def _significant(figure: str) -> str:
    return re.sub(r"\D", "", figure).lstrip("0")


def _plain(value: object) -> str:
    match value:
        case float():
            return f"{value:.15g}"  # Excel's own precision: 0.1 + 0.2 shows as 0.3
        case bool():
            return str(value).upper()
        case datetime.datetime():
            return value.isoformat(" ", "seconds")
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return value.value
    return str(value)


@cache
def display_for(code: str) -> Display | None:
    """None where the format adds nothing to the plain value."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if is_date(code):
        return partial(_date, sections[0]) if re.search("mmm|ddd", code, re.I) else None
    return None if code.lower() in ("general", "@") else _Number(sections[:3])


@cache
def is_date(code: str) -> bool:
    return any(token[0] in "ymdYMD" for token in _TOKEN.findall(code))


def signed(shown: str, value: float) -> str:
    """Some formats mark a negative number by its colour alone, which text cannot show."""
    return f"-{shown}" if value < 0 and _UNSIGNED.fullmatch(shown) else shown


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and a locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _date(tokens: list[str], value: object) -> str:
    """Without the time of day."""
    if not isinstance(value, datetime.date):
        return ""
    fields = {
        "yy": f"{value:%y}",
        "yyyy": f"{value.year}",
        "m": f"{value.month}",
        "mm": f"{value:%m}",
        "mmm": calendar.month_abbr[value.month],
        "mmmm": calendar.month_name[value.month],
        "d": f"{value.day}",
        "dd": f"{value:%d}",
        "ddd": calendar.day_abbr[value.weekday()],
        "dddd": calendar.day_name[value.weekday()],
    }
    end = next((n for n, token in enumerate(tokens) if token[0] in "hH"), None)
    return "".join(fields.get(token.lower()[:4]) or _literal(token) for token in tokens[:end])


class _Number:
    """Up to three sections: for positive numbers, negative ones and zero, unless they state conditions."""

    def __init__(self, sections: list[list[str]]) -> None:
        usual = [(">" if len(sections) == 3 else ">=", "0"), ("<", "0")][: len(sections) - 1]
        stated = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
        if any(stated):
            usual = [(found[1], found[2]) for found in stated if found]
        self._conditions = [(_COMPARISONS.get(sign, operator.eq), float(bound)) for sign, bound in usual]
        self._sections = [_FormatSection(tokens) for tokens in sections]
        self.multiplies_by_100 = any("%" in tokens for tokens in sections)  # a quoted % is only text

    def __call__(self, value: object) -> str:
        if not isinstance(value, int | float) or isinstance(value, bool):
            return ""
        for section, (holds, bound) in zip(self._sections, self._conditions, strict=False):
            if holds(value, bound):
                return section.write(value)
        return self._sections[-1].write(value)


class _FormatSection:
    def __init__(self, tokens: list[str]) -> None:
        self._plain = any(token.lower() in ("e+", "e-", "/", "@") for token in tokens)
        general = [n for n, token in enumerate(tokens) if token.lower() == "general"]
        places = general or [n for n, token in enumerate(tokens) if token in (*_DIGITS, ".")]
        start, end = (places[0], places[-1] + 1) if places else (len(tokens), len(tokens))
        thousands = 0  # each comma after the digits divides by 1,000
        while tokens[end + thousands : end + thousands + 1] == [","]:
            thousands += 1
        body = tokens[start:end]
        point = body.index(".") if "." in body else len(body)
        whole, fraction = body[:point], [token for token in body[point:] if token in _DIGITS]
        self._general, self._has_digits = bool(general), bool(places)
        self._before = "".join(map(_literal, tokens[:start]))
        self._after = "".join(map(_literal, tokens[end + thousands :]))
        self._shift = 2 * tokens.count("%") - 3 * thousands
        self._step = Decimal(1).scaleb(-len(fraction))
        self._style = ",f" if "," in whole else "f"
        self._least_whole, self._least_fraction = whole.count("0"), fraction.count("0")
        # Text among the digits, as in 000-00-0000, with the number of digits to its right.
        self._among = [
            (sum(later in _DIGITS for later in whole[n:]), _literal(token))
            for n, token in enumerate(whole)
            if token not in (*_DIGITS, ",")
        ]

    def write(self, value: float) -> str:
        if self._plain:
            return ""
        number = f"{abs(value):.15g}"
        if not self._general:
            number = self._digits(Decimal(number)) if self._has_digits else ""
        return signed(f"{self._before}{number}{self._after}".strip(), value)

    def _digits(self, value: Decimal) -> str:
        rounded = _ROUNDING.quantize(value.scaleb(self._shift), self._step)
        whole, _, fraction = format(rounded, self._style).partition(".")
        whole = whole.lstrip("0").zfill(self._least_whole)
        fraction = fraction.rstrip("0").ljust(self._least_fraction, "0")
        length = len(whole)
        for right, text in reversed(self._among):
            cut = max(length - right, 0)
            whole = whole[:cut] + text + whole[cut:]
        return f"{whole}.{fraction}" if fraction else whole

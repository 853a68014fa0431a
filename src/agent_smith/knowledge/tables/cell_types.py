"""Tells from a column's cells how its numbers or dates are written, and gives the SQL that reads them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent_smith.text.dates import MONTH, month_number

# What people and programs write where there is no value.
BLANKS = ("", "-", "–", "—", "n/a", "N/A", "NA", "na", "null", "NULL", "None", "NaN", "nan", "?", "#N/A")

_LEAST_SHARE = 0.8  # of the cells, which must be of the column's type
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|[A-Z]{3} |Fr\. |kr\.? "
_NUMBER = re.compile(
    rf"[-−+(]? ?(?P<before>{_CURRENCY})? ?[-−+(]?(?P<digits>\d(?:[\d.,'’ ]*\d)?|[.,]\d+)"
    r"(?:[eE][-+]?\d+)?\)?(?:[.,]-|-)?"
    r"(?P<after> ?[%$€£¥₹₩₽₺₪฿円元]| ?°[CF]?| [^\W\d]{1,5}[²³.]?|[kmc]?[gml])?\)?(?: \(-?[\d.e+-]+\))?"
)
_WITH_POINT = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,\d+)?")
_CODE = re.compile(r"0\d+|\d{16,}|\+[\d ]{9,}")  # a postcode, an account or a phone
_DURATION = re.compile(r"\d+:[0-5]\d(?::[0-5]\d)?")
_TIME = r"(?:[T ,]+(\d{1,2}:\d\d(?::\d\d)?).*)?"
_ISO = re.compile(rf"(?:.*\()?\d{{4}}[-/.年]\d\d?[-/.月]\d\d?日?{_TIME}\)?")
_NUMERIC_DATE = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_DAY_FIRST = r"^(?:\pL+,? )?(\d\d?)(?:st|nd|rd|th|er)?[-. ]*(?:de )?(\pL+)[-., ]*(?:de )?(\d{4}|\d\d)\b"
_MONTH_FIRST = r"^(?:\pL+,? )?(\pL+)\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})\b"


@dataclass(frozen=True, slots=True)
class CellType:
    type: str = "VARCHAR"
    sql: str = "nullif(nullif({0}, ''), 'null')"  # {0} stands for the cell
    unit: str = ""
    unit_sql: str = ""  # where units differ from cell to cell
    caveat: str = ""

    def read(self, cell: str) -> str:
        return self.sql.replace("{0}", cell)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "") + "'"


def decimal_mark(cells: Sequence[str]) -> str | None:
    """None where nothing tells: 1,234 can be read in two ways."""
    digits = [found["digits"] for cell in cells if (found := _NUMBER.fullmatch(cell))]
    point, comma = (sum(map(bool, map(way.fullmatch, digits))) for way in (_WITH_POINT, _WITH_COMMA))
    return None if point == comma else "." if point > comma else ","


def type_of(cells: Sequence[str], usual_mark: str | None) -> CellType:
    """`cells` are a sample with no blanks. `usual_mark` is the decimal mark of the table's other columns."""
    return (cells and (_as_dates(cells) or _as_numbers(cells, usual_mark) or _as_hours(cells))) or CellType()


def _most(found: Sequence[object], cells: Sequence[str]) -> bool:
    """A short column may have one cell of another kind too."""
    return len(found) >= min(_LEAST_SHARE * len(cells), max(len(cells) - 1, 2))


def _as_numbers(cells: Sequence[str], usual_mark: str | None) -> CellType | None:
    found = [match for cell in cells if (match := _NUMBER.fullmatch(cell))]
    if not _most(found, cells) or any(map(_CODE.fullmatch, cells)):
        return None
    units = Counter(filter(None, ((one["before"] or one["after"] or "").strip() for one in found)))
    told = decimal_mark(cells)
    in_thousands = "€" in units and any("." in one["digits"] for one in found)  # no price has three decimals
    mark = told or usual_mark or ("," if in_thousands else ".")
    way = _WITH_POINT if mark == "." else _WITH_COMMA
    if not _most([one for one in found if way.fullmatch(one["digits"])], cells):
        return None
    doubtful = (
        None if told or usual_mark else next((one for one in found if re.search("[.,]", one["digits"])), None)
    )
    caveat = ""
    if doubtful and not (mark == "." and "," in doubtful["digits"] and units):
        meaning = "a decimal mark" if mark in doubtful["digits"] else "a thousands separator"
        caveat = f"the mark in {doubtful['digits']} was read as {meaning}"
    shown = r"regexp_extract({0}, '[.,]?\d(?:[\d.,''’ ]*\d)?')"
    whole = literal(_NUMBER.pattern.replace(r"[^\W\d]", r"\pL"))
    is_number = f"regexp_full_match({{0}}, {whole}) AND regexp_full_match({shown}, {literal(way.pattern)})"
    digits = f"replace(regexp_replace({shown}, '[^\\d{mark}]', '', 'g'), ',', '.')"
    power = r"regexp_extract({0}, '\d([eE][-+]?\d+)', 1)"
    sign = r"if(regexp_matches({0}, '^\D*[-−(]|\d-$'), -1, 1)"
    # A spreadsheet's cell that shows less than it holds is followed by all of it.
    held = r"TRY_CAST(regexp_extract({0}, '\d.* \((-?[\d.e+-]+)\)$', 1) AS DOUBLE)"
    written = f"CASE WHEN {is_number} THEN {sign} * TRY_CAST({digits} || {power} AS DOUBLE) END"
    sql = f"coalesce(CASE WHEN {{0}} LIKE '%)' THEN {held} END, {written})"
    if mark == ".":  # a cell that starts with a digit or a sign is first tried with a plain cast, for speed
        sql = f"coalesce(CASE WHEN {{0}} < ':' AND {{0}} <> '-inf' THEN TRY_CAST({{0}} AS DOUBLE) END, {sql})"
    if len(units) > 1:
        unit_sql = r"nullif(regexp_extract({0}, '[^-−+()\d.,''’ ]+'), '')"
        return CellType("DOUBLE", sql, "", unit_sql, caveat)
    return CellType("DOUBLE", sql, next(iter(units), ""), "", caveat)


def _as_hours(cells: Sequence[str]) -> CellType | None:
    if not _most([cell for cell in cells if _DURATION.fullmatch(cell)], cells):
        return None
    part = "TRY_CAST(split_part({0}, ':', %d) AS DOUBLE)"
    sql = f"{part % 1} + {part % 2} / 60 + coalesce({part % 3}, 0) / 3600"
    return CellType("DOUBLE", sql, caveat="a time such as 1:30 was read as 1.5")


def _as_dates(cells: Sequence[str]) -> CellType | None:
    """A column may mix the ways of writing a date."""
    iso = [match for cell in cells if (match := _ISO.fullmatch(cell))]
    numeric = [match for cell in cells if (match := _NUMERIC_DATE.fullmatch(cell))]
    numeric = [one for one in numeric if one[2] != "." or len(one[4]) == 4 or len(one[0]) == 8]  # not 1.2.10
    ways, caveat = [], ""
    if iso:
        ways += ["TRY_CAST(left({0}, 10) AS DATE)", _date(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)", 1, 2, 3)]
    if numeric:
        day_first, month_first = (sum(int(one[at]) > 12 for one in numeric) for at in (1, 3))
        if day_first == month_first:
            # In monthly figures, the part that never changes is the day.
            firsts, seconds = ({one[at] for one in numeric} for at in (1, 3))
            month_first = numeric[0][2] == "/" and len(seconds) == 1 < len(firsts)
            if numeric[0][2] != ".":
                order = "month, day" if month_first else "day, month"
                caveat = f"a date such as {numeric[0][0]} was read as {order} and year"
        places = (3, 1, 2) if month_first > day_first else (3, 2, 1)
        ways.append(_date(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b", *places))
    in_words = []
    for pattern, places in ((_DAY_FIRST, (3, 2, 1)), (_MONTH_FIRST, (3, 1, 2))):
        compiled = re.compile(pattern.replace(r"\pL", r"[^\W\d]"))
        words = [match[places[1]] for cell in cells if (match := compiled.match(cell))]
        if known := [word for word in words if re.fullmatch(MONTH, word.lower())]:
            named = {word.lower(): month_number(word.lower()) for word in known}
            in_words += known
            ways.append(_date(pattern, *places, named))
    if not _most([*iso, *numeric, *in_words], cells):
        return None
    day = f"coalesce({', '.join(ways)})"
    if not any(one.groups()[-1] for one in (*iso, *numeric)):
        return CellType("DATE", day, caveat=caveat)
    clock = r"regexp_extract({0}, '\d\d?:\d\d(?::\d\d)?')"
    half = r"upper(regexp_extract({0}, '(?i)[ap]m$'))"
    shift = f"CASE WHEN {half} = '' THEN 0 ELSE 12 * (({half} = 'PM')::INT - ({clock} LIKE '12:%')::INT) END"
    sql = f"{day} + coalesce(TRY_CAST({clock} AS TIME), TIME '00:00') + to_hours({shift})"
    return CellType("TIMESTAMP", sql, caveat=caveat)


def _date(pattern: str, year: int, month: int, day: int, names: dict[str, int] | None = None) -> str:
    """The numbers are those of the pattern's groups."""
    years, months, days = (f"regexp_extract({{0}}, {literal(pattern)}, {at})" for at in (year, month, day))
    if names:
        place = f"list_position({list(names)}, lower({months}))"
        months = f"{list(names.values())}[{place}]"
    century = f"CASE WHEN length({years}) = 4 THEN '' WHEN {years} < '69' THEN '20' ELSE '19' END"
    return f"TRY_CAST({century} || {years} || '-' || {months} || '-' || {days} AS DATE)"

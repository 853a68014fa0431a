"""The conditions that a question sets with numbers and dates."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from agent_smith.knowledge.tables.questions.columns import measures_for
from agent_smith.knowledge.tables.questions.conditions import Condition, is_negated, use
from agent_smith.knowledge.tables.questions.mentions import TableMention
from agent_smith.knowledge.tables.records import TableColumn, TypedTable
from agent_smith.knowledge.tables.vocabulary import DIRECTIONS, means
from agent_smith.question.periods import Period, calendar_period, with_years

_OF_AMOUNTS = {"at_least": ">=", "at_most": "<=", "above": ">", "below": "<"}
_BEFORE = _OF_AMOUNTS | {"since": ">=", "until": "<=", "after": ">", "before": "<"}
_AFTER = {"or_more": ">=", "or_less": "<="}
_UNITS = ("money", "quantity", "day", "week", "month", "year", "age")


@dataclass(frozen=True, slots=True)
class _Range:
    """Such as "more than 5", "in March" or "between 1 and 3"."""

    first: TableMention  # the comparison's word, if it has one
    low: TableMention
    high: TableMention  # the same as `low`, unless the sign is BETWEEN
    sign: str | None


def take_limit(mentions: Sequence[TableMention]) -> int | None:
    """The 5 of "the top 5", "the 5 largest" and "which 5 shops sold the most"."""
    ranks = any(one.has(*DIRECTIONS) for one in mentions)
    for one in mentions:
        is_count = one.kind == "number" and one.number >= 1 and one.number.is_integer()
        if not is_count or one.meanings or _period_of(one):
            continue
        beside = (one.left, one.after("table", "column", "rows", "which"))
        if not one.before().says(*_BEFORE, "between", "and") and (
            any(other.has(*DIRECTIONS) for other in beside) or (ranks and one.left.says("which"))
        ):
            one.used = True
            return int(one.number)
    return None


def of_ranges(mentions: Sequence[TableMention], table: TypedTable, today: date) -> Iterator[Condition]:
    """A number or date that fits no column stays unused."""
    for mention in mentions:
        if mention.says("negative", "positive"):
            found = _Range(mention, mention, mention, "<" if mention.says("negative") else ">")
        elif mention.kind in ("number", "period") and not mention.used:
            found = _range_at(mention)
        else:
            continue
        if condition := _of_dates(found, mentions, table, today) or _of_numbers(found, table):
            use(found.low, found.high, "and", "or", "to", "until")
            if is_negated(found.first, found.high):
                ways = {column: f"NOT ({sql})" for column, sql in condition.ways.items()}
                condition = replace(condition, ways=ways, comparison="", sides="", one_row=False)
            yield condition


def _range_at(low: TableMention) -> _Range:
    before, high = low.before("year"), low.after("and", "until", "column")
    sign = _BEFORE.get(before.take(*_BEFORE) or "")
    if high.kind in ("number", "period") and sign in (None, ">="):
        dash = low.right is high and high.start - low.end < 4 and high.start > low.end + 2 * bool(low.period)
        if before.take("between") or dash or any(one.says("to", "until") for one in low.up_to(high)):
            return _Range(before if before.used else low, low, high, "BETWEEN")
    if sign:
        return _Range(before, low, low, sign)
    return _Range(low, low, low, _AFTER.get(low.after("column", "unknown", *_UNITS).take(*_AFTER) or ""))


def _period_of(mention: TableMention) -> Period | None:
    if mention.kind == "number" and re.fullmatch(r"(19|20)\d\d", mention.text):
        return calendar_period((mention.start, mention.end), int(mention.text), 1, months=12)[0]
    return mention.period


def _of_dates(
    found: _Range, mentions: Sequence[TableMention], table: TypedTable, today: date
) -> Condition | None:
    start, end = _period_of(found.low), _period_of(found.high)
    if not start and end and end.first == end.last and found.low.number in range(1, end.first.day):
        day = end.first.replace(day=int(found.low.number))  # "from 1 to 15 March"
        start = replace(end, first=day, last=day)
    if not (start and end and table.dates) or found.low.doubtful or found.high.doubtful:
        return None
    beside_measure = found.sign == "BETWEEN" and (found.first.before().measures or found.high.right.measures)
    if not found.high.period and (found.first.says(*_OF_AMOUNTS) or beside_measure):
        return None  # "over 2000" is an amount
    columns = [column for one in mentions for column in one.take_column(table.dates)] or table.dates
    found.low.before().take("year", "month", "quarter")
    if found.high.right.start == found.high.end:
        found.high.right.take("year")
    periods, last = [(start, end)], found.high
    while not found.sign and (other := _period_of(following := last.after("and", "or", "versus"))):
        use(last, following, "and", "or")  # "in March and May"
        following.used, last = True, following
        periods.append((other, other))
    if periods[1:]:  # "in March and May 2025"
        periods = [(one.in_year(periods[-1][0].first.year),) * 2 for one, _ in periods]
    ways: dict[TableColumn | None, str] = {
        column: " OR ".join(_during(column, *one, found.sign, today) for one in periods) for column in columns
    }
    years = tuple(re.findall(r"'(\d{4})-", " ".join(ways.values())))
    if not periods[1:]:
        return Condition(found.low, ways, years)
    days = (start.last - start.first).days
    unit = "year" if days > 200 else "quarter" if days > 40 else "month" if days else "day"
    ways = {column: f"({test})" for column, test in ways.items()}
    return Condition(found.low, ways, years, sides=period_group(unit, columns[0]))


def period_group(unit: str, column: TableColumn) -> str:
    sql = {
        "weekday": "DAYNAME({})",
        "day": "CAST({} AS DATE)",
        "week": "STRFTIME({}, '%G-W%V')",
        "month": "STRFTIME({}, '%Y-%m')",
        "quarter": "YEAR({0}) || '-Q' || QUARTER({0})",
        "year": "YEAR({})",
    }[unit]
    return f"{sql.format(column.name)} AS {unit}"


def _during(column: TableColumn, start: Period, end: Period, sign: str | None, today: date) -> str:
    """ "March" is that of the year which the table has, or of every year if it has several."""
    name = column.name if column.type == "DATE" else f"CAST({column.name} AS DATE)"
    if not (start.has_year or end.has_year):
        held = _years_held(column, start, end)
        if held[1:] and not sign and start.first != start.last:
            first, last = start.first.month, start.last.month
            months = f"= {first}" if first == last else f"BETWEEN {first} AND {last}"
            return f"MONTH({column.name}) {months}"
        end = end.in_year(([year for year in held if year <= today.year] or held)[-1])
    start, end = with_years(start, end)
    if start.first > end.last:  # "between today and 1 March 2025"
        start, end = end, start
    if start.first == date.min:
        sign = "<="
    if sign not in (None, "BETWEEN"):
        return f"{name} {sign} '{start.last if sign in ('>', '<=') else start.first}'"
    return (
        f"{name} = '{end.last}'"
        if start.first == end.last
        else f"{name} BETWEEN '{start.first}' AND '{end.last}'"
    )


def _years_held(column: TableColumn, start: Period, end: Period) -> list[int]:
    least, most = (date.fromisoformat(str(day or date.min)[:10]) for day in (column.least, column.most))
    years = range(least.year, most.year + 1)
    held = [year for year in years if start.in_year(year).first <= most and end.in_year(year).last >= least]
    return held or [most.year]


def _of_numbers(found: _Range, table: TypedTable) -> Condition | None:
    low, high, sign = found.low, found.high, found.sign
    if low.period or high.period:
        return None
    least, most = sorted((low.number, high.number))
    comparison = f"{sign or '='} {least:.15g}" + (f" AND {most:.15g}" if high is not low else "")
    numeric = [column for column in table.columns if column.kind == "number"]
    is_year = _period_of(low) and not found.first.says("above", "below")
    years = [column for column in numeric if means(column.title, "year")] if is_year else []
    if sign and not years and high.right.names_rows and low.kind == "number":
        high.right.used = True
        return Condition(low, {None: f"COUNT(*) {comparison}"}, (low.number, high.number), comparison)
    before, after = found.first.before("unknown", "not", "per"), high.after(*_AFTER)
    titles = (high.right, before, *([] if after.has("sum") else [after]))
    named = next(filter(None, (title.take_column(years or numeric) for title in titles)), years)
    columns = named or _fitting(
        found, table, {*low.meanings, *found.first.meanings, *before.meanings, *after.meanings}
    )
    if not columns:
        return None
    if not named:
        high.right.take(*_UNITS)
    for word in (found.first.left, high.right):  # as in "weigh over 5 kilos"
        word.used |= bool(sign) and word.kind == "unknown" and word.text.islower()
    one_row = not sign and all(column.identifies and not column.repeats for column in columns)
    ways: dict[TableColumn | None, str] = {column: f"{column.name} {comparison}" for column in columns}
    return Condition(low, ways, (low.number, high.number), comparison, one_row=one_row)


def _fitting(found: _Range, table: TypedTable, hints: set[str]) -> list[TableColumn]:
    """Where no column is named: those of the right kind whose values reach the number."""
    keys = [column for column in table.columns if column.kind == "number" and column.identifies]
    columns = measures_for(table, hints) if found.sign or hints & {*_UNITS} else keys
    ends = (found.low.number, found.high.number)
    reaching = [
        column
        for column in columns
        if isinstance(column.least, int | float) and isinstance(column.most, int | float)
        if column.least <= max(ends) and min(ends) <= column.most
    ]
    return reaching or (columns if found.sign else [])

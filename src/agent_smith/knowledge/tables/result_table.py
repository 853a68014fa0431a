"""Writes a query's result as a markdown table."""

from collections.abc import Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext
from math import isfinite

from sqlglot import exp

from agent_smith.knowledge.tables.description import Description
from agent_smith.knowledge.tables.records import QueryResult, TableColumn
from agent_smith.text.writing import escaped, one_line, table_row

_LONGEST_CELL = 200
_KEEP_THE_UNIT = (exp.Sum, exp.Avg, exp.Median, exp.Min, exp.Max)


def result_table(result: QueryResult, query: exp.Query, words: Description) -> str:
    selected: Sequence[exp.Expr] = query.selects
    if query.is_star or len(selected) != len(result.columns):
        selected = [exp.column(name) for name in result.columns]
    header, rule, columns = [], [], []
    for node, cells in zip(selected, zip(*result.rows, strict=True), strict=True):
        inner = node.unalias()
        column = words.column(inner.this if isinstance(inner, _KEEP_THE_UNIT) else inner)
        is_figure = any(map(_is_number, cells)) and not (column and column.identifies)
        is_figure &= not isinstance(inner, exp.Year | exp.Extract)
        rounds = bool(inner.find(exp.Avg, exp.Div)) or not (column or inner.find(exp.Count))
        places = _places(cells, column, rounds)
        header.append(escaped(_title(node, column, words)))
        rule.append("---:" if is_figure else "---")
        columns.append([_written(cell, places, "," * is_figure) for cell in cells])
    return "\n".join(map(table_row, (header, rule, *zip(*columns, strict=True))))


def _title(node: exp.Expr, column: TableColumn | None, words: Description) -> str:
    """A model's own name for a figure may say what it is not, so it is used only for formulas."""
    inner = node.unalias()
    title = words.of(inner).removeprefix("the ")
    if len(node.alias) > 3 and not column and not isinstance(inner, exp.Count):
        title = node.alias.removeprefix("of_").replace("_", " ")
    if not (column and isinstance(inner, exp.Column)):
        title = title[:1].upper() + title[1:]
    return f"{title} ({column.unit})" if column and column.unit and column.unit not in title else title


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)


def _places(cells: Sequence[object], column: TableColumn | None, rounds: bool) -> int:
    """Decimals, the same for all of a column. A quotient gets two, or three digits if it is small."""
    numbers = [float(cell) for cell in cells if isinstance(cell, float | Decimal) and isfinite(cell)]
    if rounds:
        numbers = [float(f"{one:.2f}" if abs(one) >= 1 else f"{one:.3g}") for one in numbers]
    places = max([0, *(-int(Decimal(f"{one:.13g}").as_tuple().exponent) for one in numbers)])
    has_cents = column and column.type == "DOUBLE" and column.unit not in ("", "%")
    return max(places, 2 if has_cents else 0)


def _written(cell: object, places: int, separator: str) -> str:
    match cell:
        case None:
            return ""
        case int() if not isinstance(cell, bool):
            return f"{cell:{separator}d}"
        case float() | Decimal():
            with localcontext(rounding=ROUND_HALF_UP):  # as a spreadsheet rounds
                return f"{Decimal(f'{cell:.15g}'):{separator}.{places}f}" if isfinite(cell) else ""
        case datetime():
            return cell.isoformat(" ", "seconds")
    text = one_line(str(cell))
    return escaped(text[:_LONGEST_CELL]) + "…" * (len(text) > _LONGEST_CELL)

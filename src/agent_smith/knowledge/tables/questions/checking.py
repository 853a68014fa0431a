"""Checks a query that a model wrote against the question and the table."""

from sqlglot import exp

from agent_smith.knowledge.tables.engine import TableSet
from agent_smith.knowledge.tables.questions.computation import Computation
from agent_smith.knowledge.tables.questions.conditions import Condition
from agent_smith.knowledge.tables.records import QueryError, TableColumn, TypedTable

_NEEDS: dict[str, tuple[tuple[type[exp.Expr], ...], str]] = {
    "average": ((exp.Avg, exp.Div), "an average"),
    "median": ((exp.Median, exp.PercentileCont, exp.Quantile), "a median"),
    "count": ((exp.AggFunc,), "a number"),
    "count_rows": ((exp.Count, exp.CountIf, exp.Sum), "a count"),
    "share": ((exp.Div, exp.Avg), "a share"),
}
_SHOWN_VALUES = 8


def checked(sql: str, asked: Computation, tables: TableSet) -> str:
    """The query, with values spelled as the table has them. Raises QueryError, which says what is amiss."""
    query, read = tables.parsed(sql)
    _check_values(query, asked, tables, read)
    for condition in asked.conditions:
        if not _holds(query, condition):
            wanted = next(iter(condition.ways.values()))
            raise QueryError(f"The query leaves out “{condition.first.text}”: {wanted}.")
    _check_operations(query, asked)
    for total in query.find_all(exp.Sum, exp.Avg):
        for _, column in _columns(total, read):
            if column.unit_column and column.unit_column not in _names(query):
                raise QueryError(f"The units of {column.name} differ, so group by {column.unit_column}.")
    return query.sql("duckdb")


def _names(query: exp.Expr) -> set[str]:
    return {column.name.lower() for column in query.find_all(exp.Column)}


def _columns(node: exp.Expr, read: list[TypedTable]) -> list[tuple[TypedTable, TableColumn]]:
    return [(table, column) for name in _names(node) for table in read if (column := table.column(name))]


def _holds(query: exp.Query, condition: Condition) -> bool:
    """There are many ways to write a condition, so only its column and its values are looked for."""
    written = [node.name.strip("%").lower() for node in query.find_all(exp.Literal)]
    has_column = any(column and column.name in _names(query) for column in condition.ways)
    if condition.is_of_dates:
        years = {text[:4] for text in written if len(text) >= 4 and text[:4].isdecimal()}
        return has_column and not (years and condition.literals and years.isdisjoint(condition.literals))
    if not condition.literals or any("<>" in sql or "NOT " in sql for sql in condition.ways.values()):
        return has_column
    return all(
        any(text and text in one.lower() for text in written)
        if isinstance(one, str)
        else any(f"{abs(one):.15g}" in (text, text.removesuffix(".0"), text[:4]) for text in written)
        for one in condition.literals
    )


def _check_operations(query: exp.Query, asked: Computation) -> None:
    one_row = any(condition.one_row for condition in asked.conditions)
    for operation, (kinds, name) in _NEEDS.items():
        if operation in asked.cues and not one_row and not query.find(*kinds):
            raise QueryError(f"The question asks for {name}, which the query does not compute.")
    if asked.direction and not query.find(exp.Order, exp.Max, exp.Min, exp.ArgMax, exp.ArgMin, exp.Mode):
        raise QueryError("The question asks for a ranking, and the query has no ORDER BY.")
    order = query.args.get("order")
    ranks = query.args.get("limit") and asked.is_plain and asked.direction in ("highest", "lowest")
    if order and ranks and bool(order.expressions[0].args.get("desc")) != (asked.direction == "highest"):
        raise QueryError(f"The question asks for the {asked.direction}, and the query sorts the other way.")
    if any(one.each for one in asked.groupings) and not query.find(exp.Group, exp.Window, exp.Distinct):
        raise QueryError("The question asks for a figure for each group, and the query has no GROUP BY.")


def _check_values(query: exp.Query, asked: Computation, tables: TableSet, read: list[TypedTable]) -> None:
    """A value must be in its column, and the question must have a word that can stand for it."""
    mentioned = {column.name for condition in asked.conditions for column in condition.ways if column}
    for test in query.find_all(exp.EQ, exp.NEQ, exp.In):
        columns = _columns(test.this, read) if isinstance(test.this, exp.Column) else []
        values = [one for one in (test.expression, *test.expressions) if one and one.is_string]
        for value in values if len(columns) == 1 and columns[0][1].kind == "text" else ():
            table, column = columns[0]
            if not (held := tables.values_among(table, column, [value.name])):
                some = ", ".join(one[:40] for one in column.values[:_SHOWN_VALUES])
                message = f"No row has “{value.name}” as its {column.title}, which has values such as {some}."
                raise QueryError(message, code="no_such_value")
            if column.name not in mentioned and not asked.unknown:
                raise QueryError(f"The question does not ask for {column.name} to be “{value.name}”.")
            value.set("this", value.name if value.name in held else held[0])

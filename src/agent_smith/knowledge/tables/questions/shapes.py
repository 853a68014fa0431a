"""A plain query without its conditions, and its SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from agent_smith.knowledge.tables.questions.computation import Computation, Grouping
from agent_smith.knowledge.tables.records import TableColumn, TypedTable

ROWS = "COUNT(*)"
FUNCTIONS = {"average": "AVG", "median": "MEDIAN", "sum": "SUM", "how_much": "SUM"}
_WIDEST = 10  # columns of a row that is shown whole


@dataclass(frozen=True, slots=True)
class Shape:
    figures: tuple[str, ...]
    groups: tuple[str, ...] = ()
    order: str = ""
    limit: int | None = None
    having: str = ""
    measure: TableColumn | None = None  # that the figures sum up

    def sql(self, table: TypedTable, tests: Sequence[str]) -> str:
        units = self.measure.unit_column if self.measure else ""  # dollars and euros are not added up
        groups = list(dict.fromkeys(filter(None, (*self.groups, units))))
        # A period goes by its name, unless a column has that name too.
        keys = [
            sql if sql and table.column(name) else name
            for sql, _, name in (one.rpartition(" AS ") for one in groups)
        ]
        by_size = len(keys) == 1 and (column := table.column(keys[0])) and column.kind == "text"
        clauses = {
            "SELECT": ", ".join([*groups, *self.figures]),
            "FROM": table.name,
            "WHERE": " AND ".join(tests),
            "GROUP BY": ", ".join(keys),
            "HAVING": self.having,
            "ORDER BY": self.order or (f"{self.figures[0]} DESC" if by_size else ", ".join(keys)),
            "LIMIT": self.limit,
        }
        return " ".join(f"{name} {clause}" for name, clause in clauses.items() if clause)


def ways_to_group(groupings: Sequence[Grouping]) -> list[tuple[str, ...]]:
    return list(product(*(one.ways for one in groupings)))


def row_of(asked: Computation, *wanted: TableColumn, whole: bool = True) -> tuple[str, ...]:
    """All columns, or where there are too many, the row's name and those that the question is about."""
    columns = asked.table.columns
    if whole and len(columns) <= _WIDEST:
        return ("*",)
    key = next((column for column in columns if column.identifies), columns[0])
    tested = [column for one in asked.conditions for column in one.ways if column]
    shown = (key, *tested, *asked.named, *wanted, *(columns[:4] if whole else ()))
    return tuple(dict.fromkeys(column.name for column in shown))

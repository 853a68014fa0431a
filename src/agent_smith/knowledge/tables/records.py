"""Tables, their columns, and what a query gives back."""

from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from agent_smith.errors import InvalidRequestError

ColumnKind = Literal["text", "number", "date"]


_KINDS: dict[str, ColumnKind] = {"VARCHAR": "text", "DATE": "date", "TIMESTAMP": "date"}


class QueryError(InvalidRequestError):
    code = "invalid_query"


@dataclass(frozen=True, slots=True)
class TableFile:
    """A file that may hold tables. Equal ones have the same text."""

    source: str
    collection: str | None  # None for an attachment
    version: str
    document_id: int = 0
    passages: range = range(0)  # their ids


@dataclass(frozen=True, slots=True, eq=False)
class TableColumn:
    name: str  # in SQL, where it needs no quotes
    title: str  # as the file has it
    type: str  # in SQL
    unit: str = ""
    values: tuple[str, ...] = ()  # of a text column, commonest first; not all if there are very many
    distinct: int = 0
    least: float | date | None = None
    most: float | date | None = None
    identifies: bool = False  # it is a name or a key, such as an id or a year: no sum of it says anything
    is_prose: bool = False
    has_gaps: bool = False
    repeats: bool = False  # some value is in several rows
    mostly_negative: bool = False
    unit_column: str = ""  # where the cells' units differ, the column that holds them
    caveat: str = ""  # what someone who computes with it should know

    @property
    def kind(self) -> ColumnKind:
        return _KINDS.get(self.type, "number")

    @property
    def is_measure(self) -> bool:
        return self.kind == "number" and not self.identifies

    @property
    def has_all_values(self) -> bool:
        return len(self.values) == self.distinct


@dataclass(frozen=True, slots=True, eq=False, weakref_slot=True)
class TypedTable:
    name: str  # in SQL
    title: str  # such as "sales.xlsx (North)"
    labels: tuple[str, ...]  # what people may call it: its file, its sheet and the title above it
    files: tuple[TableFile, ...]
    columns: tuple[TableColumn, ...]
    rows: int
    totals_rows: int  # left out
    part_column: str = ""  # where several with the same header were put together, the one a row is from

    @property
    def dates(self) -> list[TableColumn]:
        return [column for column in self.columns if column.kind == "date"]

    def column(self, name: str) -> TableColumn | None:
        return next((column for column in self.columns if column.name == name.lower()), None)


@dataclass(frozen=True, slots=True)
class QueryResult:
    sql: str  # as it ran
    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    total: int  # of the result's rows, which `rows` may not all hold

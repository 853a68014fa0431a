"""The tables of some files, in a DuckDB that lives in memory and can reach neither files nor the network."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any
from unicodedata import normalize

import duckdb
from sqlglot import exp

from agent_smith.knowledge.tables.finding import written_tables
from agent_smith.knowledge.tables.loading import Part, load_table
from agent_smith.knowledge.tables.records import QueryError, QueryResult, TableColumn, TableFile, TypedTable
from agent_smith.knowledge.tables.statements import read_only

SECONDS = 10.0
MEMORY = "2GB"
MOST_ROWS = 400  # of a result; enough for the days of a year
_MOST_TABLES = 100
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",  # nothing spills to the disk
    "memory_limit": MEMORY,
}


class TableSet:
    """Thread-safe once it is made."""

    def __init__(self, files: Iterable[tuple[TableFile, str]]) -> None:
        """Tables with the same header become one, so that no total silently lacks a month's sheet."""
        self._connection = duckdb.connect(config=_SETTINGS)
        self._connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        alike: dict[tuple[str, ...], list[Part]] = defaultdict(list)
        self.size = 0
        for file, text in files:
            self.size += len(text)
            clean = text if text.isascii() else normalize("NFC", text.encode(errors="replace").decode())
            for written in written_tables(clean):
                alike[tuple(title.casefold() for title in written.header)].append((file, written))
        self.tables: list[TypedTable] = []
        for parts in list(alike.values())[:_MOST_TABLES]:
            try:
                self.tables.append(
                    load_table(self._connection, parts, ["cells", *(one.name for one in self.tables)])
                )
            except duckdb.Error as error:
                cause = str(error).partition("\n")[0]
                raise QueryError(f"{parts[0][0].source} cannot be loaded as a table. {cause}") from None

    def parsed(self, sql: str) -> tuple[exp.Query, list[TypedTable]]:
        """The query, and the tables that it reads. Raises QueryError."""
        query = read_only(sql, [table.name for table in self.tables])
        names = [node.name.lower() for node in query.find_all(exp.Table)]
        if not (read := [table for table in self.tables if table.name in names]):
            raise QueryError("The query reads no table.")
        return query, read

    def query(self, sql: str, most_rows: int = MOST_ROWS) -> QueryResult:
        """One SELECT on these tables. Raises QueryError."""
        checked = self.parsed(sql)[0].sql("duckdb")
        with closing(self._connection.cursor()) as cursor:
            timer = threading.Timer(SECONDS, cursor.interrupt)
            timer.start()
            try:
                rows = cursor.execute(checked).fetchmany(most_rows + 1)
                columns, total = tuple(column[0] for column in cursor.description), len(rows)
                if total > most_rows:
                    total = cursor.execute(f"SELECT count(*) FROM ({checked})").fetchall()[0][0]
            except duckdb.InterruptException:
                raise QueryError(f"The query took over {SECONDS:.0f} s.", code="query_timeout") from None
            except duckdb.OutOfMemoryException:
                raise QueryError(f"The query needs over {MEMORY} of memory.", code="too_large") from None
            except duckdb.Error as error:
                raise QueryError(" ".join(str(error).partition("\n\n")[0].split())) from None
            finally:
                timer.cancel()
        return QueryResult(checked, columns, rows[:most_rows], total)

    def values_among(self, table: TypedTable, column: TableColumn, texts: Sequence[str]) -> list[str]:
        """The column's values that equal one of the texts, in any case."""
        among = "IN (SELECT lower(unnest(?::TEXT[])))"
        query = f"SELECT DISTINCT {column.name} FROM {table.name} WHERE lower({column.name}) {among}"
        with closing(self._connection.cursor()) as cursor:
            return [value for (value,) in cursor.execute(query, [list(texts)]).fetchall()]

    def has_text(self, table: TypedTable, column: TableColumn, text: str) -> bool:
        """Whether a word of some cell begins with it."""
        query = f"SELECT 1 FROM {table.name} WHERE regexp_matches({column.name}, ?, 'i') LIMIT 1"
        text = rf"(?:^|[^\pL])\Q{text}\E"
        with closing(self._connection.cursor()) as cursor:
            return bool(cursor.execute(query, [text]).fetchall())

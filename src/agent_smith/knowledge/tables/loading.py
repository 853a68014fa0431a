"""Makes a typed table in DuckDB of one that is written out, or of several with the same header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

import duckdb
from duckdb import DuckDBPyConnection

from agent_smith.knowledge.tables.cell_types import BLANKS, CellType, decimal_mark, literal, type_of
from agent_smith.knowledge.tables.column_facts import with_facts
from agent_smith.knowledge.tables.finding import WrittenTable
from agent_smith.knowledge.tables.records import TableColumn, TableFile, TypedTable
from agent_smith.knowledge.tables.totals import remove_totals
from agent_smith.knowledge.tables.vocabulary import words_of
from agent_smith.text.writing import table_row

Part = tuple[TableFile, WrittenTable]

_SAMPLE = 1000  # rows that decide the types
_CHUNK = 1 << 20  # characters


def _sql_name(title: str, taken: Collection[str], otherwise: str) -> str:
    """A name that needs no quotes: small models forget them."""
    name = "_".join(words_of(title.replace("%", " percent ").replace("#", " no "))).lower()[:60] or otherwise
    if name[0].isdigit():
        name = f"{otherwise}_{name}"
    elif name in _keywords():
        name += "_"
    return next(one for n in range(len(taken) + 1) if (one := f"{name}_{n + 1}" if n else name) not in taken)


@cache
def _keywords() -> set[str]:
    from sqlglot.dialects.duckdb import DuckDB

    with duckdb.connect() as connection:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category NOT LIKE 'unreserved'"
        reserved = {word for (word,) in connection.execute(query).fetchall()}
    parser, keywords = DuckDB.parser_class, DuckDB.tokenizer_class.KEYWORDS
    unfit = {word for word, token in keywords.items() if token not in parser.ID_VAR_TOKENS}
    return reserved | {word.lower() for word in (*unfit, *parser.NO_PAREN_FUNCTION_PARSERS)}


def load_table(connection: DuckDBPyConnection, parts: Sequence[Part], taken: Collection[str]) -> TypedTable:
    written = parts[0][1]
    header = written.header
    _load_cells(connection, parts)
    query = f"SELECT * EXCLUDE part FROM cells USING SAMPLE reservoir({_SAMPLE} ROWS) REPEATABLE (1)"
    some_rows = connection.execute(query).fetchall()
    sample = [
        [cell for cell in cells if cell and cell not in BLANKS] for cells in zip(*some_rows, strict=True)
    ]
    marks = Counter(filter(None, map(decimal_mark, sample)))
    usual_mark = max(marks, key=marks.__getitem__, default=None)
    types = [
        type_of([cell for cell in cells if cell != title], usual_mark)
        for title, cells in zip(header, sample, strict=True)
    ]
    if _is_a_row(header, types, usual_mark):
        with_row = [
            (file, replace(one, header=("",) * len(header), body=f"{table_row(header)}\n{one.body}"))
            for file, one in parts
        ]
        return load_table(connection, with_row, taken)
    usually_filled = [n for n, cells in enumerate(sample) if 2 * len(cells) > len(some_rows)]
    totals_rows = remove_totals(
        connection, header, types, [n for n in usually_filled if types[n].type != "DOUBLE"]
    )

    files = tuple(dict.fromkeys(file for file, _ in parts))
    sheets = list(dict.fromkeys(written.sheet for _, written in parts if written.sheet))
    stems = [PurePosixPath(file.source).stem for file in files]
    name = _sql_name(
        sheets[0] if len(sheets) == 1 else stems[0] if len(files) == 1 else "data", taken, "table"
    )
    columns = _typed_columns(connection, name, parts, types)
    connection.execute("DROP TABLE cells")
    title = ", ".join(file.source for file in files) + (f" ({', '.join(sheets)})" if sheets else "")
    labels = (*sheets, *stems, written.title) if len(parts) == 1 else (stems[0],) if len(files) == 1 else ()
    rows = connection.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0]
    return TypedTable(
        name, title, labels, files, columns, rows, totals_rows, columns[-1].name if parts[1:] else ""
    )


def _is_a_row(header: Sequence[str], types: Sequence[CellType], usual_mark: str | None) -> bool:
    """A file may have no header. Years and 1, 2, 3 are titles, though."""
    typed = [(title, one.type) for title, one in zip(header, types, strict=True) if one.type != "VARCHAR"]
    titles = [title for title, _ in typed]
    counting = titles[1:] and titles == [str(n + 1) for n in range(len(titles))]
    if counting or all(re.fullmatch(r"(19|20)\d\d", title) for title in titles):
        return False
    return all(type_of([title], usual_mark).type == kind for title, kind in typed)


def _load_cells(connection: DuckDBPyConnection, parts: Sequence[Part]) -> None:
    """From memory: a temporary file would put a temporary chat's attachment on the disk."""
    width = len(parts[0][1].header)
    connection.execute(
        f"CREATE OR REPLACE TABLE cells (part INT, {', '.join(f'c{n} TEXT' for n in range(width))})"
    )
    for number, (_, written) in enumerate(parts):
        cell = "replace(row[{}], '\\|', '|')" if "\\|" in written.body else "row[{}]"
        cells = ", ".join(cell.format(n + 1) for n in range(width))
        rows = "SELECT string_split(unnest(string_split(?, ' |' || chr(10) || '| ')), ' | ') AS row"
        body, start = written.body, 0
        while start < len(body):
            end = body.find("\n", start + _CHUNK)
            end = len(body) if end < 0 else end
            connection.execute(
                f"INSERT INTO cells SELECT {number}, {cells} FROM ({rows})", [body[start + 2 : end - 2]]
            )
            start = end + 1


def _typed_columns(
    connection: DuckDBPyConnection, table: str, parts: Sequence[Part], types: Sequence[CellType]
) -> tuple[TableColumn, ...]:
    columns: dict[str, TableColumn] = {}
    selected, written = [], []

    def add(title: str, cell: CellType, source: str) -> str:
        number, is_text = len(columns) + 1, cell.type == "VARCHAR"
        name = _sql_name(title or str(number), columns, "column")
        columns[name] = TableColumn(
            name, title or f"Column {number}", cell.type, cell.unit, caveat=cell.caveat
        )
        selected.append(f"({cell.read(source)})::{cell.type} AS {name}")
        written.append("0" if is_text else f"count_if({source} NOT IN ({', '.join(map(literal, BLANKS))}))")
        return name

    for n, (title, cell) in enumerate(zip(parts[0][1].header, types, strict=True)):
        name = add(title, cell, f"c{n}")
        if cell.unit_sql:
            unit_column = add(f"{title} unit", CellType(sql=cell.unit_sql), f"c{n}")
            columns[name] = replace(columns[name], unit_column=unit_column)
    if parts[1:]:
        title, names = _part_names(parts)
        add(title, CellType(), f"[{', '.join(map(literal, names))}][part + 1]")
    connection.execute(f"CREATE TABLE {table} AS SELECT {', '.join(selected)} FROM cells")
    counts = connection.execute(f"SELECT count(*), {', '.join(written)} FROM cells").fetchall()[0][1:]
    return tuple(
        with_facts(connection, table, column, count or 0, first=not n)
        for n, (column, count) in enumerate(zip(columns.values(), counts, strict=True))
    )


def _part_names(parts: Sequence[Part]) -> tuple[str, list[str]]:
    """The title and the values of the column that says where a row is from."""
    if len({file for file, _ in parts}) > 1:
        return "File", [f"{file.source} {written.sheet}".strip() for file, written in parts]
    if len({written.sheet for _, written in parts}) == len(parts):
        return "Sheet", [written.sheet for _, written in parts]
    return "Table", [f"{one.sheet} {one.title or n}".strip() for n, (_, one) in enumerate(parts, 1)]

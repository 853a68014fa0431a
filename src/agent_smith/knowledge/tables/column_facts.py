"""What questions need to know of a column: its values, its range, and whether it is a key."""

import re
from collections.abc import Sequence
from dataclasses import replace

from duckdb import DuckDBPyConnection

from agent_smith.knowledge.tables.records import TableColumn
from agent_smith.knowledge.tables.vocabulary import fold, in_any_language, means

_MOST_VALUES = 2000  # of a column, that are kept outside the engine
_MOST_COUNTED = 40_000  # different values; above that, an estimate will do
_PROSE = 4  # words in the average cell


def with_facts(
    connection: DuckDBPyConnection, table: str, column: TableColumn, written: int, *, first: bool
) -> TableColumn:
    """`written` is how many of its cells were not blank before they were given a type."""
    name = column.name
    figures = f"count(*), count({name}), approx_count_distinct({name}), min({name}), max({name})"
    rows, filled, distinct, least, most = connection.execute(f"SELECT {figures} FROM {table}").fetchall()[0]
    repeats = distinct < filled / 2
    if distinct < _MOST_COUNTED:
        distinct = connection.execute(f"SELECT count(DISTINCT {name}) FROM {table}").fetchall()[0][0]
        repeats = distinct < filled
    column = replace(column, distinct=distinct, repeats=repeats, has_gaps=filled < rows)
    if column.kind == "text":
        return _of_texts(connection, table, column)
    caveats = [column.caveat] if column.caveat else []
    if (unread := written - filled) > 1:
        caveats.append(f"{unread:,} cells that hold no {column.kind} were left out")
    elif unread == 1:
        caveats.append(f"1 cell that holds no {column.kind} was left out")
    column = replace(column, least=least, most=most, caveat=", and ".join(caveats))
    if column.kind == "date":
        return column
    figures = f"bool_and({name} = trunc({name}) AND abs({name}) < 1e15), count_if({name} < 0)"
    is_whole, negative = connection.execute(f"SELECT {figures} FROM {table}").fetchall()[0]
    column = replace(column, mostly_negative=bool(negative and negative > filled / 2))
    if not is_whole:
        return column
    connection.execute(f"ALTER TABLE {table} ALTER {name} TYPE BIGINT")
    numbers_rows = first and not repeats and most - least < 2 * filled
    key_word = re.search(rf"(?:^|_)(?:{in_any_language('key')})_?$", fold(name))
    is_key = key_word and (not means(column.title, "year") or 1000 <= least <= most < 3000)
    return replace(
        column,
        type="BIGINT",
        least=int(least),
        most=int(most),
        identifies=bool(numbers_rows or is_key) and not column.unit,
    )


def _of_texts(connection: DuckDBPyConnection, table: str, column: TableColumn) -> TableColumn:
    name, is_small = column.name, column.distinct <= _MOST_VALUES
    which = "GROUP BY 1 ORDER BY count(*) DESC, 1" if is_small else "LIMIT 20"
    rows = connection.execute(f"SELECT {name} FROM {table} WHERE {name} NOT NULL {which}").fetchall()
    values = [value for (value,) in rows]
    if is_small and (usual := _usual_spellings(values)):
        connection.execute(
            f"UPDATE {table} SET {name} = spellings.usual "
            "FROM (SELECT unnest(?) AS other, unnest(?) AS usual) AS spellings "
            f"WHERE {table}.{name} = spellings.other",
            [list(usual), list(usual.values())],
        )
        values = [value for value in values if value not in usual]
        column = replace(column, distinct=len(values), repeats=True)
    is_prose = sum(len(value.split()) for value in values) > _PROSE * len(values)
    return replace(column, values=tuple(values), identifies=not column.repeats, is_prose=is_prose)


def _usual_spellings(values: Sequence[str]) -> dict[str, str]:
    """Paid and paid are one value, under its commoner spelling. Codes such as aBc and AbC are two."""
    first: dict[str, str] = {}
    words = (
        one
        for one in values
        if len(one) > 1 and one in (one.lower(), one.upper(), one.title(), one.capitalize())
    )
    return {word: usual for word in words if (usual := first.setdefault(word.lower(), word)) != word}

"""Takes the rows that are no data out of a table's cells: totals, repeated headers, units and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from duckdb import DuckDBPyConnection

from agent_smith.knowledge.tables.cell_types import CellType, literal
from agent_smith.knowledge.tables.vocabulary import fold, in_any_language

_FOOT = 6  # last rows, which may be totals or notes


@dataclass(frozen=True, slots=True)
class _Suspect:
    key: int
    part: int
    texts: list[str]  # its cells that are neither empty nor numbers, folded
    amounts: list[float | None]
    is_sparse: bool  # most of its text cells are empty, unlike those of a company called Total
    has_misfit: bool  # a column of numbers has something else in it


def remove_totals(
    connection: DuckDBPyConnection, header: Sequence[str], types: Sequence[CellType], labels: Sequence[int]
) -> int:
    """Returns how many totals there were. `labels` are the text and date columns that most rows fill."""
    is_header = " AND ".join(f"c{n} = {literal(title)}" for n, title in enumerate(header))
    connection.execute(f"DELETE FROM cells WHERE {is_header}")
    amounts = ", ".join(one.read(f"c{n}") for n, one in enumerate(types) if one.type == "DOUBLE")
    if not amounts:
        return 0
    word = in_any_language("totals_row")
    says_total = re.compile(rf"^\W*(?:{word})(?!\w)|(?<!\w)(?:{word})\W*$")
    suspects = _suspects(connection, types, labels, amounts)
    uses = Counter((row.part, *row.texts) for row in suspects)
    ends = dict(connection.execute("SELECT part, max(rowid) FROM cells GROUP BY part").fetchall())
    removed, totals = [], 0
    for row in reversed(suspects):
        is_last, has_figures = row.key == ends[row.part], any(one is not None for one in row.amounts)
        named = any(map(says_total.search, row.texts))
        # With one column of text, only the word tells. "Average" may be a rating, which other rows have too.
        is_word = len(row.texts) == 1 and re.fullmatch(rf"\W*(?:{word})\W*", row.texts[0])
        only_named = is_word and ("sub" in row.texts[0] or (is_last and uses[row.part, *row.texts] == 1))
        is_total = has_figures and bool((named and row.is_sparse) or only_named)
        if is_last and has_figures and not is_total and (named or row.is_sparse):
            is_total = _sums_up(connection, row, amounts)
        # A name alone in the last row may be data. A sentence or a rule is not.
        is_note = is_last and len(row.texts) == 1 and len(re.findall(r"\w+", row.texts[0])) not in (1, 2)
        is_units = row.key == 0 and row.is_sparse and row.has_misfit
        is_note = not has_figures and ((is_note and len(header) > 2) or is_units)
        if is_total or is_note:
            removed.append(row.key)
            totals += is_total
            ends[row.part] -= is_last
    connection.execute("DELETE FROM cells WHERE rowid IN (SELECT unnest(?::BIGINT[]))", [removed])
    return totals


def _suspects(
    connection: DuckDBPyConnection, types: Sequence[CellType], labels: Sequence[int], amounts: str
) -> list[_Suspect]:
    cells = ", ".join(f"c{n}" for n in range(len(types)))
    has_gap = " OR ".join(f"c{n} = ''" for n in labels) if labels[1:] else "true"
    text = f"strip_accents(lower(concat_ws(' ', {', '.join(f'c{n}' for n in sorted({0, *labels}))})))"
    select = f"SELECT rowid, part, [{cells}], [{amounts}] FROM cells WHERE"
    rows = connection.execute(
        f"{select} CASE WHEN {has_gap} THEN regexp_matches({text}, ?) END UNION "
        f"{select} rowid = 0 OR rowid IN (SELECT unnest(max(rowid, {_FOOT})) FROM cells GROUP BY part) "
        "ORDER BY 1",
        [in_any_language("totals_row")],
    ).fetchall()
    numbers = [n for n, one in enumerate(types) if one.type == "DOUBLE"]
    suspects = []
    for key, part, row, values in rows:
        read = {n for n, value in zip(numbers, values, strict=True) if value is not None}
        texts = [fold(cell) for n, cell in enumerate(row) if cell and n not in read]
        is_sparse = bool(labels) and 2 * sum(bool(row[n]) for n in labels) <= len(labels)
        has_misfit = any(row[n] and n not in read for n in numbers)
        suspects.append(_Suspect(key, part, texts, values, is_sparse, has_misfit))
    return suspects


def _sums_up(connection: DuckDBPyConnection, row: _Suspect, amounts: str) -> bool:
    sums = ", ".join(f"sum(amounts[{n + 1}])" for n in range(len(row.amounts)))
    above = f"SELECT [{amounts}] AS amounts FROM cells WHERE part = {row.part} AND rowid < {row.key}"
    count, *totals = connection.execute(f"SELECT count(*), {sums} FROM ({above})").fetchall()[0]
    return count > 2 and any(
        one and other and isclose(one, other) for one, other in zip(row.amounts, totals, strict=True)
    )

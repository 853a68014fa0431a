"""Copies the store between PostgreSQL and a data folder with a SQLite file, which is what a backup holds."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Executable, Row, Table, delete, func, insert, select

from agent_smith.store.folder import UPLOADS
from agent_smith.store.postgres.uploaded_files import read_pieces, upload_pieces, write_pieces
from agent_smith.store.sqlite import SqliteDatabase
from agent_smith.store.tables import every_table
from agent_smith.store.tables.knowledge import documents
from agent_smith.store.text_search import search_rows, text_search

_LARGE_ROWS = {"attached_pdfs": 1, "documents": 20, "messages": 50, "responses": 50}  # how many at a time
_NUMBERED = {"conversations": "number", "memories": "position", "section_summaries": "id"}
_NUMBERED |= {"documents": "id", "folders": "id"}


def export(source: Connection, folder: Path) -> None:
    with closing(SqliteDatabase(folder)) as file, file.write() as target:
        _copy_rows(source, target, every_table())
    rows = source.execute(select(documents.c.waiting, documents.c.original))
    for name in {name for row in rows for name in row if name}:
        read_pieces(source, name, folder / UPLOADS / name)


def load(folder: Path, target: Connection, keeping: Collection[str]) -> None:
    """In the place of all that `target` has, but for the tables named."""
    tables = [table for table in every_table() if table.name not in keeping]
    for table in (*reversed(tables), search_rows, upload_pieces):
        target.execute(delete(table))
    with closing(SqliteDatabase(folder)) as file, file.read() as source:
        _copy_rows(source, target, tables)
    for upload in (folder / UPLOADS).iterdir():
        with upload.open("rb") as content:
            write_pieces(target, upload.name, content, upload.stat().st_mtime)
    for table in tables:
        if column := _NUMBERED.get(table.name):
            sequence = func.pg_get_serial_sequence(table.name, column)
            highest = func.greatest(func.max(table.c[column]), func.nextval(sequence))
            target.execute(select(func.setval(sequence, highest)))
        target.exec_driver_sql(f"ANALYZE {table.name}")


def _copy_rows(source: Connection, target: Connection, tables: Sequence[Table]) -> None:
    for table in tables:
        query = select(table)
        if table is documents:  # a container before the files inside it
            query = query.order_by(documents.c.container_id.is_not(None))
        for rows in _batches(source, query, _LARGE_ROWS.get(table.name, 1000)):
            target.execute(insert(table), [row._asdict() for row in rows])
    for rows in _batches(source, select(search_rows.c.rowid, search_rows.c.text), _LARGE_ROWS["messages"]):
        text_search(target).put(map(tuple, rows))


def _batches(source: Connection, query: Executable, size: int) -> Iterator[Sequence[Row[Any]]]:
    return source.execute(query.execution_options(yield_per=size)).partitions()

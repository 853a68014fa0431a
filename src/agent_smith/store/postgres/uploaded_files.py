"""Uploaded files in the database, in pieces, so that none is ever in memory whole."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from sqlalchemy import Connection, column, delete, insert, select, table

from agent_smith.errors import StoreError
from agent_smith.store.database import Database

upload_pieces = table("upload_pieces", *map(column, ("name", "position", "saved_at", "content")))
_PIECE = 1 << 20  # bytes


class UploadTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, name: str, content: BinaryIO) -> None:
        with self._database.write("uploads", name) as connection:
            write_pieces(connection, name, content, time.time())

    @contextmanager
    def as_file(self, name: str) -> Iterator[Path]:
        with TemporaryDirectory(prefix="agent-smith-") as folder:
            with self._database.read() as connection:
                read_pieces(connection, name, Path(folder, name))
            yield Path(folder, name)

    def discard(self, names: Collection[str]) -> None:
        for name in names:
            with suppress(StoreError), self._database.write("uploads", name) as connection:
                connection.execute(delete(upload_pieces).filter_by(name=name))

    def saved_before(self, moment: float) -> set[str]:
        query = select(upload_pieces.c.name).filter_by(position=0).where(upload_pieces.c.saved_at < moment)
        return {name for (name,) in self._database.fetch(query)}


def write_pieces(connection: Connection, name: str, content: BinaryIO, saved_at: float) -> None:
    read = partial(content.read, _PIECE)
    piece, position = read(), 0
    while piece or not position:  # an empty file has one piece too
        row = {"name": name, "position": position, "saved_at": saved_at, "content": piece}
        connection.execute(insert(upload_pieces), row)
        piece, position = read(), position + 1


def read_pieces(connection: Connection, name: str, target: Path) -> None:
    """Makes no file if there is no such upload."""
    query = select(*upload_pieces.c["content", "saved_at"]).filter_by(name=name).order_by("position")
    for piece, saved_at in connection.execute(query.execution_options(yield_per=8)):
        with target.open("ab") as file:
            file.write(piece)
        os.utime(target, (saved_at, saved_at))

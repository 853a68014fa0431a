"""The label under which a file is listed and cited. No two files of a collection have the same."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from posixpath import splitext

from sqlalchemy import Connection, bindparam, select

from agent_smith.store.tables.knowledge import documents

_TAKEN = select(documents.c.id).filter_by(collection_id=bindparam("collection"), source=bindparam("label"))


def free_label(connection: Connection, collection_id: str, name: str, folder: Path | None = None) -> str:
    """The file's name. If another file has that: with its folder in front, or else with a number."""
    return next(
        label
        for label in _labels(name, folder)
        if connection.scalar(_TAKEN, {"collection": collection_id, "label": label}) is None
    )


def _labels(name: str, folder: Path | None) -> Iterator[str]:
    yield name
    if folder:
        above = (folder.parent if folder.name == name else folder).parts[1:]  # it may be a single file
        yield from ("/".join((*above[-depth:], name)) for depth in (1, 2))
    stem, extension = splitext(name)
    yield from (f"{stem} ({number}){extension}" for number in count(2))

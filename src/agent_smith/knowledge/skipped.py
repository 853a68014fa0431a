"""What was left out of each folder, and why."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select

from agent_smith.knowledge.collections import CollectionRow, FolderRow
from agent_smith.knowledge.records import SkippedFile, SkipReason
from agent_smith.store.database import LIBRARY, Database
from agent_smith.store.tables.knowledge import folders, skipped_files


class Skip(NamedTuple):
    reason: SkipReason
    signature: str = ""  # of a file that had to be read to tell, so that it is not read again


class SkippedFiles:
    def __init__(self, database: Database) -> None:
        self._database = database

    def in_folder(self, folder: FolderRow) -> dict[str, Skip]:
        with self._database.read() as connection:
            rows = connection.execute(select(skipped_files).filter_by(folder_id=folder.id))
            return {row.name: Skip(row.reason, row.signature) for row in rows}

    def save(self, folder: FolderRow, skips: Mapping[str, Skip], *, only: bool) -> None:
        """With `only`, they take the place of all that the folder had."""
        stale = delete(skipped_files).filter_by(folder_id=folder.id)
        rows = [{"folder_id": folder.id, "name": name, **skip._asdict()} for name, skip in skips.items()]
        with self._database.write(LIBRARY) as connection:
            connection.execute(stale if only else stale.where(skipped_files.c.name.in_(skips)))
            if rows and connection.scalar(select(folders.c.id).filter_by(id=folder.id)):
                connection.execute(insert(skipped_files), rows)

    def in_collection(self, collection: CollectionRow) -> list[SkippedFile]:
        """Secrets come first."""
        query = (
            select(skipped_files.c.name, skipped_files.c.reason, folders.c.path, folders.c.id)
            .join_from(skipped_files, folders)
            .where(folders.c.collection_id == collection.id)
            .order_by(skipped_files.c.reason != "secret", skipped_files.c.reason.desc(), skipped_files.c.name)
        )
        with self._database.read() as connection:
            return [SkippedFile(*row) for row in connection.execute(query)]

    def totals(self) -> dict[str, int]:
        """By collection id."""
        query = select(folders.c.collection_id, func.count()).join_from(skipped_files, folders)
        with self._database.read() as connection:
            return {row[0]: row[1] for row in connection.execute(query.group_by(folders.c.collection_id))}

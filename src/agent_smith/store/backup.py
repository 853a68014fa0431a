"""Writes a backup: a zip of the SQLite file and of the uploaded files."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from sqlalchemy import Connection

from agent_smith.errors import StoreError
from agent_smith.store import raw
from agent_smith.store.database import refuse_newer
from agent_smith.store.drafts import draft_of
from agent_smith.store.folder import FILE_NAME, UPLOADS
from agent_smith.store.opening import open_database, require_driver, store_name


def back_up(folder: Path, target: Path, url: str | None = None) -> None:
    """Holds up no writer. An earlier backup at `target` stays whole until the new one is."""
    if url:
        require_driver()
        from agent_smith.store.postgres.database import stored_format

        if not stored_format(url):
            raise StoreError(f"There is no data in {store_name(folder, url)}. Check database_url.")
        with closing(open_database(folder, url)) as database, database.read() as connection:
            return back_up_postgres(connection, target)
    try:
        with _writing(folder, target) as (archive, work):
            if not (folder / FILE_NAME).is_file():
                raise StoreError(f"There is no data in {folder}. Name the data folder with --data-dir.")
            snapshot = work / FILE_NAME
            _snapshot(folder, archive, snapshot)
            if damage := raw.damage(snapshot):
                raise sqlite3.DatabaseError(damage)
            archive.write(snapshot, FILE_NAME)
    except sqlite3.Error as error:
        raise StoreError(
            f"Cannot back up {folder / FILE_NAME}: {error}. Run `agent-smith doctor`."
        ) from error


def back_up_postgres(connection: Connection, target: Path) -> None:
    """The same kind of backup, which either store can restore."""
    from agent_smith.store.postgres.moving import export

    with _writing("the database", target) as (archive, work):
        export(connection, work)
        for path in (work / FILE_NAME, *(work / UPLOADS).iterdir()):
            archive.write(path, path.relative_to(work))


@contextmanager
def _writing(source: object, target: Path) -> Iterator[tuple[ZipFile, Path]]:
    """Yields the archive, and a folder to work in."""
    try:
        if target.exists() and not (target.is_file() and is_zipfile(target)):
            raise StoreError(f"{target} exists and is no backup. Choose another name.")
        with (
            draft_of(target) as stream,
            TemporaryDirectory(prefix=".backup-", dir=target.parent) as work,
            ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        ):
            yield archive, Path(work)
    except OSError as error:
        raise StoreError(f"Cannot back up {source} to {target}: {error.strerror}.") from error


def upload_columns(file: sqlite3.Connection) -> tuple[str, ...]:
    """Those of `documents` that name a file under uploads/."""
    return ("waiting", "original") if raw.format_of(file) > 1 else ("waiting",)


def stored_uploads(file: sqlite3.Connection) -> set[str]:
    rows = file.execute(f"SELECT {', '.join(upload_columns(file))} FROM documents")
    return {name for row in rows for name in row if name}


def _snapshot(folder: Path, archive: ZipFile, snapshot: Path) -> None:
    """Adds the uploads to the archive, and copies the state of the store that names them.

    If one is removed or replaced before it is copied, a later state is taken.
    """
    tried: set[str] = set()
    with raw.connect(folder / FILE_NAME) as file:
        refuse_newer(folder / FILE_NAME, raw.format_of(file))
        while True:
            file.execute("BEGIN")
            names = stored_uploads(file) - tried
            tried |= names
            copied = [_add_upload(archive, folder, name) for name in names]
            if all(copied):
                return raw.copy(file, snapshot)
            file.rollback()


def _add_upload(archive: ZipFile, folder: Path, name: str) -> bool:
    try:
        archive.write(folder / UPLOADS / name, f"{UPLOADS}/{name}")
    except FileNotFoundError:
        return False
    return True

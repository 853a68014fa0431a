"""Writes a backup: a zip of the SQLite file and of the uploaded files."""

import sqlite3
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from agent_smith.errors import StoreError
from agent_smith.store import raw
from agent_smith.store.database import refuse_newer
from agent_smith.store.drafts import draft_of
from agent_smith.store.folder import FILE_NAME, UPLOADS


def back_up(folder: Path, target: Path) -> None:
    """Holds up no writer. An earlier backup at `target` stays whole until the new one is."""
    try:
        if not (folder / FILE_NAME).is_file():
            raise StoreError(f"There is no data in {folder}. Name the data folder with --data-dir.")
        if target.exists() and not (target.is_file() and is_zipfile(target)):
            raise StoreError(f"{target} exists and is no backup. Choose another name.")
        with (
            draft_of(target) as stream,
            TemporaryDirectory(prefix=".backup-", dir=target.parent) as work,
            ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        ):
            snapshot = Path(work, FILE_NAME)
            _snapshot(folder, archive, snapshot)
            if damage := raw.damage(snapshot):
                raise sqlite3.DatabaseError(damage)
            archive.write(snapshot, FILE_NAME)
    except OSError as error:
        raise StoreError(f"Cannot back up {folder} to {target}: {error.strerror}.") from error
    except sqlite3.Error as error:
        raise StoreError(
            f"Cannot back up {folder / FILE_NAME}: {error}. Run `agent-smith doctor`."
        ) from error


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

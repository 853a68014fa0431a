"""Puts a backup's rows in the place of the current ones, in one transaction, under any running server."""

import os
import secrets
import shutil
import sqlite3
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from agent_smith.errors import StoreError
from agent_smith.store import raw
from agent_smith.store.backup import back_up, stored_uploads, upload_columns
from agent_smith.store.database import FORMAT, Database, refuse_newer
from agent_smith.store.folder import FILE_NAME, LOCKED, UPLOADS, prepare
from agent_smith.store.migrate import migrate
from agent_smith.store.settings import RESTORED_AT

# What zipfile raises depends on which bytes are wrong.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)
_KEYS = "access_keys"


@dataclass(frozen=True, slots=True)
class Restored:
    earlier: Path | None  # where the data that was replaced is kept
    was_damaged: bool
    keys_lost: bool


def restore(folder: Path, backup: Path) -> Restored:
    """Nothing that the folder holds is changed until the whole backup has been checked."""
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    path = folder / FILE_NAME
    try:
        if os.name == "posix" and os.geteuid() == 0 and path.exists() and path.stat().st_uid != 0:
            raise StoreError(f"Run this as the owner of {path}, who could not read files that root makes.")
        prepare(folder)
        with TemporaryDirectory(prefix=".restore-", dir=folder) as work:
            staged = Path(work)
            _stage(backup, staged)
            was_empty = not path.stat().st_size
            damaged = _set_aside(path, stamp) if raw.damage(path) else None
            earlier = None if was_empty or damaged else folder / f"before-restore-{stamp}.zip"
            Database(folder).close()  # makes or migrates the file, and refuses a newer one
            keys_lost = _stay_locked(folder)
            _replace(folder, staged, earlier)
    except OSError as error:
        raise StoreError(
            f"Cannot restore {backup}: {error.strerror} ({error.filename or folder})."
        ) from error
    except sqlite3.Error as error:
        raise StoreError(f"Cannot restore {backup} into {path}: {error}.") from error
    return Restored(damaged or earlier, bool(damaged), keys_lost)


def _stage(backup: Path, staged: Path) -> None:
    """Unpacks and checks the backup, and brings it to the current format."""
    path = staged / FILE_NAME
    try:
        with ZipFile(backup) as archive:
            needed = 2 * sum(entry.file_size for entry in archive.infolist())
            if needed > shutil.disk_usage(staged).free:
                raise StoreError(f"Restoring {backup} needs {needed / 1e6:,.0f} MB free in {staged.parent}.")
            if broken := archive.testzip():
                raise _refused(backup, f"{broken} fails its checksum")
            archive.extract(FILE_NAME, staged)
            if damage := raw.damage(path):
                raise _refused(backup, damage)
            with raw.connect(path) as file:
                found = raw.format_of(file)
                refuse_newer(backup, found)
                if not found:
                    raise _refused(backup, "it holds no data")
                _unpack_uploads(archive, file, staged / UPLOADS)
    except _UNREADABLE as error:
        raise _refused(backup, str(error).strip('"')) from error
    migrate(path, FORMAT)


def _unpack_uploads(archive: ZipFile, file: sqlite3.Connection, folder: Path) -> None:
    """Under new names: the files of the data that is replaced are deleted."""
    folder.mkdir()
    held = set(archive.namelist())
    file.execute("BEGIN")
    renamed = {old: secrets.token_hex(12) for old in stored_uploads(file)}
    file.create_function("renamed", 1, renamed.get)
    for column in upload_columns(file):
        file.execute(f"UPDATE documents SET {column} = renamed({column}) WHERE {column} IS NOT NULL")
    for old, new in renamed.items():
        if f"{UPLOADS}/{old}" in held:
            with archive.open(f"{UPLOADS}/{old}") as content, (folder / new).open("wb") as upload:
                shutil.copyfileobj(content, upload)
    file.commit()


def _refused(backup: Path, cause: str) -> StoreError:
    return StoreError(f"{backup} is damaged, or no agent-smith backup: {cause}. Nothing was changed.")


def _set_aside(path: Path, stamp: str) -> Path:
    kept = path.with_suffix(f".damaged-{stamp}.db")
    for part in path.parent.glob(f"{path.name}-*"):  # the write-ahead log and its index
        part.rename(f"{kept}{part.name.removeprefix(path.name)}")
    return path.rename(kept)


def _stay_locked(folder: Path) -> bool:
    """True if the folder has lost its keys. The backup's will not do: some may have been revoked since."""
    with raw.connect(folder / FILE_NAME) as file:
        lost = (folder / LOCKED).exists() and not _has_keys(file)
        if lost:  # a revoked key lets nobody in, and still counts as a key
            columns = "digest, name, profile, operator, created_at, revoked_at"
            file.execute(f"INSERT INTO {_KEYS} ({columns}) VALUES ('', '', '', 0, 0, 0)")
    return lost


def _has_keys(file: sqlite3.Connection) -> bool:
    return bool(file.execute(f"SELECT 1 FROM main.{_KEYS}").fetchone())


def _replace(folder: Path, staged: Path, earlier: Path | None) -> None:
    with raw.connect(folder / FILE_NAME) as file:
        file.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")
        file.execute("ATTACH ? AS restored", (str(staged / FILE_NAME),))
        file.execute("BEGIN IMMEDIATE")
        if earlier:  # with writers held back, so that it lacks nothing
            back_up(folder, earlier)
        replaced = stored_uploads(file)
        for upload in (staged / UPLOADS).iterdir():
            upload.rename(folder / UPLOADS / upload.name)
        _outdate_memory_indexes(file)
        for table in _replaced_tables(file):
            file.execute(f'DELETE FROM main."{table}"')
            file.execute(f'INSERT INTO main."{table}" SELECT * FROM restored."{table}"')
        file.execute("REPLACE INTO main.settings VALUES (?, ?)", (RESTORED_AT, f'"{time.time_ns()}"'))
        if _has_keys(file):
            (folder / LOCKED).touch(mode=0o600)
        file.commit()
        file.execute("PRAGMA main.wal_checkpoint(TRUNCATE)")
    for name in replaced:
        with suppress(OSError):  # a server deletes what is left over
            (folder / UPLOADS / name).unlink()


def _replaced_tables(file: sqlite3.Connection) -> list[str]:
    """A search table has no pages of its own: it is copied through the ordinary tables behind it."""
    query = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND rootpage"
    tables = [name for (name,) in file.execute(query) if not name.startswith("sqlite_")]
    # A key that was revoked must not come back, nor one made since stop working.
    if _has_keys(file):
        tables.remove(_KEYS)
    return tables


def _outdate_memory_indexes(file: sqlite3.Connection) -> None:
    """A server reads the memories whose revision is above the one it holds, so all must rise above it.

    Documents need no such help: their revisions follow the clock and never repeat.
    """
    both = "(SELECT * FROM main.memory_revisions UNION SELECT * FROM restored.memory_revisions)"
    (above,) = file.execute(f"SELECT max(revision) + 1 FROM {both}").fetchone()
    file.execute(f"REPLACE INTO restored.memory_revisions SELECT DISTINCT profile, ? FROM {both}", (above,))
    file.execute("UPDATE restored.memories SET revision = ?", (above,))

"""Puts a backup's rows in the place of the current ones, in one transaction, under any running server."""

import os
import secrets
import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select, update

from agent_smith.errors import StoreError
from agent_smith.store import open_database, raw
from agent_smith.store.asked_questions import AskedQuestionFiles
from agent_smith.store.backup import back_up, back_up_postgres, stored_uploads
from agent_smith.store.folder import FILE_NAME, LOCKED, UPLOADS, prepare
from agent_smith.store.settings import RESTORED_AT
from agent_smith.store.staging import stage
from agent_smith.store.tables import every_table
from agent_smith.store.tables.keys import access_keys
from agent_smith.store.tables.memory import memory_revisions

_KEYS = "access_keys"


@dataclass(frozen=True, slots=True)
class Restored:
    earlier: Path | None  # where the data that was replaced is kept
    was_damaged: bool
    keys_lost: bool


def restore(folder: Path, backup: Path, url: str | None = None) -> Restored:
    """Nothing that the store holds is changed until the whole backup has been checked."""
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    path, earlier = folder / FILE_NAME, folder / f"before-restore-{stamp}.zip"
    try:
        if os.name == "posix" and os.geteuid() == 0 and path.exists() and path.stat().st_uid != 0:
            raise StoreError(f"Run this as the owner of {path}, who could not read files that root makes.")
        prepare(folder, with_store=not url)
        with TemporaryDirectory(prefix=".restore-", dir=folder) as work:
            stage(backup, staged := Path(work))
            if url:
                return _replace_postgres(folder, url, staged, earlier)
            was_empty = not path.stat().st_size
            damaged = _set_aside(path, stamp) if raw.damage(path) else None
            kept = None if was_empty or damaged else earlier
            open_database(folder).close()  # makes or migrates the file, and refuses a newer one
            if was_empty:  # no backup holds them
                AskedQuestionFiles(folder).mark_gaps()
            keys_lost = _stay_locked(folder)
            _replace_sqlite(folder, staged, kept)
            return Restored(damaged or kept, bool(damaged), keys_lost)
    except OSError as error:
        raise StoreError(
            f"Cannot restore {backup}: {error.strerror} ({error.filename or folder})."
        ) from error
    except sqlite3.Error as error:
        raise StoreError(f"Cannot restore {backup}: {error}.") from error


def _replace_postgres(folder: Path, url: str, staged: Path, earlier: Path) -> Restored:
    with closing(open_database(folder, url)) as database, database.write() as connection:
        from agent_smith.store.postgres.moving import load

        in_use = {table.name for table in every_table() if connection.scalar(select(select(table).exists()))}
        if in_use:  # with writers held back, so that it lacks nothing
            back_up_postgres(connection, earlier)
        with raw.connect(staged / FILE_NAME) as file:
            _mark_restored(file, "main", dict(connection.execute(select(memory_revisions)).all()))
            for revoked_at, digest in _revoked(file, "main"):
                revoking = update(access_keys).filter_by(digest=digest, revoked_at=None)
                connection.execute(revoking.values(revoked_at=revoked_at))
        load(staged, connection, keeping=in_use & {_KEYS})
    return Restored(earlier if in_use else None, was_damaged=False, keys_lost=False)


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


def _replace_sqlite(folder: Path, staged: Path, earlier: Path | None) -> None:
    with raw.connect(folder / FILE_NAME) as file:
        file.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")
        file.execute("ATTACH ? AS restored", (str(staged / FILE_NAME),))
        file.execute("BEGIN IMMEDIATE")
        if earlier:  # with writers held back, so that it lacks nothing
            back_up(folder, earlier)
        replaced = stored_uploads(file)
        for upload in (staged / UPLOADS).iterdir():
            upload.rename(folder / UPLOADS / upload.name)
        _mark_restored(file, "restored", dict(file.execute("SELECT * FROM main.memory_revisions")))
        revoking = f"UPDATE main.{_KEYS} SET revoked_at = ? WHERE digest = ? AND revoked_at IS NULL"
        file.executemany(revoking, _revoked(file, "restored"))
        for table in _replaced_tables(file):
            file.execute(f'DELETE FROM main."{table}"')
            file.execute(f'INSERT INTO main."{table}" SELECT * FROM restored."{table}"')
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


def _revoked(file: sqlite3.Connection, schema: str) -> list[tuple[float, str]]:
    """A key that was revoked in another store, from which the backup comes, must not work in this one."""
    return file.execute(
        f"SELECT revoked_at, digest FROM {schema}.{_KEYS} WHERE revoked_at NOTNULL"
    ).fetchall()


def _mark_restored(file: sqlite3.Connection, schema: str, memory_revisions_now: Mapping[str, int]) -> None:
    """Changes the staged data so that a running server drops what it holds.

    It reads the memories whose revision is above the one that it has, so all must rise above that.
    Documents need no such help: their revisions follow the clock and never repeat.
    """
    both = [*memory_revisions_now.items(), *file.execute(f"SELECT * FROM {schema}.memory_revisions")]
    above = max((revision for _, revision in both), default=0) + 1
    file.executemany(
        f"REPLACE INTO {schema}.memory_revisions VALUES (?, ?)", [(name, above) for name, _ in both]
    )
    file.execute(f"UPDATE {schema}.memories SET revision = ?", (above,))
    file.execute(f"REPLACE INTO {schema}.settings VALUES (?, ?)", (RESTORED_AT, f'"{time.time_ns()}"'))

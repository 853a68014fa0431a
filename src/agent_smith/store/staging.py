"""Unpacks and checks a backup, before any of the current data is touched."""

import secrets
import shutil
import sqlite3
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from agent_smith.errors import StoreError
from agent_smith.store import raw
from agent_smith.store.backup import stored_uploads, upload_columns
from agent_smith.store.database import FORMAT, refuse_newer
from agent_smith.store.folder import FILE_NAME, UPLOADS
from agent_smith.store.migrate import migrate

# What zipfile raises depends on which bytes are wrong.
_UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)


def stage(backup: Path, staged: Path) -> None:
    """`staged` becomes a data folder of the current format."""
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

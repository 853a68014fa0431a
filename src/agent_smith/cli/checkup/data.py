"""Checks the data folder, which may be missing, forbidden, damaged or of another format."""

import os
import shutil
import sqlite3
from collections.abc import Generator, Iterator
from pathlib import Path

from agent_smith.cli.checkup.finding import Finding
from agent_smith.errors import StoreError
from agent_smith.knowledge.collections import CollectionStore
from agent_smith.knowledge.documents import Documents
from agent_smith.knowledge.intake.folder_claims import is_claimed
from agent_smith.knowledge.intake.sync import is_available
from agent_smith.store import Database, open_database, raw
from agent_smith.store.database import FORMAT, refuse_newer
from agent_smith.store.folder import FILE_NAME, own_entries
from agent_smith.store.opening import require_driver

_LITTLE_ROOM = 200e6  # bytes


def check_data(folder: Path, url: str | None) -> Generator[Finding, None, Database | None]:
    """Returns the store if it can be opened as it is: a check makes and migrates nothing."""
    path = folder / FILE_NAME
    nearest = next(place for place in (folder, *folder.parents) if os.path.lexists(place))
    try:
        if not nearest.is_dir():
            raise StoreError(f"{nearest} is not a folder. Choose another with --data-dir.")
        for place in (nearest, *filter(os.path.lexists, own_entries(folder))):
            if not os.access(place, os.R_OK | os.W_OK):
                raise StoreError(f"You may not write to {place}. Run as its owner, or give it to this user.")
        if (free := shutil.disk_usage(nearest).free) < _LITTLE_ROOM:
            yield Finding("warning", "data", f"The disk of {folder} has {free / 1e6:.0f} MB left. Make room.")
        if url:
            require_driver()
            from agent_smith.cli.checkup.postgres import check_postgres

            if postgres := (yield from check_postgres(folder, url)):
                yield from _check_documents(postgres)
            return postgres
        if not path.exists():
            yield Finding("ok", "data", f"{folder} holds nothing yet")
            return None
        if damage := raw.damage(path):
            raise StoreError(f"{path} is damaged: {damage}. Run `agent-smith restore` with your last backup.")
        with raw.connect(path) as file:
            found = raw.format_of(file)
        refuse_newer(path, found)
        if found < FORMAT:
            yield Finding(
                "ok", "data", f"{folder} is copied and brought to format {FORMAT} on the next start"
            )
            return None
        database = open_database(folder)
    except StoreError as error:
        yield Finding("fault", "data", str(error))
        return None
    except (OSError, sqlite3.Error) as error:
        yield Finding(
            "fault", "data", f"Cannot use {path}: {error}. Check its owner, its disk and --data-dir."
        )
        return None
    yield Finding("ok", "data", f"{folder} is whole: format {found}, {path.stat().st_size / 1e6:,.1f} MB")
    # Opening the store has closed it to others, wherever that can be done.
    if os.name == "posix" and folder.stat().st_mode & 0o011 and path.stat().st_mode & 0o077:
        yield Finding("warning", "data", f"Other users can read {path}. Move it to a disk with permissions.")
    yield from _check_documents(database)
    return database


def _check_documents(database: Database) -> Iterator[Finding]:
    store, documents = CollectionStore(database, shipped=False), Documents(database)
    for collection in store.of_all_profiles():
        subject = f"collection {collection.name}"
        for source in store.folders(collection):
            if not (is_available(source) or is_claimed(database.replicas, source)):
                text = f"{source.path} is missing. Mount it, or remove it from the collection in the page."
                yield Finding("warning", subject, text)
        if failed := [file for file in documents.statuses(collection) if file.error]:
            text = f"Unreadable files: {len(failed)}. The first is {failed[0].source}: {failed[0].error}"
            yield Finding("warning", subject, text)

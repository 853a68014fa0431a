"""Brings the store up to the current data format."""

import sqlite3
from pathlib import Path

from alembic import command
from alembic.config import Config
from filelock import FileLock
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DatabaseError

from agent_smith.errors import StoreError
from agent_smith.store import raw


def upgrade(connection: Connection) -> None:
    """Within the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")


def migrate(path: Path, target: int) -> None:
    """Copies the SQLite file first, then migrates in one transaction."""
    try:
        with FileLock(f"{path}.migrating", mode=0o600), raw.connect(path) as file:
            found = raw.format_of(file)
            if found >= target:  # another process got here first
                return
            file.execute("PRAGMA journal_mode = WAL")
            if found:
                raw.copy(file, path.with_suffix(f".format-{found}.db"))
            _upgrade_file(file, target)
    except (OSError, sqlite3.Error, DatabaseError) as error:
        cause = error.orig if isinstance(error, DatabaseError) else error
        raise StoreError(f"Cannot bring {path} to data format {target}: {cause}. It is as it was.") from error


def _upgrade_file(file: sqlite3.Connection, target: int) -> None:
    """Foreign keys are checked at the end: while they are on, rebuilding a table empties its children."""
    with create_engine("sqlite://", creator=lambda: file, poolclass=StaticPool).begin() as connection:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        upgrade(connection)
        if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise sqlite3.IntegrityError(f"a row of {orphan.table} would lose its row in {orphan.parent}")
        connection.exec_driver_sql(f"PRAGMA user_version = {target:d}")

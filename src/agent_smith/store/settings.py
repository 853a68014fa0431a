"""Small JSON values that users set from the page, by key."""

from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select

from agent_smith.store.database import SETTINGS, Database
from agent_smith.store.tables.settings import settings

RESTORED_AT = "restored_at"  # changes with each restore, which tells a running server to drop what it holds

_BY_KEYS = select(settings).where(settings.c.key.in_(bindparam("keys", expanding=True)))


def read_setting(connection: Connection, key: str, default: Any = None) -> Any:
    value = connection.scalar(select(settings.c.value).where(settings.c.key == key))
    return default if value is None else value


def current_setting(database: Database, key: str, default: Any = None) -> Any:
    return current_settings(database, key).get(key, default)


def current_settings(database: Database, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in database.fetch(_BY_KEYS, {"keys": keys}) if value is not None}


def save_setting(database: Database, key: str, value: Any) -> None:
    with database.write(SETTINGS, key) as connection:
        write_setting(connection, key, value)


def write_setting(connection: Connection, key: str, value: Any) -> None:
    connection.execute(delete(settings).where(settings.c.key == key))
    connection.execute(insert(settings).values(key=key, value=value))

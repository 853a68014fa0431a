"""Connections, and what their failures mean."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from typing import Any

import psycopg
from psycopg.adapt import Dumper
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import exc

from agent_smith.errors import DiskFullError, StoreError, StoreUnreachableError
from agent_smith.store.database import WAIT_SECONDS

FROZEN_SECONDS = 30  # of silence from a replica that holds what others wait for

# With the keepalives, either side notices within about ten seconds that the other's machine has gone.
_UNLESS_IN_THE_URL = {
    "application_name": "agent-smith",
    "connect_timeout": 5,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
_SESSION = (
    "SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;"
    f"SET tcp_user_timeout = '10s'; SET lock_timeout = '{WAIT_SECONDS}s'; SET jit = off;"
    "SET idle_session_timeout = 0"
)


class _TextWithoutNul(Dumper):
    """PostgreSQL's text cannot hold that character. Its JSON can, so messages keep it."""

    def dump(self, text: str) -> bytes:
        return text.replace("\0", "\ufffd").encode(errors="replace")


def connect(url: str, context: Any = None) -> psycopg.Connection[Any]:
    """No transaction begins by itself."""
    settings: dict[str, Any] = {**_UNLESS_IN_THE_URL, **_parsed(url), "client_encoding": "utf8"}
    connection = psycopg.connect(autocommit=True, context=context, **settings)
    connection.adapters.register_dumper(str, _TextWithoutNul)
    connection.execute(_SESSION)
    return connection


def described(url: str) -> str:
    parts = _parsed(url)
    place = ":".join(str(parts[key]) for key in ("host", "port") if key in parts)
    return f"the database {parts.get('dbname', '')} at {place or 'this machine'}".replace("  ", " ")


def _parsed(url: str) -> dict[str, Any]:
    """An error would quote the URL. A bare @ or / would make part of the password pass for the host."""
    with suppress(psycopg.ProgrammingError):
        parts = conninfo_to_dict(url)
        if not any("@" in str(parts.get(key)) for key in ("host", "port", "dbname")):
            return parts
    raise StoreError(
        "database_url cannot be read. Write it as postgresql://USER:PASSWORD@HOST:5432/NAME, "
        "with signs in the password percent-encoded: %40 for @, %2F for /, %25 for %."
    )


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except exc.IntegrityError:
        raise
    except exc.TimeoutError as error:
        raise StoreUnreachableError("every connection to it stayed busy") from error
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        state = getattr(cause, "sqlstate", None) or ""
        reason = str(cause).partition("\n")[0].rstrip(".")  # later lines may quote a row
        if state == psycopg.errors.DiskFull.sqlstate:
            raise DiskFullError from error
        # Class 08 is a failed connection, and 57P a server that stops or starts.
        if isinstance(cause, psycopg.OperationalError) and state[:3] in ("", "080", "08P", "57P"):
            raise StoreUnreachableError(reason) from error
        raise StoreError(f"Cannot use the database: {reason}.") from error


def lock_number(*name: str) -> int:
    """Advisory locks go by number."""
    return int.from_bytes(blake2b(ascii(name).encode(), digest_size=8).digest()) >> 1

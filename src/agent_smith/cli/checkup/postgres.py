"""Checks the PostgreSQL database, and the settings of its server that replicas rely on."""

import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

from psycopg.rows import namedtuple_row

from agent_smith.cli.checkup.finding import Finding
from agent_smith.store import Database, open_database
from agent_smith.store.database import FORMAT
from agent_smith.store.folder import FILE_NAME
from agent_smith.store.postgres.connecting import connect, described, explained
from agent_smith.store.postgres.database import POOL_SIZE, stored_format

_FOR_EACH_REPLICA = POOL_SIZE + 2  # connections: also one for claims, and one that listens
_FACTS = """
    SELECT split_part(current_setting('server_version'), ' ', 1) AS version,
        pg_database_size(current_database()) AS size,
        current_setting('transaction_read_only')::bool AS read_only,
        coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AS may_create,
        'off' IN (current_setting('fsync'), current_setting('synchronous_commit')) AS may_lose_writes,
        current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
            - (SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL) AS free_connections,
        date_part('epoch', clock_timestamp()) AS clock
"""


def check_postgres(folder: Path, url: str) -> Generator[Finding, None, Database | None]:
    found, name = stored_format(url), described(url)
    with explained(), connect(url) as listener, connect(url) as sender:
        facts: Any = listener.cursor(row_factory=namedtuple_row).execute(_FACTS).fetchall()[0]
        skew = abs(facts.clock - time.time())
        if facts.read_only:
            yield Finding(
                "fault", "database", f"You can only read {name}. Point database_url at the primary."
            )
            return None
        listener.execute("LISTEN agent_smith_doctor")
        sender.execute("NOTIFY agent_smith_doctor")
        if not list(listener.notifies(timeout=3, stop_after=1)):
            text = "Notifications do not arrive. Connect directly, or through a pooler in session mode."
            yield Finding("fault", "database", text)
            return None
    if found < FORMAT and not facts.may_create:
        yield Finding("fault", "database", f"Your user may not create tables in {name}. Make it the owner.")
        return None
    state = f"format {found}, {facts.size / 1e6:,.1f} MB" if found else "holds nothing yet"
    yield Finding(
        "ok", "database", f"{name.removeprefix('the database ')}: PostgreSQL {facts.version}, {state}"
    )
    if not found and (folder / FILE_NAME).exists():
        text = f"{folder / FILE_NAME} is not used. `backup` and `restore` move its data here."
        yield Finding("warning", "database", text)
    if facts.may_lose_writes:
        text = "A crash can lose what was acknowledged. Turn fsync and synchronous_commit on."
        yield Finding("warning", "database", text)
    if facts.free_connections < _FOR_EACH_REPLICA:
        text = (
            f"A replica needs up to {_FOR_EACH_REPLICA} connections, and {facts.free_connections} are free."
        )
        yield Finding("warning", "database", f"{text} Raise max_connections.")
    if skew > 5:
        yield Finding(
            "warning", "database", f"Its clock and this machine's are {skew:.0f} s apart. Set them."
        )
    return open_database(folder, url) if found == FORMAT else None

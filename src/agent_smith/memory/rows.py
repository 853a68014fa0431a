"""The SQL for memories. Every statement names the profile, so none can reach into another."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, select, update

from agent_smith.errors import NotFoundError
from agent_smith.memory.records import Memory
from agent_smith.store.tables.memory import memories, memory_revisions

_FIELDS = [memories.c[field.name.replace("profile_id", "profile")] for field in fields(Memory)]
REVISION = select(memory_revisions.c.revision).filter_by(profile=bindparam("profile"))


def revision(connection: Connection, profile: str) -> int:
    return connection.scalar(REVISION, {"profile": profile}) or 0


def every(connection: Connection, profile: str) -> list[Memory]:
    """Oldest first, replaced ones included."""
    query = select(*_FIELDS).filter_by(profile=profile).order_by(memories.c.created_at, memories.c.position)
    return [_memory(row) for row in connection.execute(query)]


def get(connection: Connection, profile: str, memory_id: str) -> Memory:
    # Ids are ASCII, and SQLite cannot be given the half characters that a terminal may pass.
    query = select(*_FIELDS).where(_one(profile, memory_id))
    row = connection.execute(query).first() if memory_id.isascii() else None
    if row is None:
        raise NotFoundError(f"The profile {profile!r} has no memory with the id {memory_id!r}.", param="id")
    return _memory(row)


def counts(connection: Connection) -> dict[str, int]:
    query = select(memories.c.profile, func.count()).filter_by(replaced_by=None).group_by(memories.c.profile)
    return dict(connection.execute(query).all())


def count(connection: Connection, profile: str) -> int:
    return connection.scalar(select(func.count()).where(memories.c.profile == profile)) or 0


def ids(connection: Connection, profile: str) -> Sequence[str]:
    return connection.scalars(select(memories.c.id).filter_by(profile=profile)).all()


def changed_since(
    connection: Connection, profile: str, since: int, embedder_id: str | None
) -> list[tuple[Memory, bytes | None]]:
    """Each with its vector, if that embedder made it."""
    query = select(*_FIELDS, memories.c.embedder_id, memories.c.vector).filter_by(profile=profile)
    return [
        (_memory(row), row.vector if row.embedder_id == embedder_id else None)
        for row in connection.execute(query.where(memories.c.revision > since).order_by(memories.c.position))
    ]


def add(connection: Connection, memory: Memory) -> None:
    connection.execute(insert(memories), _values(memory) | _advance(connection, memory.profile_id))


def rewrite(connection: Connection, memory: Memory, *, keep_vector: bool) -> None:
    values = _values(memory) | _advance(connection, memory.profile_id)
    if not keep_vector:
        values |= {"vector": None, "embedder_id": None}
    connection.execute(update(memories).where(_one(memory.profile_id, memory.id)).values(values))


def remove(connection: Connection, profile: str, memory_id: str) -> None:
    connection.execute(delete(memories).where(_one(profile, memory_id)))
    _advance(connection, profile)


def set_vectors(
    connection: Connection, profile: str, embedder_id: str, vectors: Sequence[tuple[Memory, bytes]]
) -> None:
    """A memory that was reworded while it was being embedded is left without one."""
    unchanged = (memories.c.text == bindparam("words")) & memories.c.question.is_not_distinct_from(
        bindparam("asked")
    )
    statement = update(memories).where(_one(profile, bindparam("which")), unchanged)
    connection.execute(
        statement.values(embedder_id=embedder_id, **_advance(connection, profile)),
        [{"which": m.id, "words": m.text, "asked": m.question, "vector": vector} for m, vector in vectors],
    )


def _one(profile: str, memory_id: object) -> ColumnElement[bool]:
    return (memories.c.profile == profile) & (memories.c.id == memory_id)


def _advance(connection: Connection, profile: str) -> dict[str, int]:
    raised = {"revision": revision(connection, profile) + 1}
    if not connection.execute(update(memory_revisions).filter_by(profile=profile).values(raised)).rowcount:
        connection.execute(insert(memory_revisions).values(profile=profile, **raised))
    return raised


def _values(memory: Memory) -> dict[str, Any]:
    values = asdict(memory)
    values["profile"] = values.pop("profile_id")
    return values | {"created_at": memory.created_at.timestamp(), "updated_at": memory.updated_at.timestamp()}


def _memory(row: Row[*tuple[Any, ...]]) -> Memory:
    values = (
        datetime.fromtimestamp(value, UTC) if column.name.endswith("_at") else value
        for column, value in zip(_FIELDS, row, strict=False)
    )
    return Memory(*values)  # type: ignore[arg-type]

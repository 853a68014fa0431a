"""The events of answers under way, through which any replica follows them. The table is unlogged."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Row, text

from agent_smith.store.database import Database
from agent_smith.store.postgres.replicas import announcement

NEWS = "answer events"  # a topic

_APPEND = text("""
    WITH stored AS (
        INSERT INTO answer_events SELECT * FROM unnest(
            CAST(:conversation AS text[]), CAST(:began_at AS float8[]), CAST(:reaches AS int[]),
            CAST(:by_operator AS bool[]), CAST(:events AS bytea[]))
        ON CONFLICT (conversation, began_at, reaches) DO UPDATE SET events = excluded.events)
    SELECT pg_notify(:channel, :announcement)
""")
_AFTER = text("""
    SELECT place - 1 AS place, a.began_at, reaches, by_operator, events
    FROM unnest(CAST(:conversation AS text[]), CAST(:began_at AS float8[]), CAST(:seen AS int[]))
        WITH ORDINALITY AS wanted (conversation, began_at, seen, place)
    JOIN answer_events a ON a.conversation = wanted.conversation
        AND (a.began_at, reaches) > (wanted.began_at, seen)
    ORDER BY a.began_at, reaches
""")
_ERASE = text("""
    DELETE FROM answer_events WHERE (conversation, began_at) IN
        (SELECT * FROM unnest(CAST(:conversation AS text[]), CAST(:began_at AS float8[]))) RETURNING 1
""")
_QUIET = text("""
    SELECT conversation, began_at, is_latest FROM (
        SELECT conversation, began_at, max(written_at) AS written_at,
            began_at = max(began_at) OVER (PARTITION BY conversation) AS is_latest
        FROM answer_events GROUP BY 1, 2) AS answers
    WHERE written_at < now() - make_interval(secs => :seconds)
""")


class EventBatch(NamedTuple):
    conversation: str
    began_at: float  # tells one of its answers from the next
    reaches: int  # how many events the answer has with these
    by_operator: bool
    events: bytes


class AnswerEventRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, batches: Sequence[EventBatch]) -> None:
        self._database.fetch(_APPEND, _columns(EventBatch._fields, batches) | announcement("", NEWS))

    def after(self, wanted: Sequence[tuple[str, float, int]]) -> Sequence[Row[Any]]:
        """What follows each conversation, answer and count of events. `place` is its place in `wanted`."""
        return self._database.fetch(_AFTER, _columns(("conversation", "began_at", "seen"), wanted))

    def quiet_for(self, seconds: float) -> list[tuple[str, float, bool]]:
        """The answers with no news, each with whether it is its conversation's latest."""
        return [tuple(row) for row in self._database.fetch(_QUIET, {"seconds": seconds})]

    def erase(self, answers: Collection[tuple[str, float]]) -> None:
        if answers:
            self._database.fetch(_ERASE, _columns(("conversation", "began_at"), answers))


def _columns(names: Sequence[str], rows: Collection[tuple[Any, ...]]) -> dict[str, Any]:
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))

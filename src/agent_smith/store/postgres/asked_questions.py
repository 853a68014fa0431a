"""What became of API clients' questions, by digest."""

from collections.abc import Collection

from sqlalchemy import text

from agent_smith.store.database import Database

_NOTE = text("""
    INSERT INTO asked_questions VALUES (:digest, :sent, :own, now()) ON CONFLICT (digest)
    DO UPDATE SET sent = excluded.sent, own_material = excluded.own_material, asked_at = now() RETURNING 1
""")
_FIND = text("SELECT digest, sent, own_material FROM asked_questions WHERE digest = ANY(:digests)")
_EXPIRE = text("DELETE FROM asked_questions WHERE asked_at < now() - interval '90 days' RETURNING 1")


class AskedQuestionRows:
    digest_size = 12

    def __init__(self, database: Database) -> None:
        self._database = database

    def has_gaps(self) -> bool:
        """A replica may die, or lose the database, before it has noted a question."""
        return True

    def note(self, digest: bytes, sent: bool, own: bool) -> None:
        self._database.fetch(_NOTE, {"digest": digest, "sent": sent, "own": own})

    def find(self, digests: Collection[bytes]) -> dict[bytes, tuple[bool, bool]]:
        rows = self._database.fetch(_FIND, {"digests": [*digests]})
        return {digest: (sent, own) for digest, sent, own in rows}


def expire(database: Database) -> None:
    database.fetch(_EXPIRE)

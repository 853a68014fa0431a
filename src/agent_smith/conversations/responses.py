"""What `/v1/responses` keeps, so that a later request can go on from it. A profile sees only its own."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, delete, insert, literal, select

from agent_smith.conversations.rows import dump, load
from agent_smith.errors import NotFoundError
from agent_smith.messages import Message
from agent_smith.store import Database
from agent_smith.store.tables.responses import responses

_SCOPE = "responses"


@dataclass(frozen=True, slots=True)
class ResponseChain:
    messages: tuple[Message, ...] = ()
    whole: bool = True  # false when its start has expired or was deleted


class KeptResponses:
    def __init__(self, database: Database, days: float) -> None:
        self._database = database
        self.days = days

    def keep(self, profile: str, body: dict[str, Any], messages: Sequence[Message]) -> None:
        """`messages` are what this response added to the conversation: its input and its output."""
        row = {
            "id": body["id"],
            "profile": profile,
            "previous_id": body["previous_response_id"],
            "created_at": time.time(),
            "messages": [dump(message) for message in messages],
            "body": body,
        }
        with self._database.write(_SCOPE, body["id"]) as connection:
            connection.execute(insert(responses), row)

    def body(self, profile: str, response_id: str) -> dict[str, Any]:
        with self._database.read() as connection:
            body = connection.scalar(
                select(responses.c.body).where(self._current(profile), responses.c.id == response_id)
            )
        if body is None:
            raise self._not_found()
        return dict(body)

    def chain(self, profile: str, response_id: str) -> ResponseChain:
        """The conversation up to and including a response."""
        wanted = {"id": response_id, "profile": profile, "oldest": self._oldest()}
        rows = self._database.fetch(_chain_query(), wanted)
        if not rows:
            raise self._not_found(code="previous_response_not_found", param="previous_response_id")
        messages = load(list[Message], [message for row in rows for message in row.messages])
        if rows[0].previous_id is None:
            return ResponseChain(tuple(messages))
        asked = next((at for at, message in enumerate(messages) if message.role == "user"), len(messages))
        return ResponseChain(tuple(messages[asked:]), whole=False)

    def delete(self, profile: str, response_id: str) -> None:
        if not self._erase(self._current(profile) & (responses.c.id == response_id)):
            raise self._not_found()

    def delete_all(self, profile: str) -> int:
        return self._erase(responses.c.profile == profile)

    def purge(self) -> None:
        self._erase(responses.c.created_at <= self._oldest())

    def _erase(self, which: ColumnElement[bool]) -> int:
        with self._database.write(_SCOPE, "erasing") as connection:
            erased = connection.execute(delete(responses).where(which)).rowcount
        if erased:
            self._database.checkpoint()
        return erased

    def _current(self, profile: str) -> ColumnElement[bool]:
        return (responses.c.profile == profile) & (responses.c.created_at > self._oldest())

    def _oldest(self) -> float:
        return time.time() - self.days * 86_400

    def _not_found(self, code: str | None = None, param: str | None = None) -> NotFoundError:
        return NotFoundError(
            f"This profile has no response with that id. Responses are kept for {self.days:g} days "
            "(server.keep_responses_days), and not at all with `store: false`.",
            code=code,
            param=param,
        )


@cache  # building it takes longer than running it
def _chain_query() -> Select[*tuple[Any, ...]]:
    current = (responses.c.profile == bindparam("profile")) & (responses.c.created_at > bindparam("oldest"))
    columns = (responses.c.previous_id, responses.c.messages)
    last = select(*columns, literal(0).label("back")).where(current, responses.c.id == bindparam("id"))
    found = last.cte(recursive=True)
    found = found.union_all(
        select(*columns, found.c.back + 1).where(current, responses.c.id == found.c.previous_id)
    )
    return select(found).order_by(found.c.back.desc())

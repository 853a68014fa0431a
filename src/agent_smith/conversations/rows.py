"""Records to table rows and back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam, delete, insert, select, update

from agent_smith.conversations import search
from agent_smith.conversations.records import Conversation, ConversationSummary, SavedMessage, no_such_message
from agent_smith.errors import NotFoundError
from agent_smith.store.tables.conversations import conversations, messages
from agent_smith.store.text_search import TITLE, text_search

TEMPORARY = "temporary-"  # begins the id of a chat that is kept in memory only

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]

_NUMBER = select(conversations.c.number).filter_by(profile=bindparam("owner"), id=bindparam("chat"))
_REWRITE_PARTS = (
    update(messages)
    .filter_by(conversation=_NUMBER.scalar_subquery(), id=bindparam("message"), created_at=bindparam("began"))
    .returning(messages.c.conversation)
)

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def dump(record: object) -> Any:
    return _adapter(type(record)).dump_python(record, mode="json")


def load(kind: type[T], value: object) -> T:
    record: T = _adapter(kind).validate_python(value)
    return record


def summary_of(row: AnyRow) -> ConversationSummary:
    return ConversationSummary(row.id, row.title, row.pinned, row.created_at, row.updated_at)


def listed(profile: str) -> Select[*tuple[Any, ...]]:
    return (
        select(conversations).filter_by(profile=profile, deleted_at=None).where(conversations.c.leaf_id > 0)
    )


def find(connection: Connection, profile: str, conversation_id: str) -> AnyRow:
    query = select(conversations).filter_by(profile=profile, id=conversation_id, deleted_at=None)
    row = connection.execute(query).first()
    if row is None and conversation_id.startswith(TEMPORARY):
        raise NotFoundError("This temporary chat has ended, or it is in the memory of another server.")
    if row is None:
        raise NotFoundError(f"The profile `{profile}` has no conversation `{conversation_id}`.")
    return row


def read_whole(connection: Connection, row: AnyRow) -> Conversation:
    conversation = load(Conversation, {**row._asdict(), "temporary": row.id.startswith(TEMPORARY)})
    return replace(conversation, messages=_read_messages(connection, row.number))


def add_conversation(connection: Connection, profile: str, conversation: Conversation) -> int:
    values = {
        key: value
        for key, value in dump(replace(conversation, messages=())).items()
        if key in conversations.c
    }
    adding = insert(conversations).returning(conversations.c.number)
    number: int = connection.execute(adding, {**values, "profile": profile}).scalar_one()
    search.index(connection, number, [(TITLE, conversation.title)])
    return number


def change(connection: Connection, row: AnyRow, **values: object) -> ConversationSummary:
    if values:
        connection.execute(update(conversations).filter_by(number=row.number), values)
    changed = load(ConversationSummary, {**row._asdict(), **values})
    if "title" in values:
        search.index(connection, row.number, [(TITLE, changed.title)])
    return changed


def erase(connection: Connection, which: ColumnElement[bool]) -> bool:
    numbers = connection.scalars(select(conversations.c.number).where(which)).all()
    if numbers:
        connection.execute(delete(conversations).where(which))
        text_search(connection).erase(numbers)
    return bool(numbers)


def _read_messages(connection: Connection, conversation: int) -> tuple[SavedMessage, ...]:
    rows = select(messages).where(messages.c.conversation == conversation).order_by(messages.c.id)
    return tuple(load(SavedMessage, row._asdict()) for row in connection.execute(rows))


def read_message(connection: Connection, conversation: int, message_id: int) -> SavedMessage:
    row = connection.execute(select(messages).filter_by(conversation=conversation, id=message_id)).first()
    if row is None:
        raise no_such_message(message_id)
    return load(SavedMessage, row._asdict())


def add_messages(connection: Connection, conversation: int, new: Sequence[SavedMessage]) -> None:
    connection.execute(insert(messages), [{"conversation": conversation, **_row(message)} for message in new])
    search.index(connection, conversation, [(message.id, search.searchable(message)) for message in new])


def rewrite_message(connection: Connection, conversation: int, message: SavedMessage) -> None:
    connection.execute(update(messages).filter_by(conversation=conversation, id=message.id), _row(message))
    search.index(connection, conversation, [(message.id, search.searchable(message))])


def rewrite_parts(connection: Connection, profile: str, conversation_id: str, message: SavedMessage) -> bool:
    """False if the message is no longer there."""
    which = {"owner": profile, "chat": conversation_id, "message": message.id, "began": message.created_at}
    number = connection.scalar(
        _REWRITE_PARTS, {**which, "parts": dump(replace(message, answer=None))["parts"]}
    )
    if number is not None:
        search.index(connection, number, [(message.id, search.searchable(message))])
    return number is not None


def _row(message: SavedMessage) -> dict[str, Any]:
    # Until its last save an answer is stored as what it would be if the process were killed now.
    return {**dump(message), "status": "interrupted" if message.status == "streaming" else message.status}

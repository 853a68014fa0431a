"""The full-text index of conversations: what both databases' versions share, and SQLite's.

A row's id is its conversation's number followed by the message's id (0 for the title), so matches
group by conversation without a join.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    column,
    delete,
    func,
    insert,
    select,
    table,
)

from agent_smith.store.tables.conversations import MAX_MESSAGES, conversations

TITLE = 0
OPEN, CLOSE = "\x02", "\x03"  # around each match in a snippet
SNIPPET_WORDS = 20
MESSAGE_BITS = MAX_MESSAGES.bit_length()

search_rows = table(
    "conversation_search",
    column("rowid", BigInteger),
    column("text"),
    column("words"),  # PostgreSQL's
    column("rank"),  # SQLite's, like the next
    column("conversation_search"),
)
_row = search_rows.c


class SearchPhrase(NamedTuple):
    """Words that must follow each other. Case, punctuation and the accents of Latin letters do not count."""

    text: str
    unfinished: bool


def row_id(conversation: int, message: int) -> int:
    return (conversation << MESSAGE_BITS) + message


def text_search(connection: Connection) -> "TextSearch":
    if connection.dialect.name == "sqlite":
        return TextSearch(connection)
    from agent_smith.store.postgres.text_search import ScanningSearch

    return ScanningSearch(connection)


class TextSearch:
    """On FTS5."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def put(self, texts: Iterable[tuple[int, str]]) -> None:
        """Adds or replaces them, by row id."""
        rows = [{"rowid": key, "text": text} for key, text in texts]
        self._connection.execute(insert(search_rows).prefix_with("OR REPLACE"), rows)

    def erase(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            its_rows = _row.rowid.between(row_id(number, 0), row_id(number, MAX_MESSAGES))
            self._connection.execute(delete(search_rows).where(its_rows))
        self._drop_deleted_words()

    def has_text_with(self, phrases: Sequence[SearchPhrase], *, title: bool = False) -> ColumnElement[bool]:
        """A condition on `conversations`: one of its texts, or its title, holds all of the phrases."""
        texts = select(_row.rowid.bitwise_rshift(MESSAGE_BITS)).where(_matches(phrases, "AND"))
        return conversations.c.number.in_(
            texts.where(_row.rowid.bitwise_and(MAX_MESSAGES) == TITLE) if title else texts
        )

    def best_first(self, phrases: Sequence[SearchPhrase], numbers: Select[Any]) -> list[tuple[int, int]]:
        """The conversation and message of each text that holds any of the phrases, in these conversations."""
        among = _row.rowid.bitwise_rshift(MESSAGE_BITS).in_(numbers)
        query = select(_row.rowid).where(_matches(phrases, "OR"), among).order_by(_row.rank)
        return [divmod(key, MAX_MESSAGES + 1) for key in self._connection.scalars(query)]

    def snippets(self, phrases: Sequence[SearchPhrase], row_ids: Collection[int]) -> dict[int, str]:
        snippet = func.snippet(_row.conversation_search, 0, OPEN, CLOSE, "…", SNIPPET_WORDS)
        # `+ 0` keeps SQLite from running the match once for each row.
        query = select(_row.rowid, snippet).where(_matches(phrases, "OR"), (_row.rowid + 0).in_(row_ids))
        return dict(self._connection.execute(query).all())

    def _drop_deleted_words(self) -> None:
        """FTS5 keeps them until it merges the segments that hold them."""
        self._connection.execute(insert(search_rows).values(conversation_search="optimize"))


def _matches(phrases: Sequence[SearchPhrase], joint: str) -> ColumnElement[bool]:
    quoted = ('"' + text.replace('"', '""') + '"' + "*" * unfinished for text, unfinished in phrases)
    return _row.text.match(f" {joint} ".join(quoted))

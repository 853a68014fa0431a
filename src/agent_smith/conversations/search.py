"""The full-text index of titles and messages.

A row's id is its conversation's number followed by the message's id (0 for the title), so matches
group by conversation without a join.
"""

import re
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, Integer, Select, column, delete, func, insert, select, table

from agent_smith.conversations.records import MAX_MESSAGES, Fragment, SavedMessage
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Attachment, Text
from agent_smith.text.scripts import UNSPACED

TITLE = 0
MAX_WORDS = 32
_MESSAGE_BITS = MAX_MESSAGES.bit_length()

_index = table(
    "conversation_search",
    column("rowid", Integer),
    column("text"),
    column("rank"),
    column("conversation_search"),
)
_conversation = _index.c.rowid.bitwise_rshift(_MESSAGE_BITS)
_message = _index.c.rowid.bitwise_and(MAX_MESSAGES)

# Each character of these scripts is indexed alone, and a query finds any run of them as a phrase.
_UNSPACED = re.compile(f"[{UNSPACED}・]+")
_GAP, _OPEN, _CLOSE = "\x01", "\x02", "\x03"
# The index drops punctuation. The signs that tell C++ and C# from C are indexed as a word of their own,
# spelt in private-use characters.
_SIGNS = re.compile(r"(?<=\w)[+#]+")
_AS_LETTERS, _AS_SIGNS = str.maketrans("+#", "\uf8f0\uf8f1"), str.maketrans("\uf8f0\uf8f1", "+#", _GAP)
_RESERVED = re.compile("[\x00-\x03\ufe0f\uf8f0\uf8f1]")


def searchable(message: SavedMessage) -> str:
    return "\n".join(
        f"{part.name}\n{part.text}" if isinstance(part, Attachment) else part.text
        for part in message.parts
        if isinstance(part, Text | Attachment)
    )


def index(connection: Connection, conversation: int, texts: Iterable[tuple[int, str]]) -> None:
    """Adds or replaces texts, by message id."""
    rows = [{"rowid": _row(conversation, message), "text": _spaced(text)} for message, text in texts]
    connection.execute(insert(_index).prefix_with("OR REPLACE"), rows)


def erase(connection: Connection, conversations: Iterable[int]) -> None:
    for number in conversations:
        connection.execute(
            delete(_index).where(_index.c.rowid.between(_row(number, 0), _row(number + 1, -1)))
        )
    # FTS5 keeps the words of deleted rows until it merges the segments that hold them.
    connection.execute(insert(_index).values(conversation_search="optimize"))


def with_any(starts: Sequence[str]) -> Select[int]:
    """The conversation of each text that has a word with one of these starts, best first."""
    phrases = ['"' + _spaced(start).replace('"', '""') + '"*' for start in starts[:MAX_WORDS]]
    return select(_conversation).where(_matches(" OR ".join(phrases))).order_by(_index.c.rank)


class Query:
    """Words as the user typed them. All must occur in a conversation; the last may be unfinished."""

    def __init__(self, text: str) -> None:
        words = [word for word in _spaced(text).split() if any(map(str.isalnum, word))]
        if len(words) > MAX_WORDS:
            raise InvalidRequestError(f"Search for at most {MAX_WORDS} words.", param="q")
        self.phrases = ['"' + word.replace('"', '""') + '"' for word in words]
        if words and len(words[-1]) > 1 and words[-1][-1].isalnum():
            self.phrases[-1] += "*"

    def conversations_by_word(self) -> list[Select[int]]:
        return [select(_conversation).where(_matches(phrase)) for phrase in self.phrases]

    def conversations_with_all_in_title(self) -> Select[int]:
        return self.conversations_with_all_in_one_text().where(_message == TITLE)

    def conversations_with_all_in_one_text(self) -> Select[int]:
        return select(_conversation).where(_matches(" AND ".join(self.phrases)))

    def snippets(
        self, connection: Connection, conversations: Sequence[int]
    ) -> dict[int, tuple[int, tuple[Fragment, ...]]]:
        """For each conversation, the id of the message that matches best and the words around the match."""
        any_word = _matches(" OR ".join(self.phrases))
        worst_first = (
            select(_conversation, _index.c.rowid)
            .where(any_word, _conversation.in_(conversations))
            .order_by(_message != TITLE, _index.c.rank.desc())
        )
        best = dict(connection.execute(worst_first).all())
        snippet = func.snippet(_index.c.conversation_search, 0, _OPEN, _CLOSE, "…", 20)
        # `+ 0` keeps SQLite from running the match once for each row.
        rows = select(_conversation, _message, snippet).where(
            any_word, (_index.c.rowid + 0).in_(best.values())
        )
        return {number: (message, _fragments(text)) for number, message, text in connection.execute(rows)}


def _row(conversation: int, message: int) -> int:
    return (conversation << _MESSAGE_BITS) + message


def _matches(expression: str) -> ColumnElement[bool]:
    return _index.c.text.match(expression)


def _spaced(text: str) -> str:
    text = _UNSPACED.sub(lambda run: _GAP + _GAP.join(run[0]) + _GAP, _RESERVED.sub(" ", text))
    return _SIGNS.sub(lambda signs: _GAP + signs[0].translate(_AS_LETTERS) + _GAP, text)


def _fragments(snippet: str) -> tuple[Fragment, ...]:
    pieces = re.split(f"[{_OPEN}{_CLOSE}]", " ".join(snippet.translate(_AS_SIGNS).split()))
    return tuple(Fragment(text, match=place % 2 == 1) for place, text in enumerate(pieces) if text)

"""Finds conversations by the words in their titles and messages."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Select, select

from agent_smith.conversations.records import Fragment, SavedMessage
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Attachment, Text
from agent_smith.store.tables.conversations import conversations
from agent_smith.store.text_search import CLOSE, OPEN, TITLE, SearchPhrase, row_id, text_search
from agent_smith.text.scripts import UNSPACED

MAX_WORDS = 32

# Each character of these scripts is indexed alone, and a query finds any run of them as a phrase.
_UNSPACED = re.compile(f"[{UNSPACED}・]+")
_GAP = "\x01"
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
    text_search(connection).put((row_id(conversation, message), _spaced(text)) for message, text in texts)


def with_any(connection: Connection, starts: Sequence[str], among: Select[Any]) -> list[int]:
    """The numbers of those conversations that have a word with one of these starts, best first."""
    phrases = [SearchPhrase(_spaced(start), unfinished=True) for start in starts[:MAX_WORDS]]
    return list(dict(text_search(connection).best_first(phrases, among)))


class Query:
    """Words as the user typed them. All must occur in a conversation; the last may be unfinished."""

    def __init__(self, text: str) -> None:
        words = [word for word in _spaced(text).split() if any(map(str.isalnum, word))]
        if len(words) > MAX_WORDS:
            raise InvalidRequestError(f"Search for at most {MAX_WORDS} words.", param="q")
        self.phrases = [
            SearchPhrase(word, place == len(words) and len(word) > 1 and word[-1].isalnum())
            for place, word in enumerate(words, 1)
        ]

    def narrowing(self, connection: Connection, listed: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
        """Matches in the title first, then those within one message, then the rest."""
        has_text_with = text_search(connection).has_text_with
        return listed.where(*(has_text_with([phrase]) for phrase in self.phrases)).order_by(
            ~has_text_with(self.phrases, title=True), ~has_text_with(self.phrases)
        )

    def snippets(
        self, connection: Connection, numbers: Sequence[int]
    ) -> dict[int, tuple[int, tuple[Fragment, ...]]]:
        """For each conversation, the id of the message that matches best and the words around the match."""
        search = text_search(connection)
        among = select(conversations.c.number).where(conversations.c.number.in_(numbers))
        titles_last = sorted(search.best_first(self.phrases, among), key=lambda text: text[1] == TITLE)
        best = dict(reversed(titles_last))
        snippets = search.snippets(self.phrases, [row_id(*text) for text in best.items()])
        return {
            number: (message, _fragments(snippets[row_id(number, message)]))
            for number, message in best.items()
        }


def _spaced(text: str) -> str:
    text = _UNSPACED.sub(lambda run: _GAP + _GAP.join(run[0]) + _GAP, _RESERVED.sub(" ", text))
    return _SIGNS.sub(lambda signs: _GAP + signs[0].translate(_AS_LETTERS) + _GAP, text)


def _fragments(snippet: str) -> tuple[Fragment, ...]:
    pieces = re.split(f"[{OPEN}{CLOSE}]", " ".join(snippet.translate(_AS_SIGNS).split()))
    return tuple(Fragment(text, match=place % 2 == 1) for place, text in enumerate(pieces) if text)

"""Conversation search on PostgreSQL. It reads the one profile's texts, kept as SQLite would split them.

PostgreSQL's own full-text search would find other things: it drops all positions past the 16,383rd word,
and parses addresses and paths as single words. Its index would also hold every profile's words together.
"""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Select, cast, func, or_, select
from sqlalchemy.dialects.postgresql import insert

from agent_smith.store.tables.conversations import MAX_MESSAGES, conversations
from agent_smith.store.text_search import (
    CLOSE,
    OPEN,
    SNIPPET_WORDS,
    SearchPhrase,
    TextSearch,
    search_rows,
)

_row = search_rows.c
_first_row = cast(conversations.c.number, BigInteger) * (MAX_MESSAGES + 1)
_of_conversation = _row.rowid.between(_first_row, _first_row + MAX_MESSAGES)
_ACCENT = "\0"  # stands for a combining accent, which is part of its word but does not count


class _Folding(dict[int, str]):
    """A table for `str.translate` that keeps every offset."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category, base = unicodedata.category(character), unicodedata.normalize("NFD", character)[0]
        if 0x300 <= code < 0x370:
            self[code] = _ACCENT
        elif category[0] in "LNM" or category == "Co":
            plain = base if base.isascii() else character
            self[code] = next(one for one in (plain.casefold(), plain.lower(), plain) if len(one) == 1)
        else:
            self[code] = " "
        return self[code]


_FOLDING = _Folding()


class ScanningSearch(TextSearch):
    def put(self, texts: Iterable[tuple[int, str]]) -> None:
        new = insert(search_rows)
        changed = {"text": new.excluded.text, "words": new.excluded.words}
        rows = [{"rowid": key, "text": text, "words": f" {_words(text)} "} for key, text in texts]
        self._connection.execute(new.on_conflict_do_update(index_elements=["rowid"], set_=changed), rows)

    def has_text_with(self, phrases: Sequence[SearchPhrase], *, title: bool = False) -> ColumnElement[bool]:
        which = _row.rowid == _first_row if title else _of_conversation
        # As a value, and not EXISTS, which the planner may turn into a scan of every profile's texts.
        first = select(_row.rowid).where(which, *map(_holds, phrases)).limit(1).correlate(conversations)
        return first.scalar_subquery().is_not(None)

    def best_first(self, phrases: Sequence[SearchPhrase], numbers: Select[Any]) -> list[tuple[int, int]]:
        """Rare phrases count most, and then a short text."""
        held = list(map(_holds, phrases))
        texts = select(_row.rowid, func.octet_length(_row.words), *held).where(_of_conversation, or_(*held))
        found = texts.correlate(conversations).offset(0).lateral()  # OFFSET keeps the scan within each
        rows = self._connection.execute(numbers.with_only_columns(*found.c).select_from(conversations)).all()
        rarity = [
            math.log(1 + len(rows) / (sum(row[2 + n] for row in rows) or 1)) for n in range(len(phrases))
        ]
        ranked = sorted(rows, key=lambda row: (-math.fsum(map(float.__mul__, rarity, row[2:])), row[1]))
        return [divmod(row[0], MAX_MESSAGES + 1) for row in ranked]

    def snippets(self, phrases: Sequence[SearchPhrase], row_ids: Collection[int]) -> dict[int, str]:
        rows = self._connection.execute(select(_row.rowid, _row.text).where(_row.rowid.in_(row_ids)))
        return {key: _snippet(text, phrases) for key, text in rows}

    def _drop_deleted_words(self) -> None:
        pass


def _words(text: str) -> str:
    return " ".join(text.translate(_FOLDING).replace(_ACCENT, "").split())


def _holds(phrase: SearchPhrase) -> ColumnElement[bool]:
    words = _words(phrase.text) or "\n"  # which no text holds
    return func.strpos(_row.words, f" {words}" if phrase.unfinished else f" {words} ") > 0


def _snippet(text: str, phrases: Sequence[SearchPhrase]) -> str:
    """The stretch with most matches."""
    folded = text.translate(_FOLDING)
    matches = [found.span() for found in re.finditer("|".join(map(_pattern, phrases)), folded)]
    starts = [word.start() for word in re.finditer("[^ ]+", folded)]
    places = [bisect_left(starts, start) for start, _ in matches]
    reach = SNIPPET_WORDS - 3
    best = max(places, key=lambda at: bisect_left(places, at + reach) - bisect_left(places, at), default=0)
    first = max(0, min(best - 3, len(starts) - SNIPPET_WORDS))
    start = starts[first] if first else 0
    end = starts[first + SNIPPET_WORDS] if first + SNIPPET_WORDS < len(starts) else len(text)
    shown, at = "…" * bool(start), start
    for begins, ends in matches:
        if start <= begins < end:
            shown, at = f"{shown}{text[at:begins]}{OPEN}{text[begins:ends]}{CLOSE}", ends
    return shown + text[at:end].rstrip() + "…" * (end < len(text))


def _pattern(phrase: SearchPhrase) -> str:
    letters = (" +" if one == " " else f"{re.escape(one)}{_ACCENT}*" for one in _words(phrase.text) or "\n")
    return f"(?<![^ ]){''.join(letters)}" + ("[^ ]*" if phrase.unfinished else "(?![^ ])")

"""Indexes quoted mail once: a reply's passages leave out what the collection has in the mail it answers."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection, func, select, update

from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import NOT_CUT, in_batches, write_passages
from agent_smith.store.database import LIBRARY, Database
from agent_smith.store.tables.knowledge import documents, mails

# Lines that are all quoted, or all not.
_PARAGRAPH = re.compile(r"(?:^\\?>[> ]*[^>\s].*\n?)+|(?:^(?!\\?>)[ \t]*\S.*\n?)+", re.MULTILINE)
_WORD = re.compile(r"\w+")
_TELLING = 30  # characters; anything shorter may be the same by chance
_OWN_PARAGRAPHS = 2  # the subject, and the sender and date

_earlier, _earlier_mail = documents.alias(), mails.alias()
_QUOTED = (
    select(_earlier.c.digest)
    .join_from(_earlier_mail, _earlier)
    .where(_earlier_mail.c.message_id == mails.c.replies_to)
    .where(_earlier.c.collection_id.concat("") == documents.c.collection_id)  # so that the id's index is used
    .order_by(_earlier.c.id)
    .limit(1)
)
_QUOTED_DIGEST = func.coalesce(_QUOTED.scalar_subquery(), "")


def cut_replies(database: Database, collection: CollectionRow, *, only_new: bool = False) -> int:
    """Those that were just read, and those whose earlier mail has come or gone since. Returns how many."""
    due = mails.c.quoted_digest == NOT_CUT if only_new else mails.c.quoted_digest != _QUOTED_DIGEST
    query = select(mails.c.document_id).join_from(mails, documents).where(mails.c.replies_to != "", due)
    with database.read() as connection:
        ids = connection.scalars(query.where(documents.c.collection_id == collection.id)).all()
    for batch in in_batches(ids, 100):
        with database.write(LIBRARY) as connection:
            _cut(connection, collection, batch)
    return len(ids)


def _cut(connection: Connection, collection: CollectionRow, ids: Sequence[int]) -> None:
    quoted = _QUOTED.with_only_columns(_earlier.c.text).scalar_subquery()
    query = select(documents.c.id, documents.c.text, quoted, _QUOTED_DIGEST).join_from(mails, documents)
    passages = {}
    for key, text, earlier, digest in connection.execute(query.where(mails.c.document_id.in_(ids))).all():
        passages[key] = split(without_repeats(text, earlier or ""))
        connection.execute(update(mails).filter_by(document_id=key).values(quoted_digest=digest))
    write_passages(connection, collection, passages)


def without_repeats(reply: str, earlier: str) -> str:
    """Goes by the words, not by quotation marks, so answers written between or into the quoted lines stay.

    Every other character keeps its offset.
    """
    known = _words(earlier)
    paragraphs = list(_PARAGRAPH.finditer(reply))[_OWN_PARAGRAPHS:]
    words = [_words(paragraph[0]) for paragraph in paragraphs]
    pieces, end = [], 0
    for at, paragraph in enumerate(paragraphs):
        pairs = ["".join(words[max(at - 1, 0) : at + 1]), "".join(words[at : at + 2])]
        stretches = [one.replace("  ", " ") for one in (words[at], *pairs)]
        is_marked = paragraph[0].startswith((">", "\\>"))
        if any((is_marked or len(one) >= _TELLING) and one in known for one in stretches):
            pieces += [reply[end : paragraph.start()], re.sub(r"[^\n]", " ", paragraph[0])]
            end = paragraph.end()
    return "".join([*pieces, reply[end:]])


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "

"""Saved conversations. Every call names a profile, and sees nothing of any other."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date, datetime

from sqlalchemy import ColumnElement, Connection, func, select, tuple_, update

from agent_smith.agent.events import Receipt
from agent_smith.conversations import merge, receipts, rows, search
from agent_smith.conversations.attached_pdfs import AttachedPdfs
from agent_smith.conversations.records import (
    AnswerDetails,
    Conversation,
    ConversationHit,
    ConversationPage,
    ConversationSettings,
    ConversationSummary,
    Exchange,
    SavedMessage,
    UserPart,
)
from agent_smith.conversations.rows import AnyRow, add_messages, dump, read_message, summary_of
from agent_smith.conversations.scratch import Scratch
from agent_smith.conversations.titles import UNTITLED, one_line, title_for
from agent_smith.errors import ConflictError, InvalidRequestError, NotFoundError
from agent_smith.store.database import PROFILES, Database, write_time
from agent_smith.store.tables.conversations import conversations, messages

UNDO_SECONDS = 60
ABANDONED_SECONDS = 12 * 3600  # for temporary chats, and conversations in which nothing was ever said
MAX_TITLE = 200
SCRUBBED = "scrubbed"  # a topic
_LIST_ORDER = (conversations.c.pinned, conversations.c.updated_at, conversations.c.number)


class Conversations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._scratch = Scratch()
        self.attached_pdfs = AttachedPdfs(self._home)

    def create(
        self, profile: str, settings: ConversationSettings | None = None, *, temporary: bool = False
    ) -> Conversation:
        new_id, now = (rows.TEMPORARY if temporary else "") + _new_id(), time.time()
        conversation = Conversation(new_id, UNTITLED, False, now, now, f"agent-smith:{new_id}")
        conversation = replace(conversation, settings=settings or conversation.settings, temporary=temporary)
        with self._writing(profile, new_id) as connection:
            rows.add_conversation(connection, profile, conversation)
        return conversation

    def add_tree(self, profile: str, conversation: Conversation) -> Sequence[SavedMessage]:
        """Saves an imported conversation under a new id, or what is new in it if its origin is here.

        Returns the messages that were added.
        """
        conversation = _checked_import(conversation)
        same = select(conversations).filter_by(profile=profile, origin=conversation.origin)
        with self._database.write(PROFILES, profile) as connection:
            earlier = connection.execute(same).first()
            if earlier and earlier.deleted_at is None:
                number, added = earlier.number, merge.extend(connection, earlier, conversation)
            else:
                if earlier:
                    rows.change(connection, earlier, origin=f"replaced:{earlier.id}")
                number = rows.add_conversation(connection, profile, conversation)
                added = conversation.messages
                add_messages(connection, number, added)
            for message in added:
                receipts.note_memories(connection, number, message)
        return added

    def get(self, profile: str, conversation_id: str) -> Conversation:
        with self._home(conversation_id).read() as connection:
            return rows.read_whole(connection, rows.find(connection, profile, conversation_id))

    def latest(self, profile: str) -> Conversation:
        with self._database.read() as connection:
            row = connection.execute(rows.listed(profile).order_by(conversations.c.updated_at.desc())).first()
            if row is None:
                raise NotFoundError(f"The profile `{profile}` has no conversation yet.")
            return rows.read_whole(connection, row)

    def every(self, profile: str) -> Iterator[Conversation]:
        """Oldest first. Holds no transaction while the caller works, however slow it is."""
        with self._database.read() as connection:
            ids = [
                row.id
                for row in connection.execute(rows.listed(profile).order_by(conversations.c.created_at))
            ]
        for conversation_id in ids:
            try:
                yield self.get(profile, conversation_id)
            except NotFoundError:  # deleted meanwhile
                continue

    def profiles(self) -> list[str]:
        names = select(conversations.c.profile).filter_by(deleted_at=None).where(conversations.c.leaf_id > 0)
        with self._database.read() as connection:
            return sorted(connection.scalars(names.distinct()))

    def page(self, profile: str, cursor: str | None = None, limit: int = 50) -> ConversationPage:
        """Pinned ones first, then the newest."""
        query = rows.listed(profile).order_by(*(key.desc() for key in _LIST_ORDER)).limit(limit + 1)
        with self._database.read() as connection:
            found = connection.execute(query.where(_after(cursor)) if cursor else query).all()
        last = found[limit - 1] if len(found) > limit else None
        return ConversationPage(
            tuple(map(summary_of, found[:limit])),
            f"{last.pinned:d}_{last.updated_at!r}_{last.number}" if last else None,
        )

    def search(self, profile: str, text: str, limit: int = 30, offset: int = 0) -> list[ConversationHit]:
        """Matches in the title first, then those within one message, then the rest; each newest first."""
        query = search.Query(text)
        if not query.phrases:
            return []
        with self._database.read() as connection:
            matching = query.narrowing(connection, rows.listed(profile)).order_by(
                conversations.c.updated_at.desc(), conversations.c.number.desc()
            )
            found = connection.execute(matching.limit(limit).offset(offset)).all()
            best = query.snippets(connection, [row.number for row in found])
        return [
            ConversationHit(summary_of(row), best[row.number][0] or None, best[row.number][1])
            for row in found
        ]

    def touching(self, profile: str, starts: Sequence[str], days: tuple[date, date] | None) -> list[str]:
        """The ids of those with a message on these days: by the `starts` of words, or else newest first."""
        query = rows.listed(profile).with_only_columns(conversations.c.number, conversations.c.id)
        if days:
            first = datetime.combine(max(days[0], date(1971, 1, 1)), datetime.min.time()).timestamp()
            last = datetime.combine(max(days[1], date(1971, 1, 1)), datetime.max.time()).timestamp()
            said = select(messages.c.id).where(
                messages.c.conversation == conversations.c.number, messages.c.created_at.between(first, last)
            )
            query = query.where(said.exists())
        with self._database.read() as connection:
            ids = dict(connection.execute(query.order_by(conversations.c.updated_at.desc())).all())
            among = query.with_only_columns(conversations.c.number)
            return [ids[number] for number in (search.with_any(connection, starts, among) if starts else ids)]

    def exists(self, profile: str, conversation_id: str) -> bool:
        with self._database.read() as connection:
            return connection.execute(rows.listed(profile).filter_by(id=conversation_id)).first() is not None

    def update(
        self,
        profile: str,
        conversation_id: str,
        *,
        title: str | None = None,
        pinned: bool | None = None,
        settings: ConversationSettings | None = None,
        leaf_id: int | None = None,
    ) -> ConversationSummary:
        if title is not None and not 0 < len(title := one_line(title)) <= MAX_TITLE:
            raise InvalidRequestError(f"A title needs 1 to {MAX_TITLE} characters.", param="title")
        given = {
            "title": title,
            "pinned": pinned,
            "settings": settings and dump(settings),
            "leaf_id": leaf_id,
        }
        with self._writing(profile, conversation_id) as connection:
            row = rows.find(connection, profile, conversation_id)
            if leaf_id is not None:
                read_message(connection, row.number, leaf_id)
            return rows.change(
                connection, row, **{key: value for key, value in given.items() if value is not None}
            )

    def delete(self, profile: str, conversation_id: str) -> None:
        """Hides it until `purge`. A temporary chat goes at once."""
        with self._writing(profile, conversation_id) as connection:
            row = rows.find(connection, profile, conversation_id)
            if conversation_id.startswith(rows.TEMPORARY):
                rows.erase(connection, conversations.c.number == row.number)
            else:
                rows.change(connection, row, deleted_at=time.time())

    def restore(self, profile: str, conversation_id: str) -> ConversationSummary:
        with self._database.write(PROFILES, profile, conversation_id) as connection:
            row = connection.execute(
                select(conversations).filter_by(profile=profile, id=conversation_id)
            ).first()
            if row is None:
                raise NotFoundError(f"It is too late: a deletion can be undone for {UNDO_SECONDS} seconds.")
            return rows.change(connection, row, deleted_at=None)

    def purge(self, undo_seconds: float = UNDO_SECONDS) -> None:
        """Erases what was deleted that long ago, from the index and the write-ahead log too."""
        never_used = _abandoned() & conversations.c.leaf_id.is_(None)
        due = (conversations.c.deleted_at <= time.time() - undo_seconds) | never_used
        profiles = self._database.fetch(select(conversations.c.profile).where(due).distinct())
        for (profile,) in profiles:
            theirs = due & (conversations.c.profile == profile)
            with self._database.write(PROFILES, profile) as connection:
                deleted = select(conversations.c.id).where(theirs, conversations.c.leaf_id > 0)
                for conversation_id in connection.scalars(deleted).all():
                    self.scrub_memory(connection, profile, conversation_id)
                rows.erase(connection, theirs)
        if profiles:
            self._database.checkpoint()

    def purge_temporary_chats(self) -> None:
        if self._scratch.in_use:
            with self._scratch.write() as connection:
                rows.erase(connection, _abandoned())

    def ask(
        self, profile: str, conversation_id: str, parent_id: int | None, parts: Sequence[UserPart]
    ) -> Exchange:
        """Saves a question and an empty answer. A parent that has a reply already gets a new branch."""
        with self._writing(profile, conversation_id) as connection:
            row = rows.find(connection, profile, conversation_id)
            if parent_id is not None:
                read_message(connection, row.number, parent_id)
            private = True if row.settings["web_search"] is False else None
            now, next_id = write_time(connection), _next_id(connection, row)
            question = SavedMessage(next_id, parent_id, "user", tuple(parts), now, private=private)
            title = {"title": title_for(parts)} if row.title == UNTITLED else {}
            answer = _empty_answer(next_id + 1, question, now)
            add_messages(connection, row.number, [question, answer])
            summary = rows.change(connection, row, leaf_id=answer.id, updated_at=now, **title)
            return Exchange(summary, question, answer)

    def ask_again(self, profile: str, conversation_id: str, message_id: int) -> Exchange:
        """Saves another empty answer to a question, named by its own id or by that of an answer to it."""
        with self._writing(profile, conversation_id) as connection:
            row = rows.find(connection, profile, conversation_id)
            question = read_message(connection, row.number, message_id)
            while question.role != "user":
                if question.parent_id is None:
                    raise InvalidRequestError(
                        "No question comes before this message, so none can be asked again."
                    )
                question = read_message(connection, row.number, question.parent_id)
            answer = _empty_answer(_next_id(connection, row), question, write_time(connection))
            add_messages(connection, row.number, [answer])
            summary = rows.change(connection, row, leaf_id=answer.id, updated_at=answer.created_at)
            return Exchange(summary, question, answer)

    def save_answer(
        self, profile: str, conversation_id: str, message: SavedMessage, receipt: Receipt | None = None
    ) -> SavedMessage:
        with self._writing(profile, conversation_id) as connection:
            if not _holds(connection, conversation_id, message):
                raise _replaced()
            row = rows.find(connection, profile, conversation_id)
            _settle_defaults(connection, row, message)
            return receipts.write_answer(connection, row.number, message, receipt)

    def save_parts(self, profile: str, conversation_id: str, message: SavedMessage) -> None:
        """For an answer that has only grown since `save_answer`. Its sources are not written again."""
        with self._writing(profile, conversation_id) as connection:
            if not rows.rewrite_parts(connection, profile, conversation_id, message):
                raise _replaced()

    def holds(self, conversation_id: str, message: SavedMessage) -> bool:
        with self._home(conversation_id).read() as connection:
            return _holds(connection, conversation_id, message)

    def message(self, profile: str, conversation_id: str, message_id: int) -> SavedMessage:
        with self._home(conversation_id).read() as connection:
            return read_message(
                connection, rows.find(connection, profile, conversation_id).number, message_id
            )

    def receipt(self, profile: str, conversation_id: str, message_id: int) -> Receipt:
        with self._home(conversation_id).read() as connection:
            number = rows.find(connection, profile, conversation_id).number
            receipt = receipts.read_receipt(connection, number, message_id)
        if receipt is None:
            raise NotFoundError(
                "This message has no receipt. Only answers that reached a model here have one."
            )
        return receipt

    def scrub_memory(self, connection: Connection, profile: str, memory_id: str) -> None:
        """Blanks a memory, or a cited conversation, in receipts and saved sources, as it is erased."""
        receipts.scrub(connection, profile, memory_id)
        self._database.replicas.announce(SCRUBBED, profile, memory_id, within=connection)
        self.scrub_temporary_chats(profile, memory_id)

    def scrub_temporary_chats(self, profile: str, memory_id: str) -> None:
        if self._scratch.in_use:
            with self._scratch.write() as connection:
                receipts.scrub(connection, profile, memory_id)

    def _writing(self, profile: str, conversation_id: str) -> AbstractContextManager[Connection]:
        return self._home(conversation_id).write(PROFILES, profile, conversation_id)

    def _home(self, conversation_id: str) -> Database | Scratch:
        return self._scratch if conversation_id.startswith(rows.TEMPORARY) else self._database


def _new_id() -> str:
    return secrets.token_hex(8)


def _replaced() -> ConflictError:
    return ConflictError(
        "A backup was restored while this answer was being written, so it is not saved. "
        "Open the conversation again, and ask again."
    )


def _abandoned() -> ColumnElement[bool]:
    return conversations.c.updated_at < time.time() - ABANDONED_SECONDS


def _after(cursor: str) -> ColumnElement[bool]:
    try:
        pinned, updated_at, number = map(float, cursor.split("_"))
        last = (bool(pinned), updated_at, min(max(int(number), 0), 2**31 - 1))
    except (ValueError, OverflowError):
        raise InvalidRequestError("Pass the `next_cursor` of the page before.", param="cursor") from None
    return tuple_(*_LIST_ORDER) < last


def _holds(connection: Connection, conversation_id: str, message: SavedMessage) -> bool:
    """After a restore an id may be free again, or another message's. Their times tell them apart."""
    same = (
        select(messages.c.id)
        .filter_by(id=message.id, created_at=message.created_at)
        .join(conversations)
        .where(conversations.c.id == conversation_id)
    )
    return connection.scalar(same) is not None


def _next_id(connection: Connection, row: AnyRow) -> int:
    return (connection.scalar(select(func.max(messages.c.id)).filter_by(conversation=row.number)) or 0) + 1


def _empty_answer(answer_id: int, question: SavedMessage, now: float) -> SavedMessage:
    return SavedMessage(answer_id, question.id, "assistant", (), now, "streaming", answer=AnswerDetails())


def _settle_defaults(connection: Connection, row: AnyRow, message: SavedMessage) -> None:
    """Keeps what the web switch and the model turned out to be, so that neither changes with the config."""
    answer = message.answer
    if answer is None or answer.model is None:
        return
    connection.execute(
        update(messages)
        .filter_by(conversation=row.number, id=message.parent_id, private=None)
        .values(private=answer.grounding.web.status == "off")
    )
    if row.settings["model"] is None and answer.model.is_language_model:
        rows.change(connection, row, settings={**row.settings, "model": answer.model.id})


def _checked_import(conversation: Conversation) -> Conversation:
    tree = conversation.messages
    if not tree:
        raise InvalidRequestError("The conversation has no messages.")
    for place, message in enumerate(tree, start=1):
        if message.id != place or not (message.parent_id is None or 0 < message.parent_id < place):
            raise InvalidRequestError("Message ids must count from 1, with each parent before its children.")
    return replace(
        conversation,
        id=_new_id(),
        title=one_line(conversation.title)[:MAX_TITLE] or title_for(tree[0].parts),
        leaf_id=conversation.message(conversation.leaf_id or len(tree)).id,
        messages=tuple(
            replace(message, answer=message.answer and replace(message.answer, has_receipt=False))
            for message in tree
        ),
    )

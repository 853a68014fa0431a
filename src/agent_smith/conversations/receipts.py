"""Stores answers with their receipts, and takes forgotten memories and deleted conversations out of both."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection, delete, insert, select

from agent_smith.agent.events import LeftOut, Receipt
from agent_smith.agent.prompt.wording import defuse, entry
from agent_smith.conversations.records import SavedMessage
from agent_smith.conversations.rows import dump, load, read_message, rewrite_message
from agent_smith.messages import Source
from agent_smith.store.database import write_time
from agent_smith.store.tables.conversations import conversations, memory_scrubs, memory_uses, receipts

FORGOTTEN = "[forgotten]"


def read_receipt(connection: Connection, conversation: int, message_id: int) -> Receipt | None:
    stored = connection.scalar(
        select(receipts.c.receipt).filter_by(conversation=conversation, message=message_id)
    )
    return load(Receipt, stored) if stored else None


def write_answer(
    connection: Connection, conversation: int, message: SavedMessage, receipt: Receipt | None
) -> SavedMessage:
    """Leaves out the memories that were forgotten or edited since the answer began."""
    forgotten: set[str] = set()
    if used := _copied(message, receipt):
        since = select(memory_scrubs.c.memory).where(memory_scrubs.c.scrubbed_at >= message.created_at)
        forgotten.update(connection.scalars(since.where(memory_scrubs.c.memory.in_(used))))
    message = _message_without(message, forgotten)
    rewrite_message(connection, conversation, message)
    key = {"conversation": conversation, "message": message.id}
    if receipt:
        connection.execute(delete(receipts).filter_by(**key))
        connection.execute(insert(receipts).values(**key, receipt=dump(_receipt_without(receipt, forgotten))))
    note_memories(connection, conversation, message, receipt)
    return message


def note_memories(
    connection: Connection, conversation: int, message: SavedMessage, receipt: Receipt | None = None
) -> None:
    if used := _copied(message, receipt):
        key = {"conversation": conversation, "message": message.id}
        connection.execute(delete(memory_uses).filter_by(**key))
        connection.execute(insert(memory_uses), [{**key, "memory": memory} for memory in used])


def scrub(connection: Connection, profile: str, memory_id: str) -> None:
    connection.execute(delete(memory_scrubs).filter_by(memory=memory_id))
    connection.execute(insert(memory_scrubs).values(memory=memory_id, scrubbed_at=write_time(connection)))
    uses = (
        select(memory_uses.c.conversation, memory_uses.c.message)
        .join(conversations, conversations.c.number == memory_uses.c.conversation)
        .where(memory_uses.c.memory == memory_id, conversations.c.profile == profile)
    )
    for conversation, message_id in connection.execute(uses).all():
        message = _message_without(read_message(connection, conversation, message_id), {memory_id})
        receipt = read_receipt(connection, conversation, message_id)
        write_answer(connection, conversation, message, receipt and _receipt_without(receipt, {memory_id}))


def _copied(message: SavedMessage, receipt: Receipt | None) -> set[str]:
    sources = [*(message.answer.grounding.sources if message.answer else ()), *_sources_in(receipt)]
    return set(filter(None, map(_origin, sources)))


def _sources_in(receipt: Receipt | None) -> list[Source]:
    return [*receipt.sources, *(item.source for item in receipt.left_out if item.source)] if receipt else []


def _origin(source: Source) -> str | None:
    """The id of the memory or the conversation that it is a copy of."""
    return source.id.partition("/")[0] if source.kind in ("memory", "conversation") else None


def _is_one_of(source: Source | None, memories: Collection[str]) -> bool:
    return source is not None and _origin(source) in memories


def _blanked(sources: tuple[Source, ...], memories: Collection[str]) -> tuple[Source, ...]:
    """A blank keeps the source's number, which the answer may cite."""
    return tuple(
        replace(
            source, source=source.source if source.kind == "memory" else FORGOTTEN, heading="", text=FORGOTTEN
        )
        if _is_one_of(source, memories)
        else source
        for source in sources
    )


def _message_without(message: SavedMessage, memories: Collection[str]) -> SavedMessage:
    if message.answer is None:
        return message
    grounding = message.answer.grounding
    grounding = replace(grounding, sources=_blanked(grounding.sources, memories))
    return replace(message, answer=replace(message.answer, grounding=grounding))


def _receipt_without(receipt: Receipt, memories: Collection[str]) -> Receipt:
    prompt = receipt.prompt
    for source in receipt.sources:
        if source.kind == "conversation" and _is_one_of(source, memories):  # its title goes too
            blank_entry = f"[{source.number}] {FORGOTTEN}"
            prompt = tuple(
                replace(sent, text=sent.text.replace(entry(source), blank_entry)) for sent in prompt
            )
    shown = [source for source in _sources_in(receipt) if source.kind == "memory"]
    if gone := {defuse(source.text) for source in shown if source.id in memories}:
        # One memory may contain another. The longer must stay whole, or it could not be found in its turn.
        texts = sorted({defuse(source.text) for source in shown}, key=len, reverse=True)
        any_memory = re.compile("|".join(map(re.escape, texts)))
        blank = partial(any_memory.sub, lambda found: FORGOTTEN if found[0] in gone else found[0])
        prompt = tuple(replace(sent, text=blank(sent.text)) for sent in prompt)
    left_out = tuple(
        LeftOut(FORGOTTEN, item.why) if _is_one_of(item.source, memories) else item
        for item in receipt.left_out
    )
    return replace(receipt, prompt=prompt, sources=_blanked(receipt.sources, memories), left_out=left_out)

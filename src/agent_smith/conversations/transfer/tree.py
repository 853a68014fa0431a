"""Another product's messages, in any order and with its hidden ones, as our tree."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from agent_smith.conversations.records import AnswerDetails, Conversation, ConversationSettings, SavedMessage
from agent_smith.messages import Part, Reasoning, Text, ToolCall, ToolResult
from agent_smith.providers.base import Model


@dataclass(slots=True)
class Node:
    """One with no parts is hidden: its children hang from the nearest one that is shown."""

    key: str
    parent: str
    role: Literal["user", "assistant"]
    parts: list[Part]
    created_at: float | None = None
    model: str = ""


@dataclass(frozen=True, slots=True)
class Chat:
    product: str
    key: str
    title: str
    nodes: Sequence[Node]
    current: str = ""
    created_at: float | None = None
    updated_at: float | None = None
    pinned: bool = False
    system_prompt: str = ""


@dataclass(slots=True, eq=False)
class _ImportedMessage:
    node: Node
    parent: "_ImportedMessage | None"
    replies: list["_ImportedMessage"] = field(default_factory=list)
    id: int = 0


def build(chat: Chat) -> Conversation:
    turns, shown_as = _shown_turns(chat.nodes)
    times = [node.created_at for node in chat.nodes if node.created_at]
    created_at = chat.created_at or min(times, default=chat.updated_at or time.time())
    kept = _join_answers(turns)
    messages: list[SavedMessage] = []
    for turn in kept:
        parent = messages[turn.parent.id - 1] if turn.parent else None
        messages.append(_message(turn, chat.product, parent.created_at if parent else created_at))
    current = shown_as.get(chat.current)
    parents = {message.parent_id for message in messages}
    newest = max(((leaf.created_at, leaf.id) for leaf in messages if leaf.id not in parents), default=None)
    return Conversation(
        id="",
        title=chat.title,
        pinned=chat.pinned,
        created_at=created_at,
        updated_at=chat.updated_at or max(times, default=created_at),
        origin=f"{chat.product}:{chat.key or _fingerprint(chat, messages)}",
        messages=tuple(messages),
        leaf_id=current.id if current else newest and newest[1],
        settings=ConversationSettings(system_prompt=chat.system_prompt),
    )


def _fingerprint(chat: Chat, messages: list[SavedMessage]) -> str:
    """Stands in for a missing id, so that a second import still adds nothing."""
    opening = [chat.title, chat.created_at, [(one.role, one.text) for one in messages[:2]]]
    return hashlib.sha256(repr(opening).encode()).hexdigest()[:32]


def _parents_first(nodes: Sequence[Node]) -> Iterator[Node]:
    """Older siblings come first. A cycle is cut where it is entered, so none of it is lost."""
    keys = {node.key for node in nodes}
    children = defaultdict(list)
    for node in nodes:
        children[node.parent if node.parent in keys else None].append(node)
    for siblings in children.values():
        if all(node.created_at for node in siblings):
            siblings.sort(key=lambda node: node.created_at or 0)
    seen = set()
    pending = [*children.pop(None, []), *nodes][::-1]
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            pending += children.pop(node.key, [])[::-1]


def _shown_turns(nodes: Sequence[Node]) -> tuple[list[_ImportedMessage], dict[str, _ImportedMessage | None]]:
    turns = []
    shown_as: dict[str, _ImportedMessage | None] = {}
    for node in _parents_first(nodes):
        turn = shown_as.get(node.parent)
        node.parts = [
            part for part in node.parts if not isinstance(part, Text | Reasoning) or part.text.strip()
        ]
        if node.parts:
            parent, turn = turn, _ImportedMessage(node, turn)
            turns.append(turn)
            if parent:
                parent.replies.append(turn)
        shown_as[node.key] = turn
    return turns, shown_as


def _join_answers(turns: list[_ImportedMessage]) -> list[_ImportedMessage]:
    """Numbers the turns. An answer that is spread over a chain of nodes becomes one message."""
    kept: list[_ImportedMessage] = []
    for turn in turns:
        parent = turn.parent
        if parent and len(parent.replies) == 1 and parent.node.role == turn.node.role == "assistant":
            turn.id = parent.id
            answer = kept[parent.id - 1].node
            answer.parts += turn.node.parts
            answer.model = turn.node.model or answer.model
        else:
            kept.append(turn)
            turn.id = len(kept)
    return kept


def _message(turn: _ImportedMessage, product: str, otherwise: float) -> SavedMessage:
    node = turn.node
    model = (
        Model(f"{product}/{node.model}", product, node.model, remote=True, window=0) if node.model else None
    )
    return SavedMessage(
        turn.id,
        turn.parent.id if turn.parent else None,
        node.role,
        tuple(_paired(_spaced(node.parts), turn.id)),
        node.created_at or otherwise,
        answer=AnswerDetails(model) if node.role == "assistant" else None,
    )


def _spaced(parts: list[Part]) -> Iterator[Part]:
    """Our texts are joined with nothing between them; theirs are separate blocks."""
    last = max((n for n, part in enumerate(parts) if isinstance(part, Text)), default=0)
    for n, part in enumerate(parts):
        yield Text(part.text.rstrip() + "\n\n") if isinstance(part, Text) and n < last else part


def _paired(parts: Iterator[Part], message_id: int) -> Iterator[Part]:
    """Gives calls ids that every provider takes, and each result its call: by id, or else by order."""
    waiting: dict[str, ToolCall] = {}
    for place, part in enumerate(parts):
        new_id = f"imported_{message_id}_{place}"
        if isinstance(part, ToolCall):
            waiting[part.id or new_id] = replace(part, id=new_id)
            yield waiting[part.id or new_id]
        elif isinstance(part, ToolResult):
            known = part.tool_call_id if part.tool_call_id in waiting else next(iter(waiting), "")
            call = waiting.pop(known, ToolCall(new_id, part.name or "tool", "{}"))
            yield replace(part, tool_call_id=call.id, name=call.name, arguments=call.arguments)
        else:
            yield part

"""Fits a conversation into the model's window, so that the provider never has to cut it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import orjson

from agent_smith.agent.prompt.history import Turn
from agent_smith.errors import ContextOverflowError
from agent_smith.messages import Message, Text, ToolSpec
from agent_smith.providers.base import Model
from agent_smith.text.tokens import message_tokens, tokens_in, without_middle

_MOST_ANSWER_ROOM = 8192


@dataclass(frozen=True, slots=True)
class Fitted:
    messages: tuple[Message, ...]
    dropped_messages: int
    cut_characters: int  # from the middle of the last user message


def room_for_messages(model: Model, system: str, tools: Sequence[ToolSpec], max_tokens: int | None) -> int:
    fixed = tokens_in(system) + (tokens_in(orjson.dumps(tools).decode()) if tools else 0)
    answer = min(max_tokens or model.window // 4, model.window // 2, _MOST_ANSWER_ROOM)
    return max(model.window - fixed - answer, (model.window - fixed) // 2)


def too_long(model: Model, what: str) -> ContextOverflowError:
    return ContextOverflowError(
        f"{what} does not fit the {model.window:,}-token window of {model.id}. Shorten it, or raise "
        f"providers.{model.provider}.context_length.",
        param="messages",
    )


def first_kept(past: Sequence[Turn], room: int) -> int:
    """Where the history starts.

    It grows to three quarters of the room and then falls to half of that. The answer depends only on
    the history, so the start stays put for many turns and the model's cache stays good.
    """
    limit, first, held = room * 3 // 4, 0, 0
    for index, turn in enumerate(past):
        held += turn.tokens
        if held > limit:
            while held > limit or (held > limit // 2 and first < index):
                held -= past[first].tokens
                first += 1
    return first


def fit(turns: Sequence[Turn], preamble: str, room: int, *, may_cut: bool) -> Fitted:
    """`preamble` goes before the last user message's text."""
    *past, current = turns
    first = first_kept(past, room)
    needed = current.tokens + tokens_in(preamble)
    held = sum(turn.tokens for turn in past[first:])
    while first < len(past) and held + needed > room:
        held -= past[first].tokens
        first += 1
    question, *after = current.messages
    text = question.text
    if may_cut and needed > room:
        others = needed - message_tokens(Message.of("user", text))
        text = without_middle(text, max(room - others - 8, 32))
    if question.role == "user":
        question = replace(question, parts=(Text(preamble + text), *question.parts[1:]))
    return Fitted(
        messages=(*(message for turn in past[first:] for message in turn.messages), question, *after),
        dropped_messages=sum(len(turn.messages) for turn in past[:first]),
        cut_characters=max(0, len(current.messages[0].text) - len(text)),
    )

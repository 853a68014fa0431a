"""One conversation as markdown to read or share: the branch on show, without the model's reasoning."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from agent_smith.conversations.records import Conversation, SavedMessage
from agent_smith.messages import Attachment, Image, Part, Source, Text, ToolCall, ToolResult
from agent_smith.readers import blocks
from agent_smith.text.markdown import code_blocks
from agent_smith.text.writing import one_line

_UNFINISHED = {"stopped": "Stopped", "interrupted": "Interrupted", "streaming": "Still being written"}


def to_markdown(conversation: Conversation) -> str:
    pieces = [blocks.heading(1, conversation.title)]
    pieces.append(datetime.fromtimestamp(conversation.created_at, UTC).strftime("%Y-%m-%d %H:%M UTC"))
    if instructions := conversation.settings.system_prompt.strip():
        pieces += ["## System prompt", _closed(instructions)]
    for message in conversation.branch():
        pieces += _message(message)
    return blocks.join(pieces) + "\n"


def file_name(conversation: Conversation) -> str:
    return (re.sub(r"\W+", "-", conversation.title)[:60].strip("-") or "conversation") + ".md"


def _message(message: SavedMessage) -> Iterator[str]:
    answer = message.answer
    model = f" ({answer.model.id})" if answer and answer.model else ""
    yield blocks.heading(2, "You" if message.role == "user" else f"Assistant{model}")
    for is_text, parts in groupby(message.parts, lambda part: isinstance(part, Text)):
        if is_text:
            yield _closed("".join(part.text for part in parts if isinstance(part, Text)).strip("\n"))
        else:
            yield from map(_other_part, parts)
    if answer and answer.error:
        yield f"*Failed: {one_line(answer.error.message)}*"
    elif message.status in _UNFINISHED:
        yield f"*{_UNFINISHED[message.status]}.*"
    if answer and answer.grounding.sources:
        yield "Sources:\n\n" + "\n".join(map(_source, answer.grounding.sources))


def _other_part(part: Part) -> str:
    match part:
        case Attachment():
            return blocks.join([f"Attached: {one_line(part.name)}", blocks.fenced(part.text)])
        case Image():
            return "*An image, which only the JSON export holds.*"
        case ToolCall():
            return blocks.join([f"Tool: {one_line(part.name)}", blocks.fenced(part.arguments, "json")])
        case ToolResult():
            return blocks.join(["Error:" if part.is_error else "Result:", blocks.fenced(part.content)])
    return ""


def _source(source: Source) -> str:
    if source.kind == "memory":  # a transcript gets shared, so it does not say what was remembered
        return f"- [{source.number}] Memory"
    if source.kind == "conversation":
        return f"- [{source.number}] An earlier conversation"
    place = [source.source, source.heading, f"page {source.page}" if source.page else ""]
    return f"- [{source.number}] {one_line(', '.join(filter(None, place)))}"


def _closed(markdown: str) -> str:
    """An answer that was stopped inside a code block must not swallow the messages after it."""
    return "\n".join([markdown, *(block.fence for block in code_blocks(markdown) if not block.closed)])

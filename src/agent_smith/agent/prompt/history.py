"""Turns the messages of any front into turns that every provider accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import PurePosixPath

from agent_smith.agent.events import LeftOut
from agent_smith.agent.prompt.wording import fence_file, fence_tool_result
from agent_smith.memory.commands import is_command
from agent_smith.messages import Attachment, Image, Message, Part, Text, ToolCall, ToolResult, split_thinking
from agent_smith.providers.base import UNSEEN_IMAGE
from agent_smith.text.tokens import message_tokens, tokens_in, without_middle


@dataclass(slots=True)
class Turn:
    """A user message and all that follows it. It stays or goes as a whole."""

    messages: list[Message] = field(default_factory=list)
    files: list[Attachment] = field(default_factory=list)  # shown whole
    set_aside: list[Attachment] = field(default_factory=list)  # too long; searched instead
    cuts: list[LeftOut] = field(default_factory=list)  # from its tool results
    tokens: int = 0

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self.tokens += message_tokens(message)


@dataclass(frozen=True, slots=True)
class Limits:
    file_tokens: int  # for the files of one message
    images: bool
    tool_calls: bool
    tool_result_tokens: int | None  # None: the client's own results, which pass untouched


def without_commands(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Memory commands and their replies quote memories, which may be forgotten or not for this model."""
    kept, skipping = [], False
    for message in messages:
        if message.role == "user":
            skipping = is_command(message.text) and message is not messages[-1]
        if not skipping or message.role == "system":
            kept.append(message)
    return tuple(kept)


def to_turns(messages: Sequence[Message], limits: Limits) -> list[Turn]:
    turns: list[Turn] = []
    answered = {p.tool_call_id for message in messages for p in message.parts if isinstance(p, ToolResult)}
    for message in messages:
        if message.role == "system":
            continue
        if message.role == "user" or not turns:
            turns.append(Turn())
        if message.role == "user":
            _add_question(turns[-1], message, limits)
        else:
            for reply in _replies(message, answered, limits, turns[-1].cuts):
                turns[-1].add(reply)
    return turns


def files_set_aside(turns: Sequence[Turn], first_kept: int) -> tuple[list[Attachment], list[str]]:
    """The files that the prompt does not hold, and the names of those that a later one has replaced."""
    latest = {file.name: at for at, turn in enumerate(turns) for file in turn.files + turn.set_aside}
    hidden = [
        (at, file)
        for at, turn in enumerate(turns)
        for file in turn.set_aside + (turn.files if at < first_kept else [])
    ]
    return (
        [file for at, file in hidden if latest[file.name] == at],
        [file.name for at, file in hidden if latest[file.name] != at],
    )


def _add_question(turn: Turn, message: Message, limits: Limits) -> None:
    paragraphs, room = [], limits.file_tokens
    for part in message.parts:
        if isinstance(part, Text):
            paragraphs.append(part.text)
        elif isinstance(part, Image) and not limits.images:
            paragraphs.append(UNSEEN_IMAGE)
        elif isinstance(part, Attachment):
            part = _told_apart(part, {file.name for file in turn.files + turn.set_aside})
            if (size := tokens_in(part.text)) <= room:
                room -= size
                turn.files.append(part)
            else:
                turn.set_aside.append(part)
                part = replace(part, text="(Too long to show whole. Parts of it come as evidence.)")
            paragraphs.append(fence_file(part))
    images = [part for part in message.parts if isinstance(part, Image) and limits.images]
    turn.add(Message("user", (Text("\n\n".join(filter(None, paragraphs))), *images)))


def _told_apart(file: Attachment, taken: set[str]) -> Attachment:
    """Two files of one message may share a name."""
    path = PurePosixPath(file.name)
    names = chain([file.name], (f"{path.stem} ({number}){path.suffix}" for number in count(2)))
    return replace(file, name=next(name for name in names if name not in taken))


def _replies(message: Message, answered: set[str], limits: Limits, cuts: list[LeftOut]) -> Iterator[Message]:
    """Parts calls from their results, and drops reasoning and calls that never got a result."""
    said: list[Part] = []
    results: list[Part] = []
    for part in message.parts:
        if isinstance(part, ToolResult) and limits.tool_calls:
            if limits.tool_result_tokens is not None:
                part = as_shown(part, limits.tool_result_tokens, cuts)
            results.append(part)
            continue
        if isinstance(part, Text):
            part = Text(split_thinking(part.text)[1])
            if not part.text.strip():
                continue
        elif not (isinstance(part, ToolCall) and limits.tool_calls and part.id in answered):
            continue
        if results:
            yield from _exchange(said, results)
            said, results = [], []
        said.append(part)
    yield from _exchange(said, results)


def _exchange(said: list[Part], results: list[Part]) -> Iterator[Message]:
    if said:
        yield Message("assistant", tuple(said))
    if results:
        yield Message("tool", tuple(results))


def as_shown(result: ToolResult, tokens: int, cuts: list[LeftOut]) -> ToolResult:
    shown = without_middle(result.content, tokens)
    if shown != result.content:
        why = f"about {len(result.content) - len(shown):,} characters of its middle did not fit the window"
        cuts.append(LeftOut(f"The result of {result.name}", why))
    return replace(result, content=fence_tool_result(shown))

"""The chat commands. They are plain messages, so they work from any client, and no model is called."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from agent_smith.errors import InvalidRequestError
from agent_smith.memory.memories import Memories
from agent_smith.memory.records import Kind, Memory, NewMemory
from agent_smith.messages import Message

_MOST_LISTED = 50
_KINDS: dict[str, Kind] = {
    "fact": "project_fact",
    "project_fact": "project_fact",
    "preference": "preference",
    "decision": "decision",
    "correction": "correction",
}
# A command that was not taken as one would go on to the model, and perhaps to the web, with its private text.
# So the slash may be the wrong one, and punctuation may follow the name. A path such as /restore/db is none.
_TYPED = re.compile(
    r"\s*[/\\／] ?([a-z]+)(?:\s*[:：,，;=]|[.!?]*(?:\s+[-–—])?(?=\s|$)|(?=[^\x00-\x7f])|(?=[\"']))", re.I
)
_OFTEN_MISSPELT = ("/remember", "/correct")


@dataclass(frozen=True, slots=True)
class Call:
    memories: Memories
    profile: str
    argument: str
    history: Sequence[Message]


@dataclass(frozen=True, slots=True)
class Command:
    usage: str
    purpose: str
    run: Callable[[Call], str]


def is_command(text: str) -> bool:
    return _parse(text) is not None


def run_command(memories: Memories, profile: str, text: str, history: Sequence[Message]) -> str | None:
    """Carries out `/remember` or one of its kin and returns the reply; None for any other text."""
    if not (parsed := _parse(text)):
        return None
    typed, name, argument = parsed
    if typed != name:
        return f"There is no {typed}, so nothing was saved. Did you mean `{name}`?"
    command = COMMANDS[name]
    if not argument and command.usage:
        raise InvalidRequestError(f"Write {name} {command.usage} to {command.purpose}.")
    return command.run(Call(memories, profile, argument, history))


def _parse(text: str) -> tuple[str, str, str] | None:
    """The name as typed, the command that it stands for, and the rest."""
    if not (found := _TYPED.match(text)):
        return None
    typed = f"/{found[1].lower()}"
    alike = [name for name in _OFTEN_MISSPELT if name[1] == typed[1]]
    meant = [typed] if typed in COMMANDS else get_close_matches(typed, alike, cutoff=0.8)
    return (typed, meant[0], text[found.end() :].strip()) if meant else None


def one_line(memory: Memory) -> str:
    return " ".join((f"{memory.question} → {memory.text}" if memory.question else memory.text).split())


def _remember(call: Call) -> str:
    label, colon, rest = call.argument.partition(":")
    if colon and label.lower() in _KINDS:
        return _save(call, NewMemory(rest, _KINDS[label.lower()]))
    return _save(call, NewMemory(call.argument, call.memories.kind_of(call.argument)))


def _correct(call: Call) -> str:
    answer = ""
    for at, message in reversed(list(enumerate(call.history))):
        if message.role == "assistant":
            answer = answer or message.text
        elif message.role == "user" and answer and not is_command(message.text):
            before = [one for one in call.history[:at] if not is_command(one.text)]
            question = call.memories.whole_question(message.text, before)
            return _save(call, NewMemory(call.argument, "correction", question, answer))
        elif message.role == "user":
            answer = ""
    raise InvalidRequestError("There is no answer to correct yet. Use /remember to save a fact.")


def _save(call: Call, draft: NewMemory) -> str:
    memory = call.memories.add(call.profile, draft)
    reply = f"Remembered as a {memory.kind.replace('_', ' ')} (`{memory.id}`)."
    if similar := call.memories.resembling(memory):
        old = similar[0]
        reply += (
            f"\n\nIt resembles “{one_line(old)}”, saved {old.updated_at.astimezone():%Y-%m-%d}. "
            f"Both are kept, and the newer counts. To replace the old one, send `/replace {old.id}`."
        )
    return reply


def _replace(call: Call) -> str:
    old = call.memories.get(call.profile, call.argument)
    newer = [memory for memory in call.memories.resembling(old) if memory.updated_at >= old.updated_at]
    if not newer:
        raise InvalidRequestError(f"No newer memory resembles {old.id}. To delete it, send /forget {old.id}.")
    new = max(newer, key=lambda memory: memory.updated_at)
    call.memories.supersede(call.profile, old.id, new.id)
    return f"Replaced “{one_line(old)}” with “{one_line(new)}”. To undo this, send `/restore {old.id}`."


def _restore(call: Call) -> str:
    return f"Restored: {one_line(call.memories.restore(call.profile, call.argument))}"


def _forget(call: Call) -> str:
    call.memories.forget(call.profile, call.argument)
    return f"Forgot `{call.argument}`."


def _list(call: Call) -> str:
    saved = call.memories.every(call.profile)
    lines = [
        f"- `{memory.id}` {one_line(memory)} ({memory.kind.replace('_', ' ')}{', pinned' * memory.pinned})"
        for memory in saved[-_MOST_LISTED:]
    ]
    if len(saved) > _MOST_LISTED:
        lines.append(f"\nThese are the newest of {len(saved):,}. `agent-smith memory list` shows them all.")
    return "\n".join(lines) or "Nothing is remembered yet. Save something with /remember."


COMMANDS = {
    "/remember": Command("TEXT", "save a fact, a preference or a decision", _remember),
    "/correct": Command("TEXT", "save the right answer to the last question", _correct),
    "/memories": Command("", "list what is remembered", _list),
    "/forget": Command("ID", "delete a memory for good", _forget),
    "/replace": Command("ID", "retire a memory in favour of the newer one that resembles it", _replace),
    "/restore": Command("ID", "bring back a memory that was replaced", _restore),
}

"""Claude's export: a flat list, which is a tree when its messages name their parents."""

import re
from collections.abc import Iterator

from agent_smith.conversations.transfer import fields
from agent_smith.conversations.transfer.fields import Json, key, record, records, seconds, text
from agent_smith.conversations.transfer.tree import Chat, Node
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Part, Reasoning, Text, ToolCall, ToolResult
from agent_smith.readers.blocks import fenced
from agent_smith.readers.languages import language_of
from agent_smith.text.writing import one_line

_PLACEHOLDER = re.compile(r"```\n[^\n`]*not supported on your current device[^\n`]*\n```\n*")
_WRITING_TOOLS = ("artifacts", "create_file", "str_replace")
_MAX_REPLAYED_CHARACTERS = 32_000_000

# An artifact or file by its id: its title, language and content.
Artifacts = dict[str, tuple[str, str, str]]


def read(chat: Json) -> Chat:
    messages = records(chat.get("chat_messages"))
    is_tree = any(message.get("parent_message_uuid") for message in messages)
    nodes: list[Node] = []
    artifacts_at: dict[str, Artifacts] = {}  # each branch edits its own copy
    replayed = 0
    for place, message in enumerate(messages):
        name = key(message.get("uuid")) or f"message {place}"
        parent = key(message.get("parent_message_uuid")) if is_tree else nodes[-1].key if nodes else ""
        artifacts_at[name] = dict(artifacts_at.get(parent, {}))
        parts = list(_parts(message, artifacts_at[name]))
        replayed += sum(len(part.text) for part in parts if isinstance(part, Text))
        if replayed > _MAX_REPLAYED_CHARACTERS:
            raise InvalidRequestError(
                "With every version of its artifacts, it is over 32 million characters."
            )
        node = Node(
            name, parent, "assistant", parts, seconds(message.get("created_at")), text(chat.get("model"))
        )
        if message.get("sender") in ("human", "user"):
            node.role = "user"
        nodes.append(node)
    return Chat(
        "claude",
        key(chat.get("uuid")),
        text(chat.get("name")),
        nodes,
        key(chat.get("current_leaf_message_uuid")),
        seconds(chat.get("created_at")),
        seconds(chat.get("updated_at")),
        pinned=bool(chat.get("is_starred")),
    )


def _parts(message: Json, artifacts: Artifacts) -> Iterator[Part]:
    content = list(_content(records(message.get("content")), artifacts))
    yield from content
    if not any(isinstance(part, Text) and part.text for part in content):
        flat = _PLACEHOLDER.sub("", text(message.get("text")))
        if Reasoning(flat) not in content:
            yield Text(flat)
    pasted = records(message.get("attachments"))
    for file in pasted:
        yield fields.attachment(file.get("file_name") or "pasted text", file.get("extracted_content"))
    for file in records(message.get("files")):
        if all(text(other.get("file_name")) != text(file.get("file_name")) for other in pasted):
            yield fields.attachment(file.get("file_name"))


def _content(blocks: list[Json], artifacts: Artifacts) -> Iterator[Part]:
    """Each artifact is shown once, as this message left it, where it was last changed."""
    parts: dict[object, Part] = {}
    wrote = False
    for place, block in enumerate(blocks):
        name, arguments = text(block.get("name")), record(block.get("input"))
        match block.get("type"):
            case "text" | "voice_note":
                parts[place] = Text(text(block.get("text")))
            case "thinking":
                parts[place] = Reasoning(text(block.get("thinking")))
            case "tool_use":
                written = _write(arguments, artifacts) if name in _WRITING_TOOLS else None
                if wrote := written is not None:
                    title, language, content = artifacts[written]
                    parts.pop(written, None)
                    parts[written] = Text(f"**{one_line(title)}**\n\n{fenced(content, language)}")
                else:
                    parts[place] = ToolCall(key(block.get("id")), name or "tool", fields.as_json(arguments))
            case "tool_result" if not wrote:
                result = fields.block_text(block.get("content"))
                parts[place] = ToolResult(
                    key(block.get("tool_use_id")), name, "", result, bool(block.get("is_error"))
                )
    return iter(parts.values())


def _write(arguments: Json, artifacts: Artifacts) -> str | None:
    """Replays one edit and gives the artifact's id; None if it cannot be replayed."""
    name = key(arguments.get("id") or arguments.get("path")) or "artifact"
    title, language, content = artifacts.get(name, (name, language_of(name) or "", ""))
    if whole := text(arguments.get("content") or arguments.get("file_text")):
        content = whole
    elif (old := text(arguments.get("old_str"))) and old in content:
        content = content.replace(old, text(arguments.get("new_str")), 1)
    else:
        return None
    language = re.sub(r"[^\w+#-]", "", text(arguments.get("language"))) or language
    artifacts[name] = (text(arguments.get("title")) or title, language, content)
    return name

"""ChatGPT's export: `mapping` holds the tree, with the model's inner workings as nodes of their own."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from agent_smith.conversations.transfer import fields
from agent_smith.conversations.transfer.fields import Json, items, key, record, records, seconds, text
from agent_smith.conversations.transfer.tree import Chat, Node
from agent_smith.messages import Image, Part, Reasoning, Text, ToolCall, ToolResult
from agent_smith.readers.blocks import fenced

FindImage = Callable[[str], Image | None]

_MARKER = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_OLD_CITATION = re.compile(r"【[\d:]+†[^【】]*】")
_MARKER_CHARACTERS = re.compile("[\ue200-\ue206]")
_ENTITY_NAME = re.compile(r'entity\ue202\["[^"]*", ?"([^"]*)"')


def read(chat: Json, find_image: FindImage) -> Chat:
    model = text(chat.get("default_model_slug"))
    mapping = {name: record(node) for name, node in record(chat.get("mapping")).items()}
    return Chat(
        "chatgpt",
        key(chat.get("conversation_id") or chat.get("id")),
        text(chat.get("title")),
        [_node(name, node, model, find_image) for name, node in mapping.items()],
        key(chat.get("current_node")),
        seconds(chat.get("create_time")),
        seconds(chat.get("update_time")),
        pinned=bool(chat.get("is_starred") or chat.get("pinned_time")),
    )


def _node(name: str, node: Json, default_model: str, find_image: FindImage) -> Node:
    message = record(node.get("message"))
    metadata = record(message.get("metadata"))
    role = record(message.get("author")).get("role")
    hidden = role not in ("user", "assistant", "tool") or metadata.get("is_visually_hidden_from_conversation")
    return Node(
        name,
        key(node.get("parent")),
        "user" if role == "user" else "assistant",
        [] if hidden else list(_parts(message, role == "tool", find_image)),
        seconds(message.get("create_time")),
        text(metadata.get("model_slug")) or default_model,
    )


def _parts(message: Json, from_tool: bool, find_image: FindImage) -> Iterator[Part]:
    content, metadata = record(message.get("content")), record(message.get("metadata"))
    kind, recipient = content.get("content_type"), text(message.get("recipient")) or "all"
    written = text(content.get("text")) or "\n".join(map(text, items(content.get("parts"))))
    if recipient.startswith("python"):
        yield ToolCall("", "python", fields.as_json({"code": written}))
    elif recipient.startswith("canmore"):
        yield _canvas(written)
    elif text(record(message.get("author")).get("name")) == "canmore.update_textdoc":
        yield ToolResult("", "canvas", "", written)
    elif recipient != "all":
        return
    elif kind == "execution_output":
        yield ToolResult("", "python", "", written)
    elif kind == "thoughts":
        yield Reasoning(
            "\n\n".join(text(thought.get("content")) for thought in records(content.get("thoughts")))
        )
    elif kind == "code" and not from_tool:
        yield Text(fenced(written, text(content.get("language"))))
    elif kind in ("text", "multimodal_text", None):
        pictures = set()
        for part in items(content.get("parts")):
            if record(part).get("content_type") == "image_asset_pointer":
                pictures.add(file_id := text(part.get("asset_pointer")).rpartition("/")[2])
                yield find_image(file_id) or fields.attachment("image")
            elif not from_tool:
                yield Text(_with_links(text(part) or text(record(part).get("text")), metadata))
        for upload in records(metadata.get("attachments")):
            if key(upload.get("id")) not in pictures:
                yield fields.attachment(upload.get("name"))


def _canvas(call: str) -> Part:
    """A canvas's text is nowhere but in the call that made it. Later edits stay tool calls."""
    with suppress(ValueError, RecursionError):
        document = record(json.loads(call))
        if content := text(document.get("content")).encode(errors="replace").decode():
            kind, _, language = text(document.get("type")).partition("/")
            return Text(
                fenced(content, language if language.isalnum() else "") if kind == "code" else content
            )
    return ToolCall("", "canvas", call)


def _with_links(answer: str, metadata: Json) -> str:
    """Citation markers become the links that ChatGPT showed in their place."""
    shown = {
        text(reference.get("matched_text")): text(reference.get("alt"))
        or _links(records(reference.get("items")))
        for reference in records(metadata.get("content_references"))
    }
    for citation in records(metadata.get("citations")):
        start, end = citation.get("start_ix"), citation.get("end_ix")
        if isinstance(start, int) and isinstance(end, int):
            shown.setdefault(answer[start:end], _links([record(citation.get("metadata"))]))

    def replacement(marker: re.Match[str]) -> str:
        entity = _ENTITY_NAME.search(marker[0])
        return shown.get(marker[0]) or (entity[1] if entity else "")

    return _MARKER_CHARACTERS.sub("", _OLD_CITATION.sub(replacement, _MARKER.sub(replacement, answer)))


def _links(pages: list[Json]) -> str:
    titled = ((re.sub(r"[\[\]\n]", " ", text(page.get("title"))), text(page.get("url"))) for page in pages)
    return "".join(f" ([{title or url}]({url}))" for title, url in titled if re.match(r"https?://\S+$", url))

"""What a conversation is made of, whichever front it came from and whichever provider reads it."""

import json
import re
from dataclasses import dataclass
from secrets import token_hex
from typing import Any, Literal

DEFAULT_PROFILE = "default"

Role = Literal["system", "user", "assistant", "tool"]
Confidence = Literal["high", "medium", "low"]
WebStatus = Literal["off", "skipped", "offered", "ok", "empty", "unavailable"]


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str
    type: Literal["reasoning"] = "reasoning"


@dataclass(frozen=True, slots=True)
class Image:
    media_type: str
    data: str  # base64
    type: Literal["image"] = "image"

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


@dataclass(frozen=True, slots=True)
class Attachment:
    """The text of a file, a paste or piped input. Unlike typed text, it never reaches a web search."""

    name: str
    text: str
    page_starts: tuple[int, ...] = ()  # where each page or slide begins in `text`
    type: Literal["attachment"] = "attachment"


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so possibly invalid
    type: Literal["tool_call"] = "tool_call"

    @property
    def parsed_arguments(self) -> dict[str, Any]:
        """For formats that replay arguments as an object. Empty when they are not one."""
        try:
            parsed = json.loads(self.arguments)
        except (ValueError, RecursionError):
            return {}
        return parsed if isinstance(parsed, dict) else {}

    def as_openai(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": self.arguments}
        return {"id": self.id, "type": "function", "function": function}


@dataclass(frozen=True, slots=True)
class ToolResult:
    tool_call_id: str
    name: str
    arguments: str
    content: str
    is_error: bool = False
    type: Literal["tool_result"] = "tool_result"


Part = Text | Reasoning | Image | Attachment | ToolCall | ToolResult


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema


@dataclass(frozen=True, slots=True)
class Source:
    """One piece of evidence. An answer cites it as `[number]`."""

    kind: Literal["docs", "memory", "web", "conversation"]
    id: str  # the passage's or memory's id, the URL, or CONVERSATION/MESSAGE
    source: str  # the file, the kind of memory, the URL, or the conversation's title
    heading: str
    text: str
    score: float = 0.0
    collection: str | None = None
    page: int | None = None
    number: int = 0


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    parts: tuple[Part, ...]
    sources: tuple[Source, ...] = ()  # what an earlier answer rested on
    # Of a question, and None where it is not known: the query that was sent to the web for it, if any,
    # and whether the user's own files or memories bore on it.
    searched: str | None = None
    own_material: bool | None = None

    @classmethod
    def of(cls, role: Role, text: str) -> "Message":
        return cls(role, (Text(text),))

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))


@dataclass(frozen=True, slots=True)
class Progress:
    stage: Literal["reading", "embedding", "downloading"]
    done: int  # files, passages or bytes
    total: int


def new_call_id() -> str:
    return f"call_{token_hex(8)}"


# A model closes its reasoning at the start of a line, or straight after its last word or sentence.
# A tag that a sentence leads up to, or goes on after, is one that the answer talks about.
_END_OF_THINKING = re.compile(
    r"(?:^|(?<=[A-Za-z0-9.!?。！？])|(?<=[.!?] ))</think>(?! +[a-z]|[.,;:)\"'”。，、])", re.MULTILINE
)


def split_thinking(text: str) -> tuple[str, str]:
    """Reasoning and answer, for models that close a `<think>` which their template opened."""
    if "</think>" not in text or text.strip() == "</think>" or text.lstrip()[0] in "{[":
        return "", text
    for tag in _END_OF_THINKING.finditer(text):
        before = text[: tag.start()].strip().removeprefix("<think>").lstrip()
        in_code = before.count("`") % 2 or before.count("~~~") % 2
        if not in_code and before.count("<think>") <= before.count("</think>"):
            return before, text[tag.end() :].lstrip()
    return "", text

"""A turn: what is asked, and the stream of typed events that answers it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from agent_smith.access import OWNER, Caller
from agent_smith.agent.check.answer_check import AnswerCheck
from agent_smith.messages import (
    DEFAULT_PROFILE,
    Confidence,
    Message,
    Reasoning,
    Source,
    Text,
    ToolCall,
    ToolResult,
    ToolSpec,
    WebStatus,
)
from agent_smith.providers.base import FinishReason, Model, Notice, Options, Usage


@dataclass(frozen=True, slots=True)
class Approval:
    """A tool call that waits for the user's yes. `detail` is the exact command or URL."""

    tool_call_id: str
    name: str
    detail: str
    type: Literal["approval"] = "approval"


@dataclass(frozen=True, slots=True)
class TurnRequest:
    messages: tuple[Message, ...]
    model: str | None = None
    profile: str = DEFAULT_PROFILE
    collections: tuple[str, ...] | None = None  # None: all that this model may see
    web_search: bool | None = None  # None: the provider's default
    options: Options = field(default_factory=Options)
    client_tools: tuple[ToolSpec, ...] = ()
    approve: Callable[[Approval], Awaitable[bool]] | None = None  # None: nobody can be asked
    caller: Caller = OWNER
    # Gets the grounding and the receipt of a turn that is stopped or fails, and so has no `Finished`.
    on_unfinished: Callable[["Grounding", "Receipt"], None] | None = None
    temporary: bool = False  # the user chose a chat that is not kept
    web_query: str | None = None  # a search that the user has seen and agreed to
    more_evidence: bool = False
    past_conversations: bool = False  # the user lets a remote model read them
    conversation_id: str | None = None  # None for a client that brings its own history
    prompt_cache_key: str | None = None  # such a client's name for requests that begin alike

    @property
    def from_program(self) -> bool:
        """It brings its own tools or format, and passes through."""
        return bool(self.client_tools or self.options.response_format)

    def up_to_the_question(self) -> list[Message]:
        """What was said, ending in the user's last message."""
        last = max(at for at, message in enumerate(self.messages) if message.role == "user")
        return [message for message in self.messages[: last + 1] if message.role != "system"]


@dataclass(frozen=True, slots=True)
class WebUse:
    status: WebStatus = "off"
    query: str | None = None

    @property
    def sent(self) -> str | None:
        return None if self.status == "offered" else self.query


@dataclass(frozen=True, slots=True)
class Grounding:
    confidence: Confidence | None = None  # None on turns that ask for no facts
    sources: tuple[Source, ...] = ()
    web: WebUse = WebUse()
    own_material: bool | None = None  # the user's files or memories bear on it; None: not known
    memory_offer: str | None = None  # what the message asked to be remembered; it is not saved


@dataclass(frozen=True, slots=True)
class StepProgress:
    """What a step that takes a while is doing, in words for the user. These come before `Started`."""

    step: str
    doing: str
    lasts: bool = False  # it describes the model's reading too, so it holds until the first word
    type: Literal["progress"] = "progress"


Report = Callable[[StepProgress], None]


@dataclass(frozen=True, slots=True)
class Started:
    """The evidence is chosen, and the model begins to read."""

    model: Model
    grounding: Grounding
    type: Literal["started"] = "started"


@dataclass(frozen=True, slots=True)
class Regrounded:
    """A tool has changed what the answer rests on."""

    grounding: Grounding
    type: Literal["regrounded"] = "regrounded"


@dataclass(frozen=True, slots=True)
class ToolStarted:
    """A call that runs here. A bare `ToolCall` is one for the client's own tools."""

    call: ToolCall
    type: Literal["tool_started"] = "tool_started"


@dataclass(frozen=True, slots=True)
class LeftOut:
    what: str
    why: str
    source: Source | None = None


@dataclass(frozen=True, slots=True)
class Departure:
    """Something that left this machine."""

    to: str
    what: str


@dataclass(frozen=True, slots=True)
class SentMessage:
    role: str
    text: str


@dataclass(frozen=True, slots=True)
class Receipt:
    model: str
    prompt: tuple[SentMessage, ...]
    tools: tuple[str, ...]
    sources: tuple[Source, ...]
    left_out: tuple[LeftOut, ...]
    departures: tuple[Departure, ...]
    seconds: dict[str, float]  # by step


@dataclass(frozen=True, slots=True)
class Finished:
    """The last event of a turn that did not fail. A failed turn raises `SmithError` instead."""

    reason: FinishReason
    usage: Usage
    tokens_per_second: float | None
    window_used: float  # 0 to 1
    check: AnswerCheck | None
    receipt: Receipt
    type: Literal["finished"] = "finished"


Event = (
    StepProgress
    | Started
    | Regrounded
    | Text
    | Reasoning
    | Notice
    | ToolStarted
    | ToolResult
    | ToolCall
    | Finished
)

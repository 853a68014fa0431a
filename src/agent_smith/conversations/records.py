"""What is kept of a conversation."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from agent_smith.agent.check.answer_check import AnswerCheck
from agent_smith.agent.events import Grounding
from agent_smith.config.schema import Thinking
from agent_smith.errors import NotFoundError
from agent_smith.messages import Attachment, Image, Part, Text
from agent_smith.providers.base import FinishReason, Model, Notice, Usage
from agent_smith.websearch.query import MAX_CHARACTERS

Status = Literal["complete", "streaming", "stopped", "interrupted", "failed"]
UserPart = Text | Image | Attachment


@dataclass(frozen=True, slots=True)
class ConversationSettings:
    """None leaves a setting to the config."""

    model: str | None = None
    system_prompt: str = ""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    thinking: Thinking | None = None
    collections: tuple[str, ...] | None = None
    web_search: bool | None = None


@dataclass(frozen=True, slots=True)
class Retry:
    """What is to be different when a question is answered again."""

    web_query: Annotated[str, Field(min_length=1, max_length=MAX_CHARACTERS)] | None = None
    more_evidence: bool = False
    past_conversations: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class AnswerDetails:
    """How an assistant's message was made, as far as it got."""

    model: Model | None = None
    grounding: Grounding = field(default_factory=Grounding)
    notices: tuple[Notice, ...] = ()
    reason: FinishReason | None = None
    usage: Usage | None = None
    tokens_per_second: float | None = None
    window_used: float | None = None
    check: AnswerCheck | None = None
    error: Failure | None = None
    has_receipt: bool = False


@dataclass(frozen=True, slots=True)
class SavedMessage:
    """Ids count from 1 within a conversation, so a parent always comes before its children."""

    id: int
    parent_id: int | None
    role: Literal["user", "assistant"]
    parts: tuple[Annotated[Part, Field(discriminator="type")], ...]
    created_at: float
    status: Status = "complete"
    private: bool | None = None  # typed with the web off; None while that is not known
    answer: AnswerDetails | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))


@dataclass(frozen=True, slots=True)
class ConversationSummary:
    id: str
    title: str
    pinned: bool
    created_at: float
    updated_at: float


@dataclass(frozen=True, slots=True)
class Conversation(ConversationSummary):
    origin: str  # where it was first made, such as `chatgpt:<id>`; a profile holds each origin once
    messages: tuple[SavedMessage, ...] = ()
    leaf_id: int | None = None  # the end of the branch on show
    settings: ConversationSettings = ConversationSettings()
    temporary: bool = False

    def message(self, message_id: int) -> SavedMessage:
        if not 1 <= message_id <= len(self.messages):
            raise no_such_message(message_id)
        return self.messages[message_id - 1]

    def path_to(self, message_id: int | None) -> list[SavedMessage]:
        path = []
        while message_id is not None:
            path.append(self.message(message_id))
            message_id = path[-1].parent_id
        return path[::-1]

    def branch(self) -> list[SavedMessage]:
        return self.path_to(self.leaf_id)


@dataclass(frozen=True, slots=True)
class ConversationPage:
    conversations: tuple[ConversationSummary, ...]
    next_cursor: str | None


@dataclass(frozen=True, slots=True)
class Fragment:
    text: str
    match: bool


@dataclass(frozen=True, slots=True)
class ConversationHit:
    conversation: ConversationSummary
    message_id: int | None  # None: only the title matched
    snippet: tuple[Fragment, ...]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question, and the answer to it that has just begun."""

    conversation: ConversationSummary
    question: SavedMessage
    answer: SavedMessage


def no_such_message(message_id: int) -> NotFoundError:
    return NotFoundError(f"This conversation has no message {message_id}.")

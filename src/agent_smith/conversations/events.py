"""What someone who follows an answer sees."""

from dataclasses import dataclass
from typing import Literal

from agent_smith.agent.events import Approval, Regrounded, Started, StepProgress, ToolStarted
from agent_smith.conversations.records import SavedMessage
from agent_smith.messages import Reasoning, Text, ToolResult
from agent_smith.providers.base import Notice


@dataclass(frozen=True, slots=True)
class Decided:
    """The reply to an `Approval`, from whichever tab gave it."""

    tool_call_id: str
    allowed: bool
    type: Literal["decided"] = "decided"


@dataclass(frozen=True, slots=True)
class ReasoningFound:
    """The latest run of text has turned out to be reasoning, with its closing tag. This takes its place."""

    reasoning: str
    type: Literal["reasoning_found"] = "reasoning_found"


@dataclass(frozen=True, slots=True)
class Ended:
    """Always the last event, also after a failure or a stop. `message` is the answer as it was saved."""

    message: SavedMessage
    type: Literal["ended"] = "ended"


LiveEvent = (
    StepProgress
    | Started
    | Regrounded
    | Text
    | Reasoning
    | Notice
    | ToolStarted
    | ToolResult
    | Approval
    | Decided
    | ReasoningFound
    | Ended
)

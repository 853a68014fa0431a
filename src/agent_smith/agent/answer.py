"""A whole turn, for callers that do not stream."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from agent_smith.agent.check.answer_check import AnswerCheck
from agent_smith.agent.events import Event, Finished, Grounding, Receipt, Regrounded, Started
from agent_smith.messages import Reasoning, Text, ToolCall, ToolResult, split_thinking
from agent_smith.providers.base import FinishReason, Notice, Usage


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    reasoning: str
    model: str
    finish_reason: FinishReason
    grounding: Grounding
    check: AnswerCheck | None
    notices: tuple[Notice, ...]
    tool_calls: tuple[ToolCall, ...]  # for the caller's own tools
    tool_results: tuple[ToolResult, ...]  # of the tools that ran here
    usage: Usage
    receipt: Receipt


async def collect(turn: AsyncGenerator[Event, None]) -> Answer:
    async with aclosing(turn):
        return answer_of([event async for event in turn])


def answer_of(turn: Sequence[Event]) -> Answer:
    *events, finished = turn
    groundings = [event.grounding for event in events if isinstance(event, Started | Regrounded)]
    assert isinstance(finished, Finished)
    thought, text = split_thinking("".join(event.text for event in events if isinstance(event, Text)))
    return Answer(
        text=text,
        reasoning="".join(event.text for event in events if isinstance(event, Reasoning)) + thought,
        model=finished.receipt.model,
        finish_reason=finished.reason,
        grounding=groundings[-1],
        check=None if thought else finished.check,  # its offsets count the thought too
        notices=tuple(event for event in events if isinstance(event, Notice)),
        tool_calls=tuple(event for event in events if isinstance(event, ToolCall)),
        tool_results=tuple(event for event in events if isinstance(event, ToolResult)),
        usage=finished.usage,
        receipt=finished.receipt,
    )

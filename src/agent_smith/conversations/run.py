"""One answer under way: its events so far, and whoever waits for more."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agent_smith.access import Caller
from agent_smith.agent.events import Approval, Finished, Grounding, Receipt, Regrounded, Started, ToolStarted
from agent_smith.conversations.events import Decided, Ended, LiveEvent, ReasoningFound
from agent_smith.conversations.records import AnswerDetails, Failure, SavedMessage, Status
from agent_smith.errors import ConflictError, ForbiddenError
from agent_smith.messages import Part, Reasoning, Text, ToolCall, ToolResult, split_thinking
from agent_smith.providers.base import Notice

NOT_RUN = "Not run: the answer ended before the user allowed this."


class AnswerEvents:
    def __init__(self) -> None:
        self.events: list[LiveEvent] = []
        self.on_growth: Callable[[], None] = lambda: None
        self._is_over = False
        self._grew = asyncio.Event()

    def extend(self, events: Sequence[LiveEvent]) -> None:
        self.events += events
        self._is_over |= isinstance(events[-1], Ended)
        self._grew.set()
        self.on_growth()

    def abandon(self) -> None:
        self._is_over = True
        self._grew.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        """Or until the answer is over."""
        while not (condition() or self._is_over):
            self._grew.clear()
            await self._grew.wait()

    async def follow(self) -> AsyncGenerator[LiveEvent, None]:
        """From the start. A slow reader gets longer pieces of text, and holds nobody up."""
        seen = 0
        while True:
            await self.until(lambda: seen < len(self.events))  # noqa: B023 - called before `seen` changes
            if not (news := self.events[seen:]):
                return
            seen += len(news)
            for event in _joined(news):
                yield event

    def waiting_at(self, tool_call_id: str) -> int | None:
        """The place among the events at which this call waits for approval."""
        waiting = (
            place
            for place, event in enumerate(self.events)
            if isinstance(event, Approval) and event.tool_call_id == tool_call_id
        )
        return next((place for place in waiting if self.decision(place) is None), None)

    def decision(self, place: int) -> bool | None:
        """Whether the approval at that place was given; None until it is decided."""
        asked, *later = self.events[place:]
        assert isinstance(asked, Approval)
        replies = (event for event in later if isinstance(event, Decided))
        return next((reply.allowed for reply in replies if reply.tool_call_id == asked.tool_call_id), None)


class RunningAnswer(AnswerEvents):
    def __init__(self, conversation_id: str, empty_answer: SavedMessage, caller: Caller) -> None:
        super().__init__()
        self.conversation_id = conversation_id
        self.caller = caller
        self.message_id = empty_answer.id
        self.finished: Finished | None = None
        self.receipt: Receipt | None = None
        self.halted: asyncio.Future[Status] = asyncio.get_running_loop().create_future()
        self.empty_answer = empty_answer
        self._latest_text: str | None = ""  # None once its reasoning has been found
        self._approvals: dict[str, asyncio.Future[bool]] = {}

    def add(self, event: LiveEvent) -> None:
        if isinstance(event, Reasoning | ToolStarted):
            self._latest_text = ""
        self.extend(self._marking_reasoning(event) if isinstance(event, Text) else [event])

    def _marking_reasoning(self, piece: Text) -> list[LiveEvent]:
        """Waits for the answer's first word, which tells a closing tag from one that is talked about."""
        if self._latest_text is None:
            return [piece]
        self._latest_text += piece.text
        reasoning, answer = split_thinking(self._latest_text)
        if answer in ("", self._latest_text):
            return [piece]
        self._latest_text = None
        return [Text(piece.text.removesuffix(answer)), ReasoningFound(reasoning), Text(answer)]

    def halt(self, status: Status) -> None:
        if not self.halted.done():
            self.halted.set_result(status)

    async def approve(self, approval: Approval) -> bool:
        self._approvals[approval.tool_call_id] = asyncio.get_running_loop().create_future()
        self.add(approval)
        return await self._approvals[approval.tool_call_id]

    def decide(self, tool_call_id: str, allow: bool) -> None:
        reply = self._approvals.pop(tool_call_id, None)
        if reply is None or reply.done():
            raise not_waiting()
        reply.set_result(allow)
        self.add(Decided(tool_call_id, allow))

    def decide_at(self, place: int, allow: bool) -> None:
        """For another replica, which learns the outcome from the events."""
        asked = self.events[place]
        if isinstance(asked, Approval) and self.decision(place) is None and not self.halted.done():
            self.decide(asked.tool_call_id, allow)

    def keep_unfinished(self, grounding: Grounding, receipt: Receipt) -> None:
        self.add(Regrounded(grounding))  # a search may have left before there was an answer
        self.receipt = receipt

    def message(self, status: Status = "streaming", error: Failure | None = None) -> SavedMessage:
        parts: list[Part] = []
        answer = AnswerDetails(error=error)
        for event in _joined([event for event in self.events if not isinstance(event, ReasoningFound)]):
            match event:
                case Started(model, grounding):
                    answer = replace(answer, model=model, grounding=grounding)
                case Regrounded(grounding):
                    answer = replace(answer, grounding=grounding)
                case Notice():
                    answer = replace(answer, notices=(*answer.notices, event))
                case ToolStarted(call):
                    parts.append(call)
                case Text() | Reasoning() | ToolResult():
                    parts.append(event)
        if status != "streaming":
            unanswered = [part for part in parts if isinstance(part, ToolCall) and part.id in self._approvals]
            parts += [ToolResult(c.id, c.name, c.arguments, NOT_RUN, is_error=True) for c in unanswered]
        answer = replace(answer, has_receipt=self.receipt is not None)
        if end := self.finished:
            answer = replace(
                answer,
                reason=end.reason,
                usage=end.usage,
                tokens_per_second=end.tokens_per_second,
                window_used=end.window_used,
                check=end.check,
            )
        apart = [piece for part in parts for piece in _thinking_apart(part)]
        if apart != parts:
            answer = replace(answer, check=None)  # its offsets count the reasoning too
        return replace(self.empty_answer, parts=tuple(apart), status=status, answer=answer)


def refuse_foreign_decision(asked_by_operator: bool, caller: Caller) -> None:
    if asked_by_operator and not caller.operator:  # two keys may share a profile
        raise ForbiddenError("Only an operator's key may decide this tool call.", code="operator_only")


def not_waiting() -> ConflictError:
    return ConflictError(
        "That tool call is not waiting for approval. It was decided, or the answer has ended."
    )


def _thinking_apart(part: Part) -> list[Part]:
    """Some templates open `<think>` in the prompt, so only its end shows that the text was reasoning."""
    if not isinstance(part, Text):
        return [part]
    reasoning, answer = split_thinking(part.text)
    return [Reasoning(reasoning), Text(answer)] if reasoning else [Text(answer)]


def _joined(events: Sequence[LiveEvent]) -> Iterator[LiveEvent]:
    for _, group in groupby(events, type):
        alike = list(group)
        pieces = [event for event in alike if isinstance(event, Text | Reasoning)]
        yield from [replace(pieces[0], text="".join(piece.text for piece in pieces))] if pieces else alike

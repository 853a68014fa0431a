"""One answer under way: its events so far, and whoever waits for more."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from agent_smith.access import Caller
from agent_smith.agent.events import Approval, Finished, Receipt, Started, ToolStarted
from agent_smith.conversations.events import Decided, Ended, LiveEvent
from agent_smith.conversations.records import AnswerDetails, Failure, SavedMessage, Status
from agent_smith.errors import ConflictError
from agent_smith.messages import Part, Reasoning, Text, ToolResult, split_thinking
from agent_smith.providers.base import Notice


class RunningAnswer:
    def __init__(self, empty_answer: SavedMessage, caller: Caller) -> None:
        self.caller = caller
        self.message_id = empty_answer.id
        self.events: list[LiveEvent] = []
        self.finished: Finished | None = None
        self.receipt: Receipt | None = None
        self.halted: asyncio.Future[Status] = asyncio.get_running_loop().create_future()
        self._empty_answer = empty_answer
        self._grew = asyncio.Event()
        self._approvals: dict[str, asyncio.Future[bool]] = {}

    def add(self, event: LiveEvent) -> None:
        self.events.append(event)
        self._grew.set()

    def halt(self, status: Status) -> None:
        if not self.halted.done():
            self.halted.set_result(status)

    async def follow(self) -> AsyncGenerator[LiveEvent, None]:
        """From the start. A slow reader gets longer pieces of text, and holds nobody up."""
        seen = 0
        while True:
            while seen == len(self.events):
                self._grew.clear()
                await self._grew.wait()
            news, seen = self.events[seen:], len(self.events)
            for event in _joined(news):
                yield event
                if isinstance(event, Ended):
                    return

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

    def keep_receipt(self, receipt: Receipt) -> None:
        self.receipt = receipt

    def message(self, status: Status = "streaming", error: Failure | None = None) -> SavedMessage:
        parts: list[Part] = []
        answer = AnswerDetails(error=error)
        for event in _joined(self.events):
            match event:
                case Started(model, grounding):
                    answer = replace(answer, model=model, grounding=grounding)
                case Notice():
                    answer = replace(answer, notices=(*answer.notices, event))
                case ToolStarted(call):
                    parts.append(call)
                case Text() | Reasoning() | ToolResult():
                    parts.append(event)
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
        # Some templates open `<think>` in the prompt, so only its end shows that the text was reasoning.
        if parts and isinstance(parts[0], Text) and (split := split_thinking(parts[0].text))[0]:
            parts[:1] = Reasoning(split[0]), Text(split[1])
            answer = replace(answer, check=None)  # its offsets count the reasoning too
        return replace(self._empty_answer, parts=tuple(parts), status=status, answer=answer)


def not_waiting() -> ConflictError:
    return ConflictError(
        "That tool call is not waiting for approval. It was decided, or the answer has ended."
    )


def _joined(events: Sequence[LiveEvent]) -> Iterator[LiveEvent]:
    for _, group in groupby(events, type):
        alike = list(group)
        pieces = [event for event in alike if isinstance(event, Text | Reasoning)]
        yield from [replace(pieces[0], text="".join(piece.text for piece in pieces))] if pieces else alike

"""Streams the model's answer, running tools as it asks."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable, MutableMapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

from agent_smith.agent.events import Approval, Event, LeftOut, Regrounded
from agent_smith.agent.plan import Plan
from agent_smith.agent.prompt.history import as_shown
from agent_smith.agent.prompt.window import too_long
from agent_smith.agent.record import TurnRecord
from agent_smith.agent.tool_round import run_tools
from agent_smith.errors import ContextOverflowError
from agent_smith.messages import Message, Reasoning, Text, ToolCall, ToolResult, new_call_id
from agent_smith.providers.base import Done, FinishReason, ModelEvent, Notice, Prompt, Usage
from agent_smith.text.tokens import tokens_in
from agent_smith.tools.toolbox import Offer
from agent_smith.tools.written_call import written_client_call

_SQUEEZES = (1.5, 2.3, 3.6)
# How a reply begins when a small model writes its tool call as text.
_CALL_START = re.compile(r'\s*(```(json)?|<tool_call>)?\s*\{\s*"(name|type|function)"')
_CALL_OPENERS = ("{", "```", "<tool_call>")
_CallReader = Callable[[str], ToolCall | None]


class Loop:
    def __init__(
        self,
        plan: Plan,
        record: TurnRecord,
        max_iterations: int,
        approve: Callable[[Approval], Awaitable[bool]] | None,
    ) -> None:
        self._provider, self._layout, self._offer = plan.provider, plan.layout, plan.offer
        self.reply = plan.reply
        self._record = record
        self._max_iterations = max_iterations
        self._approve = approve
        self.prompt, self._fitting = plan.layout.prompt()
        self.replay: MutableMapping[str, Any] = {}
        self.text: list[str] = []
        self.results: list[ToolResult] = []
        self.reason: FinishReason = "stop"
        self.usage = Usage()
        self.window_tokens = 0
        self._tools_refused = False  # so the provider sent the prompt without them
        self.reading_seconds: float | None = None  # of the first round
        self.writing_seconds = 0.0

    async def run(self) -> AsyncGenerator[Event, None]:
        if self.reply:
            self.text.append(self.reply)
            yield Text(self.reply)
            return
        offer = self._offer if self.prompt.tools else None
        recover = offer.recover if offer else _client_call_reader(self.prompt)
        used_ids = {
            p.id for message in self.prompt.messages for p in message.parts if isinstance(p, ToolCall)
        }
        for round_number in range(1, self._max_iterations + 1):
            calls: list[ToolCall] = []
            thoughts: list[str] = []
            spoken = len(self.text)
            start, first = perf_counter(), 0.0
            events = self._chat() if round_number == 1 else self._send()
            async with aclosing(_recovering_calls(events, recover) if recover else events) as stream:
                async for event in stream:
                    if isinstance(event, Done):
                        self._count(event, spoken, start, first or perf_counter())
                    elif offer and isinstance(event, ToolCall):
                        # Some servers repeat ids, and a yes to one call must never fit another.
                        calls.append(replace(event, id=new_call_id()) if event.id in used_ids else event)
                        used_ids.add(calls[-1].id)
                    else:
                        if isinstance(event, Text):
                            first = first or perf_counter()
                            if spoken and len(self.text) == spoken and not self.text[-1].endswith("\n"):
                                event = Text("\n\n" + event.text)
                            self.text.append(event.text)
                        elif isinstance(event, Reasoning):
                            first = first or perf_counter()
                            thoughts.append(event.text)
                        elif event == Notice.no_tools(self.prompt.model.id):
                            self._tools_refused = True
                            self._record.prompt = replace(self.prompt, tools=())
                        yield event
            # Arguments that were cut off must not run.
            if not (offer and calls) or self.reason in ("length", "content_filter"):
                return
            if round_number < self._max_iterations:
                async with aclosing(self._run_tools(offer, calls)) as steps:
                    async for step in steps:
                        yield step
                self._append([Reasoning("".join(thoughts)), Text("".join(self.text[spoken:]).strip())], calls)
        self.reason = "length"
        stopped = f"Stopped after {self._max_iterations} rounds of tool calls (agent.max_iterations)."
        self.text.append(f"\n\n{stopped}" if self.text else stopped)
        yield Text(self.text[-1])

    def _send(self) -> AsyncGenerator[ModelEvent, None]:
        if self._record.prompt is None:
            self._record.note_sending(self._provider, self.prompt.model, "the prompt")
        self._record.prompt = replace(self.prompt, tools=()) if self._tools_refused else self.prompt
        return self._provider.chat(replace(self.prompt, replay=self.replay))

    async def _chat(self) -> AsyncGenerator[ModelEvent, None]:
        """The first round. A prompt that the server finds too long is fitted more tightly."""
        await self._fit_exactly()
        squeezes, began = iter(_SQUEEZES), False
        while True:
            try:
                async with aclosing(self._send()) as events:
                    async for event in events:
                        if not began:
                            began = True
                            for notice in self._fitting:
                                self._record.left_out.append(LeftOut("Conversation", notice.message))
                                yield notice
                        yield event
                return
            except ContextOverflowError as error:
                if began:
                    raise
                refused = self.prompt.messages
                while self.prompt.messages == refused:
                    if (squeeze := next(squeezes, None)) is None:
                        raise too_long(self.prompt.model, "The request") from error
                    self.prompt, self._fitting = self._layout.prompt(squeeze)

    async def _fit_exactly(self) -> None:
        """Where an estimate cut the question or left no room to answer, the provider's own count decides."""
        window, estimate = self.prompt.model.window, self.prompt.estimated_tokens
        exact = await self._provider.count_tokens(self.prompt) if estimate > window // 8 else None
        if exact and (exact > window * 7 // 8 or any(one.code == "message_cut" for one in self._fitting)):
            self.prompt, self._fitting = self._layout.prompt(exact / estimate)

    def _count(self, done: Done, spoken: int, start: float, first: float) -> None:
        usage = done.usage or Usage(self.prompt.estimated_tokens, tokens_in("".join(self.text[spoken:])))
        self.reason = done.reason
        self.window_tokens = usage.prompt_tokens + usage.completion_tokens
        self.usage = Usage(
            self.usage.prompt_tokens + usage.prompt_tokens,
            self.usage.completion_tokens + usage.completion_tokens,
            self.usage.cached_tokens + usage.cached_tokens,
        )
        self.reading_seconds = self.reading_seconds or done.reading_seconds or first - start
        self.writing_seconds += perf_counter() - first

    async def _run_tools(self, offer: Offer, calls: list[ToolCall]) -> AsyncGenerator[Event, None]:
        record, before = self._record, self._record.grounding
        with record.timing("tools"):
            async with aclosing(run_tools(calls, offer, self._approve, record)) as events:
                async for event in events:
                    if isinstance(event, ToolResult):
                        self.results.append(event)
                    yield event
        if not all(result.is_error for result in self.results):
            # The band graded the first search, and the answer may now rest on what a tool gave.
            confidence = None if before.confidence == "low" else before.confidence
            record.grounding = replace(record.grounding, confidence=confidence, own_material=True)
        if record.grounding != before:
            yield Regrounded(record.grounding)

    def _append(self, said: Sequence[Text | Reasoning], calls: list[ToolCall]) -> None:
        """Only ever appends: caches and signed thinking depend on what came before."""
        by_call = {result.tool_call_id: result for result in self.results}
        results, model = [by_call[call.id] for call in calls], self.prompt.model
        free = model.window * 7 // 8 - max(self.window_tokens, self.prompt.estimated_tokens)
        each = max(48, min(free // 2, 16_000) // len(results))  # half stays for later rounds
        exchange = (
            Message("assistant", (*(part for part in said if part.text), *calls)),
            Message("tool", tuple(as_shown(result, each, self._record.left_out) for result in results)),
        )
        options = replace(self.prompt.options, tool_choice=None)
        self.prompt = replace(self.prompt, messages=(*self.prompt.messages, *exchange), options=options)


def _client_call_reader(prompt: Prompt) -> _CallReader | None:
    """JSON is the answer itself where the client asked for JSON, or for no call."""
    if prompt.options.response_format or prompt.options.tool_choice == "none" or not prompt.tools:
        return None
    return partial(written_client_call, tools=prompt.tools)


async def _recovering_calls(
    events: AsyncGenerator[ModelEvent, None], recover: _CallReader
) -> AsyncGenerator[ModelEvent, None]:
    """Holds back a reply that may be nothing but a tool call written as text."""
    held: str | None = ""
    async with aclosing(events):
        async for event in events:
            if held is not None and isinstance(event, Text):
                held += event.text
                start = held.lstrip()
                undecided = len(start) < 32 and any(start[: len(o)] == o[: len(start)] for o in _CALL_OPENERS)
                if not (undecided or _CALL_START.match(held)):
                    yield Text(held)
                    held = None
                continue
            if held and isinstance(event, Done | ToolCall):
                call = recover(held) if isinstance(event, Done) else None
                yield call or Text(held)
                if call and isinstance(event, Done) and event.reason == "stop":
                    event = replace(event, reason="tool_calls")
                held = None
            yield event

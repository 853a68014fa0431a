"""Step 5 of a turn: streams the model's answer, running tools as it asks."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from time import perf_counter

from agent_smith.agent.events import Approval, Departure, Event, ToolStarted
from agent_smith.agent.plan import Plan
from agent_smith.agent.prompt.history import as_shown
from agent_smith.agent.prompt.window import too_long
from agent_smith.errors import ContextOverflowError
from agent_smith.messages import Message, Reasoning, Text, ToolCall, ToolResult, new_call_id
from agent_smith.providers.base import Done, FinishReason, ModelEvent, Notice, Prompt, Usage
from agent_smith.text.tokens import message_tokens, tokens_in
from agent_smith.tools.toolbox import Offer

_SQUEEZES = (1.5, 2.3, 3.6)
# How a reply begins when a small model writes its tool call as text.
_CALL_START = re.compile(r'\s*(```(json)?|<tool_call>)?\s*\{\s*"(name|type|function)"')
_CALL_OPENERS = ("{", "```", "<tool_call>")


class Loop:
    def __init__(
        self, plan: Plan, max_iterations: int, approve: Callable[[Approval], Awaitable[bool]] | None
    ) -> None:
        self._plan = plan
        self._max_iterations = max_iterations
        self._approve = approve
        self.prompt, self.fitting = plan.lay_out()
        self.text: list[str] = []
        self.results: list[ToolResult] = []
        self.reason: FinishReason = "stop"
        self.usage = Usage()
        self.window_tokens = 0
        self.tools_refused = False  # so the provider sent the prompt without them
        self.reading_seconds: float | None = None  # of the first round
        self.writing_seconds = 0.0

    async def run(self) -> AsyncGenerator[Event, None]:
        offer = self._plan.offer if self.prompt.tools else None
        used_ids = {
            p.id for message in self.prompt.messages for p in message.parts if isinstance(p, ToolCall)
        }
        for round_number in range(1, self._max_iterations + 1):
            calls: list[ToolCall] = []
            thoughts: list[str] = []
            spoken = len(self.text)
            start, first = perf_counter(), 0.0
            events = self._chat() if round_number == 1 else self._plan.provider.chat(self.prompt)
            async with aclosing(_recovering_calls(events, offer) if offer else events) as stream:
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
                        elif event == Notice.no_tools(self._plan.model.id):
                            self.tools_refused = True
                        yield event
            # Arguments that were cut off must not run.
            if not (offer and calls) or self.reason in ("length", "content_filter"):
                return
            if round_number < self._max_iterations:
                results: dict[int, ToolResult] = {}
                async with aclosing(self._run_tools(offer, calls, results)) as steps:
                    async for step in steps:
                        yield step
                said: list[Text | Reasoning] = [
                    Reasoning("".join(thoughts)),
                    Text("".join(self.text[spoken:]).strip()),
                ]
                self._append(said, calls, [results[index] for index in range(len(calls))])
        self.reason = "length"
        stopped = f"Stopped after {self._max_iterations} rounds of tool calls (agent.max_iterations)."
        self.text.append(f"\n\n{stopped}" if self.text else stopped)
        yield Text(self.text[-1])

    async def _chat(self) -> AsyncGenerator[ModelEvent, None]:
        """The first round. A prompt that the server finds too long is fitted more tightly."""
        squeezes, began = iter(_SQUEEZES), False
        while True:
            try:
                async with aclosing(self._plan.provider.chat(self.prompt)) as events:
                    async for event in events:
                        if not began:
                            began = True
                            for notice in self.fitting:
                                yield notice
                        yield event
                return
            except ContextOverflowError as error:
                if began:
                    raise
                refused = self.prompt.messages
                while self.prompt.messages == refused:
                    if (squeeze := next(squeezes, None)) is None:
                        raise too_long(self._plan.model, "The request") from error
                    self.prompt, self.fitting = self._plan.lay_out(squeeze)

    def _count(self, done: Done, spoken: int, start: float, first: float) -> None:
        usage = done.usage or Usage(_estimate(self.prompt), tokens_in("".join(self.text[spoken:])))
        self.reason = done.reason
        self.window_tokens = usage.prompt_tokens + usage.completion_tokens
        self.usage = Usage(
            self.usage.prompt_tokens + usage.prompt_tokens,
            self.usage.completion_tokens + usage.completion_tokens,
            self.usage.cached_tokens + usage.cached_tokens,
        )
        self.reading_seconds = self.reading_seconds or done.reading_seconds or first - start
        self.writing_seconds += perf_counter() - first

    async def _run_tools(
        self, offer: Offer, calls: list[ToolCall], results: dict[int, ToolResult]
    ) -> AsyncGenerator[ToolStarted | ToolResult, None]:
        """Questions come one at a time; what may run, runs side by side."""
        start = perf_counter()
        running: dict[asyncio.Task[ToolResult], int] = {}
        try:
            for index, call in enumerate(calls):
                yield ToolStarted(call)
                detail = offer.question(call)
                if detail is None or (
                    self._approve and await self._approve(Approval(call.id, call.name, detail))
                ):
                    running[asyncio.create_task(offer.run(call))] = index
                    if destination := offer.destination(call):
                        self._plan.departures.append(Departure(destination, f"{call.name} {call.arguments}"))
                else:
                    denial = "The user did not allow this."
                    results[index] = ToolResult(call.id, call.name, call.arguments, denial, is_error=True)
                    yield results[index]
            while running:
                finished, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in sorted(finished, key=running.__getitem__):
                    results[running.pop(task)] = result = task.result()
                    yield result
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
            self._plan.seconds["tools"] = self._plan.seconds.get("tools", 0) + perf_counter() - start

    def _append(
        self, said: Sequence[Text | Reasoning], calls: list[ToolCall], results: list[ToolResult]
    ) -> None:
        """Only ever appends: caches and signed thinking depend on what came before."""
        self.results += results
        model = self._plan.model
        free = model.window * 7 // 8 - max(self.window_tokens, _estimate(self.prompt))
        each = max(48, min(free // 2, 16_000) // len(results))  # half stays for later rounds
        exchange = (
            Message("assistant", (*(part for part in said if part.text), *calls)),
            Message("tool", tuple(as_shown(result, each) for result in results)),
        )
        options = replace(self.prompt.options, tool_choice=None)
        self.prompt = replace(self.prompt, messages=(*self.prompt.messages, *exchange), options=options)


def _estimate(prompt: Prompt) -> int:
    return tokens_in(prompt.system) + sum(map(message_tokens, prompt.messages))


async def _recovering_calls(
    events: AsyncGenerator[ModelEvent, None], offer: Offer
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
                yield (offer.recover(held) if isinstance(event, Done) else None) or Text(held)
                held = None
            yield event

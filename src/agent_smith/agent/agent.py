"""One turn, from request to receipt. Every front goes through here."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from time import perf_counter

from agent_smith.agent.check.answer_check import AnswerCheck, check_answer
from agent_smith.agent.events import Event, Finished, Grounding, Receipt, Started, TurnRequest
from agent_smith.agent.loop import Loop
from agent_smith.agent.plan import Plan, Planner
from agent_smith.agent.read_ahead import ReadAhead
from agent_smith.agent.receipt import receipt_of
from agent_smith.memory.commands import is_command
from agent_smith.memory.memories import Memories
from agent_smith.messages import Attachment, Text
from agent_smith.metrics import TurnMetrics
from agent_smith.providers.base import Model, Usage
from agent_smith.providers.quote import QUOTE

_MEMORY = Model("builtin/memory", "builtin", "memory", remote=False, window=0)


class Agent:
    def __init__(self, planner: Planner, memories: Memories, *, one_shot: bool) -> None:
        """`one_shot` is for a process that ends with its answer, and so has nothing to read ahead for."""
        self.planner = planner
        self.metrics = TurnMetrics()
        self._memories = memories
        self._one_shot = one_shot
        self._read_ahead = ReadAhead(planner)

    async def turn(self, request: TurnRequest) -> AsyncGenerator[Event, None]:
        """Raises `SmithError` if the turn fails, at any point. Closing the generator cancels the model."""
        if (reply := await self._run_command(request)) is not None:
            yield Started(_MEMORY, Grounding())
            yield Text(reply)
            yield Finished("stop", Usage(), None, 0.0, None, Receipt(_MEMORY.id, (), (), (), (), (), {}))
            return
        planner = self.planner
        with (
            self.metrics.watching(request.caller) as watched,
            self._read_ahead.giving_way(request),
            planner.library.quiet(),
        ):
            start = perf_counter()
            plan = await planner.plan(request)
            loop = Loop(plan, planner.config.agent.max_iterations, request.approve)
            unread = planner.reading_speed.unread_tokens(loop.prompt)
            plan.seconds["preparing"] = perf_counter() - start
            watched.loop, watched.preparing = loop, plan.seconds["preparing"]
            try:
                yield Started(plan.model, plan.grounding)
                for notice in plan.notices:
                    yield notice
                async with aclosing(loop.run()) as events:
                    async for event in events:
                        yield event
            except BaseException:
                if request.on_unfinished:
                    request.on_unfinished(receipt_of(plan, loop))
                raise
        answer = "".join(loop.text)
        plan.seconds |= {"reading": loop.reading_seconds or 0.0, "writing": loop.writing_seconds}
        check = await self._check(request, plan, loop, answer)
        if plan.model is not QUOTE:
            await planner.reading_speed.observe(plan.model, unread, loop.reading_seconds or 0.0)
        if not plan.from_program:
            planner.recent.note_answer(request.profile, answer, plan.grounding.sources)
            if not self._one_shot:
                self._read_ahead.after(request, answer)
        written = loop.usage.completion_tokens
        yield Finished(
            reason=loop.reason,
            usage=loop.usage,
            tokens_per_second=round(written / loop.writing_seconds, 1)
            if loop.writing_seconds > 0.05
            else None,
            window_used=min(1.0, loop.window_tokens / plan.model.window),
            check=check,
            receipt=receipt_of(plan, loop),
        )

    async def prepare(self, request: TurnRequest) -> None:
        """Has a loopback model read the conversation, and the draft if it ends in one. Returns at once."""
        self._read_ahead.start(request)

    async def close(self) -> None:
        await self._read_ahead.close()

    async def _run_command(self, request: TurnRequest) -> str | None:
        last = request.messages[-1] if request.messages else None
        if last is None or last.role != "user" or not is_command(last.text):
            return None
        return await asyncio.to_thread(
            self._memories.command, request.profile, last.text, request.messages[:-1]
        )

    async def _check(self, request: TurnRequest, plan: Plan, loop: Loop, answer: str) -> AnswerCheck | None:
        sources = plan.grounding.sources
        # Preferences that come with every turn are no evidence for this answer.
        had_evidence = any(s.kind != "memory" for s in sources) or plan.grounding.confidence in (
            "high",
            "medium",
        )
        if not had_evidence or plan.from_program or plan.model is QUOTE:
            return None
        given = [
            part.text
            for message in request.messages
            if message.role in ("user", "system")
            for part in message.parts
            if isinstance(part, Text | Attachment)
        ]
        start = perf_counter()
        known = "\n".join([*given, *(result.content for result in loop.results)])
        check = await asyncio.to_thread(check_answer, answer, sources, known)
        plan.seconds["checking"] = perf_counter() - start
        return check

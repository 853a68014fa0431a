"""One turn, from request to receipt. Every front goes through here."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agent_smith.access import AccessKeys
from agent_smith.agent.check.answer_check import AnswerCheck, check_answer
from agent_smith.agent.events import Event, Finished, Grounding, Started, StepProgress, TurnRequest
from agent_smith.agent.loop import Loop
from agent_smith.agent.plan import Planner
from agent_smith.agent.prompt.wording import today
from agent_smith.agent.read_ahead import ReadAhead
from agent_smith.agent.record import TurnRecord
from agent_smith.agent.replays import Replays
from agent_smith.agent.turn_log import TurnLog
from agent_smith.memory.commands import is_command, run_command
from agent_smith.memory.memories import Memories
from agent_smith.messages import Attachment, Text
from agent_smith.metrics import TurnMetrics
from agent_smith.providers.base import Model, Usage
from agent_smith.providers.quote import QUOTE

_MEMORY = Model("builtin/memory", "builtin", "memory", remote=False, window=0)


class Agent:
    def __init__(
        self,
        planner: Planner,
        memories: Memories,
        turn_log: TurnLog,
        replays: Replays,
        keys: AccessKeys,
        *,
        one_shot: bool,
    ) -> None:
        """`one_shot` is for a process that ends with its answer, and so has nothing to read ahead for."""
        self.planner = planner
        self.metrics = TurnMetrics()
        self._memories = memories
        self._turn_log = turn_log
        self._one_shot = one_shot
        self._read_ahead = ReadAhead(planner, keys)
        self._replays = replays

    async def turn(self, request: TurnRequest) -> AsyncGenerator[Event, None]:
        """Raises `SmithError` if the turn fails, at any point. Closing the generator stops every step."""
        if (reply := await self._run_command(request)) is not None:
            yield Started(_MEMORY, Grounding())
            yield Text(reply)
            yield Finished("stop", Usage(), None, 0.0, None, TurnRecord(_MEMORY.id).receipt())
            return
        planner, record = self.planner, TurnRecord()
        progress = asyncio.Queue[StepProgress | None]()
        with (
            self.metrics.watching(request.caller) as watched,
            self._read_ahead.giving_way(request),
            planner.library.quiet(),
        ):
            planning = asyncio.create_task(planner.plan(request, record, progress.put_nowait))
            planning.add_done_callback(lambda _: progress.put_nowait(None))
            try:
                with record.timing("preparing"):
                    while step := await progress.get():
                        yield step
                    plan = planning.result()
                    loop = Loop(plan, record, planner.config.agent.max_iterations, request.approve)
                turn = request.profile, loop.prompt
                if request.client_tools:
                    loop.replay = await asyncio.to_thread(self._replays.for_calls_in, *turn)
                watched.loop, watched.preparing = loop, record.seconds["preparing"]
                yield Started(plan.layout.model, record.grounding)
                for notice in plan.notices:
                    yield notice
                async with aclosing(loop.run()) as events:
                    async for event in events:
                        yield event
                if request.client_tools and loop.replay:
                    await asyncio.to_thread(self._replays.keep, *turn, loop.replay)
                answer, added = "".join(loop.text), ""
                for addendum in plan.addenda:
                    if text := addendum(answer, record.grounding.sources):
                        added += f"\n\n{text}"
                        yield Text(f"\n\n{text}")
            except BaseException:
                planning.cancel()
                if request.on_unfinished and record.model:
                    request.on_unfinished(record.grounding, record.receipt())
                raise
            finally:
                noting = asyncio.get_running_loop().run_in_executor(
                    None, self._turn_log.note, request, record.grounding
                )
        await noting
        record.seconds |= {"reading": loop.reading_seconds or 0.0, "writing": loop.writing_seconds}
        check = await self._check(request, record, loop, answer)
        if not request.from_program:
            if not request.conversation_id:
                await planner.recent.note(request.profile, answer + added, record.grounding.sources)
            if not self._one_shot:
                self._read_ahead.after(request, answer + added)
        written, seconds = loop.usage.completion_tokens, loop.writing_seconds
        yield Finished(
            reason=loop.reason,
            usage=loop.usage,
            tokens_per_second=round(written / seconds, 1) if seconds > 0.05 else None,
            window_used=min(1.0, loop.window_tokens / loop.prompt.model.window),
            check=check,
            receipt=record.receipt(),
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
            run_command, self._memories, request.profile, last.text, request.messages[:-1]
        )

    async def _check(
        self, request: TurnRequest, record: TurnRecord, loop: Loop, answer: str
    ) -> AnswerCheck | None:
        sources, confidence = record.grounding.sources, record.grounding.confidence
        # Preferences that come with every turn are no evidence for this answer.
        had_evidence = any(source.kind != "memory" for source in sources) or confidence in ("high", "medium")
        if not had_evidence or request.from_program or loop.reply or loop.prompt.model is QUOTE:
            return None
        given = [
            part.text
            for message in request.messages
            if message.role in ("user", "system")
            for part in message.parts
            if isinstance(part, Text | Attachment)
        ]
        known = "\n".join([today(), *given, *(result.content for result in loop.results)])
        with record.timing("checking"):
            return await asyncio.to_thread(check_answer, answer, sources, known)

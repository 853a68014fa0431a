"""Runs the tool calls of one reply, each after its approval."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence

from agent_smith.agent.events import Approval, Departure, ToolStarted
from agent_smith.agent.record import TurnRecord
from agent_smith.messages import ToolCall, ToolResult
from agent_smith.tools.toolbox import Offer


async def run_tools(
    calls: Sequence[ToolCall],
    offer: Offer,
    approve: Callable[[Approval], Awaitable[bool]] | None,
    record: TurnRecord,
) -> AsyncGenerator[ToolStarted | ToolResult, None]:
    """Calls run side by side. But the user is asked only when all before has ended, and so has been shown."""
    running: list[asyncio.Task[ToolResult]] = []

    async def results() -> AsyncGenerator[ToolResult, None]:
        while running:
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for task in [task for task in running if task.done()]:
                running.remove(task)
                yield task.result()

    try:
        for call in calls:
            detail = offer.question(call)
            if detail is not None:
                async for result in results():
                    yield result
            yield ToolStarted(call)
            if detail is None or (approve and await approve(Approval(call.id, call.name, detail))):
                if destination := offer.destination(call):
                    record.departures.append(Departure(destination, f"{call.name} {call.arguments}"))
                running.append(asyncio.create_task(offer.run(call)))
            else:
                yield ToolResult(call.id, call.name, call.arguments, "The user did not allow this.", True)
        async for result in results():
            yield result
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

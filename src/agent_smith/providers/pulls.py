"""Model downloads that belong to the server, so that they outlive the page that began them."""

import asyncio
import logging
from contextlib import aclosing
from dataclasses import dataclass

from agent_smith.errors import ConflictError, SmithError
from agent_smith.providers.base import PullProgress
from agent_smith.providers.listing import ModelListing

log = logging.getLogger(__name__)


@dataclass(slots=True)
class PullState:
    provider: str
    model: str
    progress: PullProgress
    running: bool
    error: str | None


class Pulls:
    """One at a time for each provider. The last one's outcome stays until it is dismissed."""

    def __init__(self, *, offline: bool) -> None:
        self._offline = offline
        self.states: dict[str, PullState] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(self, listing: ModelListing, model: str) -> None:
        name = listing.provider.name
        if (last := self.states.get(name)) and last.running:
            if last.model == model:
                return
            raise ConflictError(f"{last.model} is still downloading. Wait for it, or cancel it.")
        state = self.states[name] = PullState(name, model, PullProgress("starting", 0, 0), True, None)
        self._tasks[name] = asyncio.create_task(self._run(listing, state))

    async def dismiss(self, name: str) -> None:
        self.states.pop(name, None)
        if task := self._tasks.pop(name, None):
            task.cancel()
            await asyncio.wait([task])

    async def close(self) -> None:
        await asyncio.gather(*map(self.dismiss, list(self._tasks)))

    async def _run(self, listing: ModelListing, state: PullState) -> None:
        try:
            async with aclosing(listing.provider.pull(state.model, offline=self._offline)) as steps:
                async for step in steps:
                    state.progress = step
        except SmithError as error:
            state.error = str(error)
        except Exception:
            log.exception("Pulling %s failed", state.model)
            state.error = f"Pulling {state.model} failed. The server's log has the cause."
        finally:
            listing.expire()
            state.running = False

"""Model downloads that belong to the server, so that they outlive the page that began them."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import aclosing
from dataclasses import dataclass

from agent_smith.errors import ConflictError, SmithError
from agent_smith.providers.base import PullProgress
from agent_smith.providers.listing import ModelListing
from agent_smith.store.replicas import Replicas, ShortLived

log = logging.getLogger(__name__)

_DISMISSED = "pull dismissed"  # a topic
_SHARE_SECONDS = 0.5


@dataclass(slots=True)
class PullState:
    provider: str
    model: str
    progress: PullProgress
    running: bool
    error: str | None


class Pulls:
    """One at a time for each provider. The last one's outcome stays until it is dismissed."""

    def __init__(self, replicas: Replicas, *, offline: bool) -> None:
        self._offline = offline
        self._replicas = replicas
        self._here: dict[str, tuple[PullState, asyncio.Task[None]]] = {}  # by provider
        # For the other replicas. A state lapses by itself when its replica has died.
        self._shared: ShortLived[PullState] = replicas.short_lived(
            "pulls", PullState, 100, 4 * _SHARE_SECONDS
        )

    def follow_other_replicas(self) -> None:
        soon = asyncio.get_running_loop().call_soon_threadsafe
        self._replicas.listen(_DISMISSED, lambda name: soon(self._drop, name))

    async def states(self, providers: Collection[str]) -> list[PullState]:
        elsewhere = await asyncio.to_thread(self._shared.get, providers) if self._replicas.possible else {}
        return list((elsewhere | {name: state for name, (state, _) in self._here.items()}).values())

    async def start(self, listing: ModelListing, model: str) -> None:
        name = listing.provider.name
        for last in await self.states([name]):
            if last.provider == name and last.running:
                if last.model == model:
                    return
                raise ConflictError(f"{last.model} is still downloading. Wait for it, or cancel it.")
        self._drop(name)
        state = PullState(name, model, PullProgress("starting", 0, 0), True, None)
        self._here[name] = state, asyncio.create_task(self._run_and_share(listing, state))
        await asyncio.to_thread(self._replicas.announce, _DISMISSED, name)  # an earlier outcome
        await asyncio.to_thread(self._shared.put, {name: state})

    async def dismiss(self, name: str) -> None:
        await asyncio.to_thread(self._replicas.announce, _DISMISSED, name)
        if task := self._drop(name):
            await asyncio.wait([task])
        await asyncio.to_thread(self._shared.drop, name)

    def _drop(self, name: str) -> asyncio.Task[None] | None:
        _, task = self._here.pop(name, (None, None))
        if task:
            task.cancel()
        return task

    async def close(self) -> None:
        await asyncio.gather(*filter(None, map(self._drop, list(self._here))), return_exceptions=True)

    async def _run_and_share(self, listing: ModelListing, state: PullState) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._run(listing, state))
            while self._replicas.possible:
                await asyncio.sleep(_SHARE_SECONDS)
                await asyncio.to_thread(self._shared.put, {state.provider: state})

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

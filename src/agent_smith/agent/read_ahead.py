"""Has a local model read the next prompt's start while the user reads or types."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from functools import partial
from time import monotonic

from agent_smith.access import AccessKeys
from agent_smith.agent.events import TurnRequest
from agent_smith.agent.plan import Planner
from agent_smith.agent.prompt.wording import LIKELY_START
from agent_smith.agent.record import TurnRecord
from agent_smith.errors import SmithError
from agent_smith.messages import Message

log = logging.getLogger(__name__)

_AFTER_ANSWER = 0.2  # seconds; a program that asks again at once is not worth reading ahead for
_INTERLEAVED = 60.0
_STILL_AROUND = 3600.0  # seconds after a profile was last heard of


class ReadAhead:
    def __init__(self, planner: Planner, keys: AccessKeys) -> None:
        self._planner = planner
        self._keys = keys
        self._profile: str | None = None  # the last to ask or type
        self._heard_at = self._shared_until = 0.0
        self._task: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._answering = 0
        self._seen: dict[int, float] = {}  # conversations, oldest first
        self._paused_until = 0.0

    @contextmanager
    def giving_way(self, request: TurnRequest) -> Iterator[None]:
        self.cancel()
        self._note(request.profile)
        opening = next((message.text for message in request.messages if message.role == "user"), "")
        key, now = hash((request.profile, opening)), monotonic()
        # Conversations that take turns evict each other from a model that has one cache.
        if now - self._seen.get(key, -_INTERLEAVED) < _INTERLEAVED and key != next(reversed(self._seen), key):
            self._paused_until = now + _INTERLEAVED
        self._seen.pop(key, None)
        self._seen[key] = now
        if len(self._seen) > 64:
            del self._seen[next(iter(self._seen))]
        self._answering += 1
        try:
            yield
        finally:
            self._answering -= 1

    def after(self, request: TurnRequest, answer: str) -> None:
        self.cancel()
        answered = replace(request, messages=(*request.messages, Message.of("assistant", answer)))
        self._timer = asyncio.get_running_loop().call_later(
            _AFTER_ANSWER, partial(self.start, answered, loaded=True)
        )

    def start(self, request: TurnRequest, *, loaded: bool = False) -> None:
        self.cancel()
        self._note(request.profile)
        if self._planner.config.agent.read_ahead and not self._answering:
            self._task = asyncio.create_task(self._read(request, loaded))

    def cancel(self) -> None:
        for pending in (self._timer, self._task):
            if pending:
                pending.cancel()
        self._timer = None

    async def close(self) -> None:
        self.cancel()
        if self._task:
            await asyncio.wait([self._task])

    def _note(self, profile: str) -> None:
        if self._profile not in (None, profile):
            self._shared_until = self._heard_at + _STILL_AROUND
        self._profile, self._heard_at = profile, monotonic()

    async def _is_shared(self) -> bool:
        """A model stops only between batches, so whoever else asks would wait for what was never sent."""
        if monotonic() < self._shared_until:
            return True
        return len(await asyncio.to_thread(self._keys.valid)) + bool(self._planner.config.server.api_key) > 1

    async def _read(self, request: TurnRequest, loaded: bool) -> None:
        catalogue = self._planner.catalogue
        try:
            name = catalogue.split(request.model or "")[0] or await catalogue.default_provider()
            provider = catalogue.provider(name)
            taking_turns = monotonic() < self._paused_until and not provider.keeps_several_caches
            if taking_turns or not provider.may_read_ahead or await self._is_shared():
                return
            resolved, model = await catalogue.resolve(request.model)
            if model.remote or resolved is not provider:
                return
            if not loaded:
                await provider.wait_until_loaded(
                    model, await self._planner.conversation_keys.of(request, model)
                )
            messages = request.messages
            # Searching for a draft would send it to a hosted embedder. And a cache that cannot rewind
            # would read the whole conversation again if the draft changed.
            hosted_embedder = self._planner.library.embedder_loader.destination
            if (
                messages
                and messages[-1].role == "user"
                and (hosted_embedder or not provider.cache_rewinds(model))
            ):
                messages = messages[:-1]
            if not messages or messages[-1].role != "user":
                request = replace(request, messages=(*messages, Message.of("user", "")))
            plan = await self._planner.plan(replace(request, model=model.id), TurnRecord(), draft=True)
            prompt, _ = plan.layout.prompt()
            if not prompt.messages[-1].text:
                history = () if prompt.model.small else prompt.messages[:-1]  # which it is seldom given
                prompt = replace(prompt, messages=(*history, Message.of("user", LIKELY_START)))
            prompt = replace(prompt, options=replace(prompt.options, max_tokens=1))
            async with aclosing(provider.chat(prompt)) as events:
                async for _ in events:
                    pass
        except SmithError as error:  # the real request will meet it, and report it
            log.debug("Reading ahead failed: %s", error)

"""Asks the search engine, briefly: answers are cached, and after a failure it is left alone for a while."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from cachetools import TTLCache

from agent_smith.config.addresses import host_of, is_private
from agent_smith.config.schema import WebConfig
from agent_smith.messages import Source
from agent_smith.websearch.engines import BlockedError, SearchFailedError, read_duckduckgo, read_searxng
from agent_smith.websearch.snippets import EngineResult, to_sources

if TYPE_CHECKING:
    import aiohttp

CACHE_SECONDS = 300
DEADLINE_SECONDS = 1.7  # so that the banner is up within two
_MAX_REPLY_BYTES = 2 << 20
# The first and the longest pause, in seconds. DuckDuckGo's blocks last up to about an hour.
_PAUSE_WHEN_BLOCKED = (120, 3600)
_PAUSE_WHEN_FAILED = (30, 300)


@dataclass(frozen=True, slots=True)
class WebResult:
    status: Literal["ok", "empty", "unavailable"]
    sources: list[Source] = field(default_factory=list)
    reason: str = ""  # why it is unavailable, as a sentence


class WebSearch:
    def __init__(self, config: WebConfig, clock: Callable[[], float] = time.monotonic) -> None:
        self._searxng = config.backend == "searxng"
        base = config.url.rstrip("/").removesuffix("/search")
        self.url = f"{base}/search" if self._searxng else config.url
        self._clock = clock
        self._session: aiohttp.ClientSession | None = None
        self._cache = TTLCache[tuple[str, str], asyncio.Task[WebResult]](1000, CACHE_SECONDS, clock)
        self._failures = 0
        self._paused_until = 0.0
        self._reason = ""

    async def search(self, query: str, profile: str, leaving: Callable[[bool], None]) -> WebResult:
        """Never raises: a failure is the status `unavailable`.

        `leaving` is called before the query is sent, or with true if this profile has just sent the same.
        """
        key = profile, query.casefold()
        if task := self._cache.get(key):
            leaving(True)
        elif self._clock() < self._paused_until:
            return WebResult("unavailable", reason=self._reason)
        else:
            leaving(False)
            task = self._cache[key] = asyncio.create_task(self._ask(query, key))
        return await asyncio.shield(task)

    async def close(self) -> None:
        for task in self._cache.values():
            task.cancel()
        if self._session:
            await self._session.close()

    async def _ask(self, query: str, key: tuple[str, str]) -> WebResult:
        try:
            sources = to_sources(await self._hits(query))
        except SearchFailedError as error:
            self._pause(error)
            self._cache.pop(key, None)
            return WebResult("unavailable", reason=str(error))
        self._failures = 0
        return WebResult("ok" if sources else "empty", sources)

    def _pause(self, error: SearchFailedError) -> None:
        if self._clock() < self._paused_until:  # searches that fail together are one failure
            return
        first, longest = _PAUSE_WHEN_BLOCKED if isinstance(error, BlockedError) else _PAUSE_WHEN_FAILED
        self._paused_until = self._clock() + min(first * 2**self._failures, longest)
        self._failures += 1
        self._reason = str(error)

    async def _hits(self, query: str) -> list[EngineResult]:
        import aiohttp

        host = host_of(self.url)
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):
                status, body = await self._fetch(query)
        except TimeoutError as error:
            raise SearchFailedError(f"{host} did not answer in time.") from error
        except aiohttp.ClientError as error:
            raise SearchFailedError(f"{host} cannot be reached. This machine may be offline.") from error
        return await asyncio.to_thread(read_searxng if self._searxng else read_duckduckgo, status, body)

    async def _fetch(self, query: str) -> tuple[int, bytes]:
        import aiohttp

        self._session = self._session or aiohttp.ClientSession(
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "Mozilla/5.0 (compatible; agent-smith)"},
            trust_env=not is_private(host_of(self.url)),
        )
        # A redirect would take the query to a host that the user did not choose.
        if self._searxng:
            # Left alone, it waits three seconds for its slowest engine.
            params = {"q": query, "format": "json", "timeout_limit": f"{DEADLINE_SECONDS - 0.4:.1f}"}
            request = self._session.get(self.url, params=params, allow_redirects=False)
        else:
            request = self._session.post(self.url, data={"q": query, "kl": "wt-wt"}, allow_redirects=False)
        async with request as response:
            body = bytearray()
            async for piece in response.content.iter_any():
                body += piece
                if len(body) > _MAX_REPLY_BYTES:
                    raise SearchFailedError("The search engine's reply is larger than 2 MB.")
            return response.status, bytes(body)

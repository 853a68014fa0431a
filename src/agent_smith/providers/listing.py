"""One provider's models, refreshed so that a slow or dead provider holds nobody up."""

import asyncio
from time import monotonic

from agent_smith.errors import SmithError
from agent_smith.providers.base import Model, Provider

LOCAL_MAX_AGE, REMOTE_MAX_AGE, FAILED_MAX_AGE = 10.0, 600.0, 2.0
PATIENCE = 0.8  # seconds


class ModelListing:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.models: list[Model] = []
        self.error: SmithError | None = None
        self.checked = False
        self._thorough = False
        self._expires = 0.0
        self._deadline = 0.0
        self._refresh: asyncio.Task[None] | None = None

    async def update(self, *, patient: bool = False) -> None:
        """Waits briefly for a stale list, or, when `patient`, for as long as the provider takes."""
        if self._refresh is None and monotonic() >= self._expires:
            self._deadline = monotonic() + (0.1 if self.error else PATIENCE)
            self._refresh = asyncio.create_task(self._fetch())
        if self._refresh:
            await asyncio.wait(
                [self._refresh], timeout=None if patient else max(0, self._deadline - monotonic())
            )

    def check_thoroughly(self) -> None:
        """From now on, also finds out whether a question would be taken."""
        if not self._thorough:
            self._thorough = True
            self.expire()

    def expire(self) -> None:
        self._expires = 0.0

    async def close(self) -> None:
        if self._refresh:
            self._refresh.cancel()
            await asyncio.wait([self._refresh])
        await self.provider.close()

    async def _fetch(self) -> None:
        config = self.provider.config
        max_age = REMOTE_MAX_AGE if config and config.is_remote and config.kind != "ollama" else LOCAL_MAX_AGE
        if config and config.kind == "builtin":
            max_age = 0  # a look at one folder
        try:
            models = await self.provider.models()
            if self._thorough:
                await self.provider.check()
            self.models, self.error = models, None
        except SmithError as error:
            self.models, self.error, max_age = [], error, FAILED_MAX_AGE
        finally:
            self._refresh = None
        self.checked, self._expires = True, monotonic() + max_age

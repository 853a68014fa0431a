"""What a process that stays does by the clock."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from agent_smith.conversations.live import LiveAnswers
from agent_smith.conversations.responses import KeptResponses
from agent_smith.conversations.store import Conversations
from agent_smith.errors import StoreError, StoreUnreachableError
from agent_smith.knowledge.library import Library
from agent_smith.providers.catalogue import HAD_LOCAL, Catalogue
from agent_smith.providers.saved import PROVIDERS
from agent_smith.store import Database
from agent_smith.store.settings import RESTORED_AT, current_settings

log = logging.getLogger(__name__)

PURGE_SECONDS = 15.0
_PURGE_RESPONSES_SECONDS = 600.0
_SETTINGS_SECONDS = 0.5


class SettingsFollower:
    """Searches notice a restore by themselves. These parts would go on with what they hold."""

    def __init__(self, database: Database) -> None:
        """Made before the parts, so that no change falls between their reading and this one."""
        self._database = database
        self._seen = self._read()

    async def follow(self, library: Library, catalogue: Catalogue, live: LiveAnswers) -> None:
        while True:
            await asyncio.sleep(_SETTINGS_SECONDS)
            with suppress(StoreError):  # whoever needs the store reports it
                current = await asyncio.to_thread(self._read)
                if current.get(RESTORED_AT) != self._seen.get(RESTORED_AT):
                    library.rescan()
                    await live.follow_restore()
                if current != self._seen:
                    await catalogue.reload()
                self._seen = current

    def _read(self) -> dict[str, object]:
        return current_settings(self._database, RESTORED_AT, PROVIDERS, HAD_LOCAL)


async def keep_erasing(
    database: Database, conversations: Conversations, responses: KeptResponses, live: LiveAnswers
) -> None:
    """Of several replicas, one erases what is in the store, for as long as it lives."""

    def if_ours(*jobs: Callable[[], None]) -> None:
        for job in jobs if database.replicas.claim("erasing") else ():
            job()

    await asyncio.gather(
        _repeat(PURGE_SECONDS, conversations.purge_temporary_chats),
        _repeat(PURGE_SECONDS, lambda: if_ours(conversations.purge, live.erase_ended, database.expire)),
        _repeat(_PURGE_RESPONSES_SECONDS, lambda: if_ours(responses.purge)),
    )


async def _repeat(seconds: float, job: Callable[[], None]) -> None:
    while True:
        try:
            await asyncio.to_thread(job)
        except StoreUnreachableError:
            pass  # it is logged once, where it is first noticed
        except StoreError as error:
            log.warning("What was deleted or has expired is not erased yet: %s", error)
        await asyncio.sleep(seconds)

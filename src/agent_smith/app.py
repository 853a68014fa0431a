"""Builds every part from the config, and owns their lifetimes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from agent_smith.access import AccessKeys
from agent_smith.agent.agent import Agent
from agent_smith.agent.conversation_keys import ConversationKeys
from agent_smith.agent.evidence.attachments import AttachmentEvidence
from agent_smith.agent.evidence.code import CodeEvidence
from agent_smith.agent.evidence.documents import DocumentEvidence
from agent_smith.agent.evidence.files import FileEvidence
from agent_smith.agent.evidence.library.source import LibraryEvidence
from agent_smith.agent.evidence.memory import MemoryEvidence, MemoryOffer
from agent_smith.agent.evidence.recent import RecentSources
from agent_smith.agent.evidence.summaries import Summariser
from agent_smith.agent.evidence.tables import TableEvidence
from agent_smith.agent.evidence.web import WebEvidence
from agent_smith.agent.plan import Planner
from agent_smith.agent.turn_log import TurnLog
from agent_smith.config import Config
from agent_smith.conversations.live import LiveAnswers
from agent_smith.conversations.past import PastEvidence
from agent_smith.conversations.responses import KeptResponses
from agent_smith.conversations.store import Conversations
from agent_smith.conversations.transfer.imports import RecentImports
from agent_smith.errors import StoreError
from agent_smith.knowledge.collections import SHARED
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.whole.kept_summaries import KeptSummaries
from agent_smith.memory.memories import Memories
from agent_smith.messages import Source
from agent_smith.providers.catalogue import Catalogue
from agent_smith.store import Database
from agent_smith.store.settings import RESTORED_AT, current_setting
from agent_smith.tools.toolbox import Toolbox, ToolContext
from agent_smith.websearch.choice import WebChoices
from agent_smith.websearch.search import WebSearch


class App:
    def __init__(
        self,
        config: Config,
        data_dir: Path,
        *,
        serving: bool = False,
        can_ask: bool = True,
        profile: str = SHARED,
    ) -> None:
        """`serving` is for a process that stays: it syncs folders, fills in vectors and reads ahead.

        `can_ask` says whether someone is there to approve a tool call in a saved conversation.
        `profile` is for a process that works for one profile, whose uploads it then sees.
        """
        self.config = config
        self.data_dir = data_dir.expanduser().absolute()
        self._serving = serving
        self.database = Database(self.data_dir)
        self._restored_at = current_setting(self.database, RESTORED_AT)
        self.keys = AccessKeys(self.database)
        self.catalogue = Catalogue(config, self.database)
        self.library = Library(self.database, self.data_dir, config, profile)
        self.conversations = Conversations(self.database)
        self.responses = KeptResponses(self.database, config.server.keep_responses_days)
        self.memories = Memories(self.database, self.library.embedder, self.conversations.scrub_memory)
        self.web = WebSearch(config.web)
        self.toolbox = Toolbox(config, self.data_dir, self._search_for_tool)
        self.web_choices = WebChoices(self.database)
        turn_log = TurnLog(self.data_dir)
        files = FileEvidence(self.library, Summariser(KeptSummaries(self.database)))
        sources = [
            CodeEvidence(self.library),
            MemoryOffer(),
            LibraryEvidence(self.library),
            AttachmentEvidence(self.library, files),
            TableEvidence(self.library, after_search=False),
            TableEvidence(self.library, after_search=True),
            MemoryEvidence(self.memories),
            PastEvidence(self.conversations, self.library),
            DocumentEvidence(self.library, files),
            WebEvidence(self.web, self.web_choices, turn_log, allowed=config.web_allowed),
        ]
        planner = Planner(
            config,
            self.catalogue,
            self.library,
            self.toolbox,
            sources,
            RecentSources(),
            ConversationKeys(self.database),
        )
        self.agent = Agent(planner, self.memories, turn_log, self.keys, one_shot=not serving)
        self.imports = RecentImports(self.conversations)
        self.live = LiveAnswers(self.conversations, self.agent, self.library, can_ask=can_ask)

    async def __aenter__(self) -> Self:
        if self._serving:
            self.library.start()
            self.toolbox.start()
            self.live.start()
            self._follower = asyncio.create_task(self._follow_restores())
            self._purger = asyncio.create_task(self.responses.keep_purging())
        return self

    async def __aexit__(self, *_exception: object) -> None:
        if self._serving:
            self._follower.cancel()
            self._purger.cancel()
        await self.live.close()
        await self.agent.close()
        await asyncio.gather(self.toolbox.close(), self.web.close(), self.catalogue.close())
        for part in (self.memories, self.library, self.keys, self.database):
            await asyncio.to_thread(part.close)

    async def _follow_restores(self) -> None:
        """Searches notice a restore by themselves. These parts would go on with what they hold."""
        while True:
            await asyncio.sleep(0.5)
            with suppress(StoreError):  # whoever needs the store reports it
                restored_at = await asyncio.to_thread(current_setting, self.database, RESTORED_AT)
                if restored_at != self._restored_at:
                    self.library.rescan()
                    await self.catalogue.reload()
                    self._restored_at = restored_at

    def _search_for_tool(self, context: ToolContext, query: str) -> Sequence[Source]:
        results = self.library.search(
            self.library.read_question(query),
            context.collections,
            6,
            own=context.own_documents,
            profile=context.profile,
        )
        return results.hits[: results.relevant]

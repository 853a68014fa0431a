"""Builds every part from the config, and owns their lifetimes."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from agent_smith.access import AccessKeys, KeyLimit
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
from agent_smith.agent.replays import Replays
from agent_smith.agent.turn_log import TurnLog
from agent_smith.chores import SettingsFollower, keep_erasing
from agent_smith.config import Config
from agent_smith.conversations.answering import Answerer
from agent_smith.conversations.live import LiveAnswers
from agent_smith.conversations.past import PastEvidence
from agent_smith.conversations.responses import KeptResponses
from agent_smith.conversations.store import Conversations
from agent_smith.conversations.transfer.imports import RecentImports
from agent_smith.knowledge.collections import SHARED
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.whole.kept_summaries import KeptSummaries
from agent_smith.memory.memories import Memories
from agent_smith.messages import Source
from agent_smith.providers.catalogue import Catalogue
from agent_smith.store import open_database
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
        self.database = open_database(self.data_dir, config.database)
        replicas = self.database.replicas
        self._settings = SettingsFollower(self.database)
        self._chores: list[asyncio.Task[None]] = []
        self.key_limit = KeyLimit(replicas, config.server.requests_per_key)
        self.keys = AccessKeys(self.database)
        self.catalogue = Catalogue(config, self.database)
        self.library = Library(self.database, self.data_dir, config, profile)
        self.conversations = Conversations(self.database)
        self.responses = KeptResponses(self.database, config.server.keep_responses_days)
        self.memories = Memories(self.database, self.library.embedder, self.conversations.scrub_memory)
        self.web = WebSearch(config.web)
        self.toolbox = Toolbox(config, self.data_dir, self._search_for_tool)
        self.web_choices = WebChoices(self.database)
        turn_log = TurnLog(self.database.asked_questions)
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
            RecentSources(replicas),
            ConversationKeys(self.database),
        )
        self.agent = Agent(
            planner, self.memories, turn_log, Replays(replicas), self.keys, one_shot=not serving
        )
        self.imports = RecentImports(self.conversations, replicas)
        answerer = Answerer(self.conversations, self.agent, self.library, can_ask=can_ask)
        self.live = LiveAnswers(self.database, self.conversations, answerer, self.key_limit)

    async def __aenter__(self) -> Self:
        await self.live.start()
        if self._serving:
            self.library.start()
            self.toolbox.start()
            self.catalogue.pulls.follow_other_replicas()
            erasing = keep_erasing(self.database, self.conversations, self.responses, self.live)
            self._chores += map(
                asyncio.create_task, (erasing, self._settings.follow(self.library, self.catalogue, self.live))
            )
        return self

    async def __aexit__(self, *_exception: object) -> None:
        for chore in self._chores:
            chore.cancel()
        await self.live.close()
        # The undo that this cuts short must be our own. With replicas, another one erases in good time.
        if self.live.has_deleted and not self.database.replicas.possible:
            await asyncio.to_thread(self.conversations.purge, 0)
        await self.agent.close()
        await asyncio.gather(self.toolbox.close(), self.web.close(), self.catalogue.close())
        for part in (self.memories, self.library, self.database):
            await asyncio.to_thread(part.close)

    def _search_for_tool(self, context: ToolContext, query: str) -> Sequence[Source]:
        results = self.library.search(
            self.library.read_question(query),
            context.collections,
            6,
            own=context.own_documents,
            profile=context.profile,
        )
        return results.hits[: results.relevant]

"""The way in from Python: the same agent as the page, the terminal and `/v1`."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from anyio.from_thread import start_blocking_portal

from agent_smith.agent.answer import Answer, collect
from agent_smith.agent.events import Event, Grounding, TurnRequest
from agent_smith.agent.record import TurnRecord
from agent_smith.app import App
from agent_smith.config import default_data_dir, load_config
from agent_smith.errors import SmithError
from agent_smith.knowledge.records import FileStatus, SkippedFile
from agent_smith.messages import DEFAULT_PROFILE, Message, Source
from agent_smith.providers.base import Notice

__all__ = ["AgentSmith", "Answer", "GroundedPrompt", "Message", "SmithError", "Source"]

Conversation = str | Sequence[Message]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class GroundedPrompt:
    messages: list[dict[str, str]]  # in OpenAI's shape
    grounding: Grounding
    notices: tuple[Notice, ...]


class AgentSmith:
    """Use it in a `with` block, or call `close`. It may be shared between threads."""

    def __init__(
        self,
        config: str | os.PathLike[str] | None = None,
        *,
        data_dir: str | os.PathLike[str] | None = None,
        profile: str = DEFAULT_PROFILE,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`settings` has the config file's shape, and wins over it."""
        self._profile = profile
        loaded = load_config(Path(config) if config else None, settings)
        self._app = App(loaded, Path(data_dir) if data_dir else default_data_dir(), profile=profile)
        # A loop in a thread of its own works the same in a script, a notebook and an async program.
        self._resources = ExitStack()
        portal = self._resources.enter_context(start_blocking_portal())
        self._resources.enter_context(portal.wrap_async_context_manager(self._app))
        self._loop = portal.call(asyncio.get_running_loop)

    def ingest(self, collection: str, source: str | os.PathLike[str]) -> list[FileStatus]:
        """Brings a collection in line with a file or folder. A file that cannot be read has an `error`."""
        library = self._app.library
        library.editor.add_path(collection, Path(source), only=True)
        library.editor.sync(collection)
        library.editor.fill(collection)
        if secrets := [file.name for file in self.skipped(collection) if file.reason == "secret"]:
            logging.getLogger(__name__).warning(
                "Left out of %s as secrets: %s", collection, ", ".join(secrets)
            )
        return library.files(collection)

    def skipped(self, collection: str) -> list[SkippedFile]:
        """What was left out of the collection's folders, each with its `reason`."""
        return self._app.library.skipped(collection)

    def share(self, collection: str, shared: bool = True) -> None:
        """Lets every profile read the collection, or with False only this one."""
        self._app.library.editor.share(collection, shared=shared)

    def search(self, query: str, *, collections: Sequence[str] | None = None, k: int = 10) -> list[Source]:
        return self._app.library.search(self._app.library.read_question(query), collections, k).hits

    def ask(
        self,
        question: Conversation,
        *,
        model: str | None = None,
        collections: Sequence[str] | None = None,
        web_search: bool | None = None,
        past_conversations: bool = False,
    ) -> Answer:
        turn = self._app.agent.turn(
            self._request(question, model, collections, web_search, past_conversations)
        )
        return self._wait(collect(turn))

    def stream(
        self,
        question: Conversation,
        *,
        model: str | None = None,
        collections: Sequence[str] | None = None,
        web_search: bool | None = None,
        past_conversations: bool = False,
    ) -> Iterator[Event]:
        """Leaving the loop early cancels the model."""
        turn = self._app.agent.turn(
            self._request(question, model, collections, web_search, past_conversations)
        )

        running = asyncio.Lock()  # an interrupted step must end before the turn can be closed

        async def following() -> Event | None:
            async with running:
                return await anext(turn, None)

        async def stop() -> None:
            async with running:
                await turn.aclose()

        try:
            while event := self._wait(following()):
                yield event
        finally:
            if self._loop.is_running():
                self._wait(stop())

    def prompt(
        self,
        question: Conversation,
        *,
        model: str | None = None,
        collections: Sequence[str] | None = None,
        web_search: bool | None = None,
        past_conversations: bool = False,
    ) -> GroundedPrompt:
        """The prompt that `ask` would send, fitted to that model, for a client of your own."""
        request = self._request(question, model, collections, web_search, past_conversations)
        plan = self._wait(self._app.agent.planner.plan(request, TurnRecord()))
        prompt, notices = plan.layout.prompt()
        messages = [{"role": message.role, "content": message.text} for message in prompt.messages]
        system = {"role": "system", "content": prompt.system}
        return GroundedPrompt([system, *messages], plan.layout.grounding, (*plan.notices, *notices))

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # Ctrl-C, as in a notebook, stops the model too

    def _request(
        self,
        question: Conversation,
        model: str | None,
        collections: Sequence[str] | None,
        web_search: bool | None,
        past_conversations: bool,
    ) -> TurnRequest:
        messages = (Message.of("user", question),) if isinstance(question, str) else tuple(question)
        return TurnRequest(
            messages,
            model,
            self._profile,
            None if collections is None else tuple(collections),
            web_search,
            past_conversations=past_conversations,
        )

"""What the three wire formats share: retries, and an answer that either ends properly or raises."""

import re
from abc import abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import astuple, replace
from itertools import count
from typing import Any

from agent_smith.config import ProviderConfig
from agent_smith.errors import ContextOverflowError, InvalidRequestError, SmithError
from agent_smith.messages import Text, ToolCall, ToolSpec
from agent_smith.providers.base import Done, Model, ModelEvent, Notice, Prompt, Provider
from agent_smith.providers.endpoint import Endpoint, bearer
from agent_smith.providers.retries import TransientError, wait_to_retry
from agent_smith.providers.think_tags import ThinkTags

# What reading JSON of an unexpected shape raises.
_WRONG_SHAPE = (KeyError, IndexError, TypeError, AttributeError, ValueError)
_ABOUT_TOOLS = re.compile(r"tool|function", re.IGNORECASE)


class HttpProvider(Provider):
    config: ProviderConfig

    def __init__(
        self, name: str, config: ProviderConfig, headers: Callable[[str], dict[str, str]] = bearer
    ) -> None:
        self.name = name
        self.config = config
        self.endpoint = Endpoint(name, config, headers)
        self._refused_tools: set[tuple[str, ...]] = set()  # a model's name, and those of the tools

    async def models(self) -> list[Model]:
        with self._translated():
            return await self._list()

    async def model(self, name: str) -> Model:
        with self._translated():
            return await self._describe(name)

    async def chat(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        """A model that refuses our own tools, for whatever reason, is asked again without them."""
        optional = bool(prompt.tools and prompt.tools_optional and prompt.messages[-1].role == "user")
        offer = (prompt.model.name, *(tool.name for tool in prompt.tools))
        without_tools = optional and offer in self._refused_tools
        refused = False  # and not a failure that may pass
        for attempt in count():
            began, tags = False, ThinkTags()
            try:
                async with aclosing(
                    self._attempt(replace(prompt, tools=()) if without_tools else prompt)
                ) as events:
                    async for event in events:
                        _check_shape(event)
                        if not (began or isinstance(event, Notice)):
                            began = True
                            if refused:  # only an answer shows that they were the cause
                                self._refused_tools.add(offer)
                            if without_tools:
                                yield Notice.no_tools(prompt.model.id)
                        if tags.watching and isinstance(event, Text | Done):
                            for part in tags.feed(event.text) if isinstance(event, Text) else tags.flush():
                                yield part
                            if isinstance(event, Text):
                                continue
                        yield event
                return
            except InvalidRequestError as error:
                if began or without_tools or not (optional and _blames_tools(error)):
                    raise
                without_tools = refused = True
            except TransientError as failure:
                if began:
                    raise failure.error from None
                await wait_to_retry(failure, attempt)
                without_tools |= optional and failure.status == 500 and _blames_tools(failure.error)
            except _WRONG_SHAPE as error:
                raise self.endpoint.garbled() from error

    async def embed(self, model: str, texts: list[str], dimensions: int | None) -> list[list[float]]:
        with self._translated():
            vectors = await self._embed(model, texts, dimensions)
            if len(vectors) != len(texts) or not all(isinstance(v, list) and v for v in vectors):
                raise self.endpoint.garbled()
            return vectors

    async def is_remote(self, model: str) -> bool:
        """For any kind of model, not only chat models."""
        return self.config.is_remote

    async def close(self) -> None:
        await self.endpoint.close()

    @abstractmethod
    async def _list(self) -> list[Model]: ...

    @abstractmethod
    async def _describe(self, name: str) -> Model: ...

    @abstractmethod
    def _attempt(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]: ...

    @abstractmethod
    async def _embed(self, model: str, texts: list[str], dimensions: int | None) -> list[list[float]]: ...

    async def _chunks(
        self, path: str, body: dict[str, Any], prompt: Prompt
    ) -> AsyncGenerator[list[Any], None]:
        """Batches of server-sent events; or, where the config forbids streams, the whole reply alone."""
        key = prompt.options.conversation_key
        if not self.config.stream:
            yield [await self.endpoint.json(path, body, slow=True, conversation_key=key)]
            return
        async with aclosing(self.endpoint.frames(path, body, sse=True, conversation_key=key)) as batches:
            async for batch in batches:
                yield batch

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except TransientError as failure:
            raise failure.error from None
        except _WRONG_SHAPE as error:
            raise self.endpoint.garbled() from error


def _blames_tools(error: SmithError) -> bool:
    said = f"{error.param} {str(error).partition(': ')[2]}"  # less the provider's name
    return not isinstance(error, ContextOverflowError) and bool(_ABOUT_TOOLS.search(said))


def _check_shape(event: ModelEvent) -> None:
    """The fields that come from the server's JSON as they are."""
    if isinstance(event, ToolCall):
        fits = all(isinstance(field, str) for field in (event.id, event.name, event.arguments))
    else:
        usage = event.usage if isinstance(event, Done) else None
        fits = usage is None or all(isinstance(n, int) and 0 <= n < 1 << 40 for n in astuple(usage))
    if not fits:
        raise TypeError(f"a field of {type(event).__name__} has the wrong type")


def function_tool(spec: ToolSpec, parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "function",
        "function": {"name": spec.name, "description": spec.description, "parameters": parameters},
    }

"""`builtin/NAME`: the installed models, each in an engine that starts when it is first needed."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from agent_smith.config import ProviderConfig
from agent_smith.errors import NotFoundError
from agent_smith.providers.base import DEFAULT_WINDOW, Model, ModelEvent, Prompt, Provider, PullProgress
from agent_smith.providers.builtin.engine import Engine, free_memory
from agent_smith.providers.builtin.installed import InstalledModel, installed_models
from agent_smith.providers.builtin.pull_worker import pull_in_child
from agent_smith.providers.builtin.recommended import RECOMMENDED
from agent_smith.providers.builtin.templates import takes_tools, thinks
from agent_smith.providers.forced_call import forcing_by_schema
from agent_smith.providers.quote import QUOTE


class BuiltinModels(Provider):
    config: ProviderConfig
    may_read_ahead = True
    keeps_several_caches = True

    def __init__(self, name: str, config: ProviderConfig) -> None:
        self.name = name
        self.config = config
        self._engines: dict[str, Engine] = {}
        self._starting = asyncio.Lock()

    async def models(self) -> list[Model]:
        return [*map(self._described, await asyncio.to_thread(installed_models)), QUOTE]

    async def model(self, name: str) -> Model:
        return QUOTE if name == QUOTE.name else self._described(await self._installed(name))

    async def chat(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        engine = await self._engine(prompt.model)
        async with aclosing(forcing_by_schema(engine.chat, prompt)) as events:
            async for event in events:
                yield event

    async def count_tokens(self, prompt: Prompt) -> int:
        return await (await self._engine(prompt.model)).count_tokens(prompt)

    def pull(self, model: str, *, offline: bool) -> AsyncGenerator[PullProgress, None]:
        return pull_in_child(model, offline=offline)

    async def load(self, model: Model) -> None:
        await self._engine(model)

    async def unload(self, name: str) -> None:
        if engine := self._engines.pop(name, None):
            await engine.stop()

    async def close(self) -> None:
        await asyncio.gather(*map(self.unload, list(self._engines)))

    def _described(self, model: InstalledModel) -> Model:
        return Model(
            id=f"{self.name}/{model.name}",
            provider=self.name,
            name=model.name,
            remote=False,
            window=min(model.trained_window, self.config.context_length or DEFAULT_WINDOW),
            tools=takes_tools(model),
            thinking=thinks(model),
            small=model.size < 1e9,  # bytes, of which a parameter takes about one
        )

    async def _installed(self, name: str) -> InstalledModel:
        models = await asyncio.to_thread(installed_models)
        if found := next((model for model in models if model.name == name.lower()), None):
            return found
        source = next((one.source for one in RECOMMENDED if one.name == name.lower()), "SOURCE")
        raise NotFoundError(
            f"There is no chat model {self.name}/{name}. Get it on the Models screen or with "
            f"`agent-smith models pull {source}`, or choose one of: "
            f"{', '.join([*(model.name for model in models), QUOTE.name])}.",
            code="model_not_found",
            param="model",
        )

    async def _engine(self, model: Model) -> Engine:
        installed = await self._installed(model.name)
        async with self._starting:
            engine = self._engines.get(model.name)
            if engine and engine.is_running:
                outdated = (engine.model, engine.window) != (installed, model.window)
                if not (outdated and engine.is_idle):
                    return engine
            await self.unload(model.name)
            needed = installed.size + 2 * model.window * installed.cache_bytes_per_token
            for name, other in list(self._engines.items()):
                if await free_memory() < needed and other.is_idle:
                    await self.unload(name)
            engine = self._engines[model.name] = Engine(installed, model.window, self.config)
            return engine

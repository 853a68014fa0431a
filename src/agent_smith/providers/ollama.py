"""Ollama, on its native API."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

import orjson

from agent_smith.config import ProviderConfig
from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.errors import InvalidRequestError, NotFoundError, ProviderError, SmithError
from agent_smith.messages import (
    Image,
    Message,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    new_call_id,
    split_thinking,
)
from agent_smith.providers.base import (
    DEFAULT_WINDOW,
    Done,
    FinishReason,
    Model,
    ModelEvent,
    Prompt,
    PullProgress,
    Usage,
)
from agent_smith.providers.forced_call import forcing_by_schema
from agent_smith.providers.http import HttpProvider, function_tool
from agent_smith.providers.ollama_traits import OllamaTraits
from agent_smith.providers.schemas import inline_references

_CLOUD_NAME = re.compile(r":(.*-)?cloud$", re.IGNORECASE)


class Ollama(HttpProvider):
    def __init__(self, name: str, config: ProviderConfig) -> None:
        super().__init__(name, config)
        self.may_read_ahead = is_loopback(host_of(config.base_url)) and config.keep_alive_seconds != 0
        self._shown: dict[tuple[str, str], OllamaTraits] = {}  # by name and digest
        self._traits: dict[str, OllamaTraits] = {}  # by name, as last seen
        self._seen_thinking: set[str] = set()  # models that thought though they were told not to
        self._loading: tuple[str, asyncio.Task[None]] | None = None  # a model that nobody has asked yet
        # A model keeps the window of its first use: any other size would make Ollama reload it.
        self._in_use: dict[str, Model] = {}

    async def _list(self) -> list[Model]:
        tags, loaded = await asyncio.gather(self.endpoint.json("/api/tags"), self._loaded())
        described = await asyncio.gather(
            *(self._inspect(tag["name"], tag, loaded) for tag in tags["models"] or ()), return_exceptions=True
        )
        # One damaged model does not hide the rest.
        models = [model for model in described if isinstance(model, Model)]
        self._in_use = {model.name: model for model in models if model.name in self._in_use}
        return sorted(models, key=lambda model: model.name not in loaded)

    async def _describe(self, name: str) -> Model:
        name = _tagged(name)
        if name not in self._in_use:
            tag, loaded = await asyncio.gather(self._tag(name), self._loaded())
            if not tag and not _is_cloud(name, tag):
                installed = ", ".join(model.name for model in await self._list())
                raise NotFoundError(
                    f"{self.name} has no model {name}. Install it with `ollama pull {name}`"
                    + (f", or choose one of: {installed}." if installed else "."),
                    code="model_not_found",
                    param="model",
                )
            name = tag["name"] if tag else name
            self._in_use[name] = await self._inspect(name, tag, loaded)
        return self._in_use[name]

    async def is_remote(self, model: str) -> bool:
        with self._translated():
            return self.config.is_remote or _is_cloud(model, await self._tag(_tagged(model)))

    async def _tag(self, name: str) -> dict[str, Any]:
        tags = (await self.endpoint.json("/api/tags"))["models"] or ()
        return next((tag for tag in tags if tag["name"].lower() == name.lower()), {})

    async def _loaded(self, conversation_key: str = "") -> dict[str, int]:
        running = await self.endpoint.json("/api/ps", conversation_key=conversation_key)
        return {entry["name"]: entry.get("context_length", 0) for entry in running["models"] or ()}

    async def _inspect(self, name: str, tag: dict[str, Any], loaded: dict[str, int]) -> Model:
        cloud = _is_cloud(name, tag)
        key = (name, tag.get("digest", ""))
        if not tag:  # an unlisted cloud model: asking about it would itself go to ollama.com
            return Model(f"{self.name}/{name}", self.name, name, True, self.config.context_length or 32_768)
        if key not in self._shown:
            self._shown[key] = OllamaTraits.of(name, await self.endpoint.json("/api/show", {"model": name}))
        traits = self._traits[name] = self._shown[key]
        capabilities, trained = traits.capabilities, traits.trained_window
        if "completion" not in capabilities:
            raise InvalidRequestError(f"{name} is not a chat model. Choose another.", param="model")
        kept = self._in_use[name].window if name in self._in_use else loaded.get(name)
        return Model(
            id=f"{self.name}/{name}",
            provider=self.name,
            name=name,
            remote=cloud or self.config.is_remote,
            window=min(trained, self.config.context_length or kept or (trained if cloud else DEFAULT_WINDOW)),
            tools="tools" in capabilities,
            vision="vision" in capabilities,
            thinking="thinking" in capabilities,
            small=0 < traits.parameters < 1e9,
        )

    def cache_rewinds(self, model: Model) -> bool:
        return self._traits_of(model).cache_rewinds

    async def wait_until_loaded(self, model: Model, conversation_key: str) -> None:
        """Ollama gives up a load when the request that began it leaves, so this one is not the caller's."""
        with self._translated():
            if model.name in await self._loaded(conversation_key):
                return
        self._stop_loading_but(model.name)
        if self._loading is None or self._loading[1].done():
            self._loading = model.name, asyncio.create_task(self._load(model, conversation_key))
        await asyncio.wait([self._loading[1]])

    def chat(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        self._stop_loading_but(prompt.model.name)
        return forcing_by_schema(super().chat, prompt)

    async def close(self) -> None:
        self._stop_loading_but(None)
        await super().close()

    async def _load(self, model: Model, conversation_key: str) -> None:
        with suppress(SmithError), self._translated():  # the real request will meet it, and report it
            body = {**self._running_as(model), "messages": [], "stream": False}
            await self.endpoint.json("/api/chat", body, slow=True, conversation_key=conversation_key)

    def _stop_loading_but(self, name: str | None) -> None:
        """Ollama loads one model at a time."""
        if self._loading and self._loading[0] != name:
            self._loading[1].cancel()
            self._loading = None

    def _running_as(self, model: Model) -> dict[str, Any]:
        """A change of window reloads the model. So does one of `shift`, which other clients leave out."""
        return {
            "model": model.name,
            "keep_alive": self.config.keep_alive,
            "options": {"num_ctx": model.window},
        }

    def _traits_of(self, model: Model) -> OllamaTraits:
        return self._traits.get(model.name) or OllamaTraits()

    async def _attempt(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        done, calls, said = None, 0, []
        body, key = self._body(prompt), prompt.options.conversation_key
        async with aclosing(
            self.endpoint.frames("/api/chat", body, sse=False, conversation_key=key)
        ) as batches:
            async for frames in batches:
                messages = [frame["message"] for frame in frames if "message" in frame]
                if thinking := "".join([message.get("thinking", "") for message in messages]):
                    yield Reasoning(thinking)
                if text := "".join([message.get("content", "") for message in messages]):
                    said.append(text)
                    yield Text(text)
                for call in [call for message in messages for call in message.get("tool_calls") or ()]:
                    calls += 1
                    if calls == 1 or prompt.options.parallel_tool_calls is not False:
                        arguments = orjson.dumps(call["function"].get("arguments") or {}).decode()
                        yield ToolCall(call.get("id") or new_call_id(), call["function"]["name"], arguments)
                done = done or next((frame for frame in frames if frame.get("done")), None)
        if done is None:
            raise self.endpoint.broke_off()
        if not self._traits_of(prompt.model).has_thinking_switch and split_thinking("".join(said))[0]:
            self._seen_thinking.add(prompt.model.name)
        reason: FinishReason = "tool_calls" if calls else "stop"
        yield Done(
            "length" if done.get("done_reason") == "length" else reason,
            Usage(done.get("prompt_eval_count", 0), done.get("eval_count", 0)),
            done.get("prompt_eval_duration", 0) / 1e9 or None,
        )

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        options = prompt.options
        model, traits = prompt.model, self._traits_of(prompt.model)
        think = self.config.think if options.think is None else options.think
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        body: dict[str, Any] = {
            **self._running_as(model),
            "messages": [*system, *(wire for message in prompt.messages for wire in _wire(message))],
            "stream": self.config.stream,
            "think": model.thinking and (think or traits.least_thinking or model.name in self._seen_thinking),
            "truncate": False,
        }
        body["options"] |= options.sampling.given()
        if prompt.sources:  # the default, 1.1, counts against copying a name or a command
            body["options"]["repeat_penalty"] = 1
        # An answer that outgrew the window would silently push the start of the prompt out of it.
        room = max(model.window - prompt.estimated_tokens, model.window // 8)
        cloud = _CLOUD_NAME.search(model.name) or host_of(self.config.base_url) == "ollama.com"
        limits = [options.max_tokens or traits.max_output, None if cloud else room]
        if any(limits):
            body["options"]["num_predict"] = min(filter(None, limits))
        if options.stop:
            body["options"]["stop"] = options.stop
        if prompt.tools and options.tool_choice != "none":
            body["tools"] = [function_tool(tool, inline_references(tool.parameters)) for tool in prompt.tools]
        if wanted := options.response_format:
            body["format"] = wanted.get("json_schema", {}).get("schema") or "json"
        return body

    async def _embed(self, model: str, texts: list[str], dimensions: int | None) -> list[list[float]]:
        body = {"model": model, "input": texts, "dimensions": dimensions, "truncate": False}
        return list((await self.endpoint.json("/api/embed", body, slow=True))["embeddings"])

    async def pull(self, model: str, *, offline: bool) -> AsyncGenerator[PullProgress, None]:
        if offline:
            raise InvalidRequestError("agent-smith runs offline, so it downloads nothing.", code="offline")
        layers: dict[str, tuple[int, int]] = {}
        progress = PullProgress("", 0, 0)
        with self._translated():
            async with aclosing(self.endpoint.frames("/api/pull", {"model": model}, sse=False)) as batches:
                async for frames in batches:
                    for frame in frames:
                        if "digest" in frame:
                            layers[frame["digest"]] = (frame.get("completed", 0), frame.get("total", 0))
                            completed, total = map(sum, zip(*layers.values(), strict=True))
                            progress = PullProgress("", completed, total)
                        progress = replace(progress, status=frame.get("status", ""))
                    if frames:
                        yield progress
        if progress.status != "success":
            raise ProviderError(f"The download of {model} broke off. Start it again to resume.")


def _tagged(name: str) -> str:
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def _is_cloud(name: str, tag: dict[str, Any]) -> bool:
    return bool(tag.get("remote_host") or _CLOUD_NAME.search(name))


def _wire(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        for part in message.parts:
            if isinstance(part, ToolResult):
                reference = {"tool_name": part.name, "tool_call_id": part.tool_call_id}
                yield {"role": "tool", "content": part.content, **reference}
        return
    wire: dict[str, Any] = {"role": message.role, "content": message.text}
    for part in message.parts:
        if isinstance(part, Image):
            wire.setdefault("images", []).append(part.data)
        elif isinstance(part, Reasoning):
            wire["thinking"] = wire.get("thinking", "") + part.text
        elif isinstance(part, ToolCall):
            function = {"name": part.name, "arguments": part.parsed_arguments}
            wire.setdefault("tool_calls", []).append({"id": part.id, "function": function})
    yield wire

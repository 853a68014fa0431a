"""Ollama, on its native API."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from itertools import count
from typing import Any

import orjson

from agent_smith.config import ProviderConfig
from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.errors import InvalidRequestError, NotFoundError, ProviderError
from agent_smith.messages import Image, Message, Reasoning, Text, ToolCall, ToolResult, new_call_id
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
from agent_smith.providers.http import HttpProvider, function_tool

_CLOUD_NAME = re.compile(r":(.*-)?cloud$", re.IGNORECASE)
_MAX_SCHEMA_VALUES, _MAX_SCHEMA_DEPTH = 20_000, 100


class Ollama(HttpProvider):
    def __init__(self, name: str, config: ProviderConfig) -> None:
        super().__init__(name, config)
        self.may_read_ahead = is_loopback(host_of(config.base_url))
        self._shown: dict[tuple[str, str], dict[str, Any]] = {}  # by name and digest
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

    async def _loaded(self) -> dict[str, int]:
        running = await self.endpoint.json("/api/ps")
        return {entry["name"]: entry.get("context_length", 0) for entry in running["models"] or ()}

    async def _inspect(self, name: str, tag: dict[str, Any], loaded: dict[str, int]) -> Model:
        cloud = _is_cloud(name, tag)
        key = (name, tag.get("digest", ""))
        if not tag:  # an unlisted cloud model: asking about it would itself go to ollama.com
            return Model(f"{self.name}/{name}", self.name, name, True, self.config.context_length or 32_768)
        if key not in self._shown:
            shown = await self.endpoint.json("/api/show", {"model": name})
            self._shown[key] = {field: shown.get(field) for field in ("capabilities", "model_info")}
        capabilities = self._shown[key]["capabilities"] or ["completion"]
        if "completion" not in capabilities:
            raise InvalidRequestError(f"{name} is not a chat model. Choose another.", param="model")
        info = self._shown[key]["model_info"] or {}
        trained = info.get(f"{info.get('general.architecture')}.context_length") or DEFAULT_WINDOW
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
            small=0 < (info.get("general.parameter_count") or 0) < 1e9,
        )

    async def _attempt(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        done, calls = None, 0
        async with aclosing(self.endpoint.frames("/api/chat", self._body(prompt), sse=False)) as batches:
            async for frames in batches:
                messages = [frame["message"] for frame in frames if "message" in frame]
                if thinking := "".join([message.get("thinking", "") for message in messages]):
                    yield Reasoning(thinking)
                if text := "".join([message.get("content", "") for message in messages]):
                    yield Text(text)
                for call in [call for message in messages for call in message.get("tool_calls") or ()]:
                    calls += 1
                    if calls == 1 or prompt.options.parallel_tool_calls is not False:
                        arguments = orjson.dumps(call["function"].get("arguments") or {}).decode()
                        yield ToolCall(call.get("id") or new_call_id(), call["function"]["name"], arguments)
                done = done or next((frame for frame in frames if frame.get("done")), None)
        if done is None:
            raise self.endpoint.broke_off()
        reason: FinishReason = "tool_calls" if calls else "stop"
        yield Done(
            "length" if done.get("done_reason") == "length" else reason,
            Usage(done.get("prompt_eval_count", 0), done.get("eval_count", 0)),
            done.get("prompt_eval_duration", 0) / 1e9 or None,
        )

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        options = prompt.options
        if prompt.tools and options.tool_choice not in (None, "auto", "none"):
            raise InvalidRequestError(
                "Ollama cannot force a tool call. Send `tool_choice` as auto or none, or use "
                "`response_format` for structured output.",
                code="unsupported_parameter",
                param="tool_choice",
            )
        think = self.config.think if options.think is None else options.think
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        body: dict[str, Any] = {
            "model": prompt.model.name,
            "messages": [*system, *(wire for message in prompt.messages for wire in _wire(message))],
            "stream": self.config.stream,
            "think": think if prompt.model.thinking else False,
            "keep_alive": self.config.keep_alive,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": prompt.model.window, **options.sampling.given()},
        }
        if options.max_tokens:
            body["options"]["num_predict"] = options.max_tokens
        if options.stop:
            body["options"]["stop"] = options.stop
        if prompt.tools and options.tool_choice != "none":
            body["tools"] = [
                function_tool(tool, _inline_references(tool.parameters)) for tool in prompt.tools
            ]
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


def _inline_references(schema: dict[str, Any]) -> dict[str, Any]:
    """Ollama drops `$ref`. A definition that contains itself becomes a plain object there."""
    definitions = schema.get("$defs") or schema.get("definitions") or {}
    visited = count()

    def inline(node: Any, inside: frozenset[str], depth: int) -> Any:
        # Thirty definitions that each name the next one twice would make a billion values.
        if next(visited) > _MAX_SCHEMA_VALUES or depth > _MAX_SCHEMA_DEPTH:
            raise InvalidRequestError(
                f"With each `$ref` written out, as Ollama needs, a tool's schema has over "
                f"{_MAX_SCHEMA_VALUES:,} values or {_MAX_SCHEMA_DEPTH} levels. Simplify it.",
                param="tools",
            )
        if isinstance(node, list):
            return [inline(item, inside, depth + 1) for item in node]
        if not isinstance(node, dict):
            return node
        rest = {key: inline(item, inside, depth + 1) for key, item in node.items() if item is not definitions}
        if not isinstance(node.get("$ref"), str):
            return rest
        name = rest.pop("$ref").rpartition("/")[2]
        known = (
            isinstance(definitions, dict) and isinstance(definitions.get(name), dict) and name not in inside
        )
        target = inline(definitions[name], inside | {name}, depth + 1) if known else {"type": "object"}
        return {**target, **rest}

    return dict(inline(schema, frozenset(), 0))

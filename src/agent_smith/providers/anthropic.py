"""Anthropic's Messages API."""

from collections.abc import AsyncGenerator, Iterator, Mapping, MutableMapping
from contextlib import aclosing
from typing import Any
from urllib.parse import quote

import orjson

from agent_smith.config import ProviderConfig
from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.messages import Image, Message, Reasoning, Text, ToolCall, ToolResult
from agent_smith.providers.base import Done, FinishReason, Model, ModelEvent, Notice, Options, Prompt, Usage
from agent_smith.providers.http import HttpProvider
from agent_smith.providers.schemas import for_anthropic

API_VERSION = "2023-06-01"
DEFAULT_WINDOW = 200_000
DEFAULT_ANSWER_TOKENS = 32_000
_CACHED = {"cache_control": {"type": "ephemeral"}}
_STREAMED_FIELDS = {"text", "thinking", "signature", "partial_json"}
_FINISH_REASONS: dict[str, FinishReason] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
}


class Anthropic(HttpProvider):
    def __init__(self, name: str, config: ProviderConfig) -> None:
        super().__init__(name, config, lambda key: {"x-api-key": key, "anthropic-version": API_VERSION})
        self._entries: dict[str, dict[str, Any]] = {}

    async def _list(self) -> list[Model]:
        entries: list[dict[str, Any]] = []
        page: dict[str, Any] = {"has_more": True}
        while page.get("has_more") and len(entries) < 10_000:
            after = f"&after_id={quote(page['last_id'])}" if entries else ""
            page = await self.endpoint.json(f"/v1/models?limit=1000{after}")
            entries += page["data"]
            if not page["data"]:
                break
        self._entries |= {entry["id"]: entry for entry in entries}
        return [await self._describe(entry["id"]) for entry in entries]

    async def _describe(self, name: str) -> Model:
        if name not in self._entries:
            try:
                self._entries[name] = await self.endpoint.json(f"/v1/models/{quote(name, safe='')}")
            except NotFoundError:  # a gateway may serve only messages; a wrong name fails there
                self._entries[name] = {}
        entry = self._entries[name]
        window = self.config.context_length or entry.get("max_input_tokens") or DEFAULT_WINDOW
        thinking = self._takes_thinking(name, "adaptive") or self._takes_thinking(name, "enabled")
        limit = entry.get("max_tokens") or 8192
        return Model(
            f"{self.name}/{name}", self.name, name, self.config.is_remote, window, True, True, thinking, limit
        )

    def _takes_thinking(self, name: str, kind: str) -> bool:
        thinking = (self._entries.get(name, {}).get("capabilities") or {}).get("thinking") or {}
        return bool(((thinking.get("types") or {}).get(kind) or {}).get("supported"))

    async def _attempt(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        blocks: dict[int, dict[str, Any]] = {}
        counts: dict[str, Any] = {}
        stop_reason, stopped = None, False
        described: set[str] = set()
        async with aclosing(self._chunks("/v1/messages", self._body(prompt, described), prompt)) as batches:
            async for batch in batches:
                pieces = {"thinking": "", "text": ""}
                for event in batch if self.config.stream else _as_events(batch[0]):
                    match event.get("type"):
                        case "message_start":
                            counts |= event["message"].get("usage") or {}
                        case "content_block_start":
                            blocks[event["index"]] = block = event["content_block"]
                            if block["type"] in pieces:
                                pieces[block["type"]] += block.get(block["type"], "")
                        case "content_block_delta":
                            for key in event["delta"].keys() & _STREAMED_FIELDS:
                                block = blocks[event["index"]]
                                block[key] = block.get(key, "") + event["delta"][key]
                                if key in pieces:
                                    pieces[key] += event["delta"][key]
                        case "message_delta":
                            stop_reason = event["delta"].get("stop_reason")
                            counts |= {key: n for key, n in (event.get("usage") or {}).items() if n}
                        case "message_stop":
                            stopped = True
                if pieces["thinking"]:
                    yield Reasoning(pieces["thinking"])
                if pieces["text"]:
                    yield Text(pieces["text"])
        if not stopped:
            raise self.endpoint.broke_off()
        # Current models reject every sampling parameter.
        for parameter in prompt.options.sampling.given():
            yield Notice.ignored(parameter, prompt.model.id)
        if described:
            names = ", ".join(f"`{name}`" for name in sorted(described))
            yield Notice(
                "parameter_ignored", f"{prompt.model.id} is told of the schema's {names}, but not held to it."
            )
        for call in _tool_calls(list(blocks.values()), prompt.replay):
            yield call
        cached = counts.get("cache_read_input_tokens") or 0
        read = (counts.get("input_tokens") or 0) + (counts.get("cache_creation_input_tokens") or 0) + cached
        # An unknown reason is taken as an answer that was cut short.
        reason = _FINISH_REASONS.get(stop_reason or "", "length")
        yield Done(reason, Usage(read, counts.get("output_tokens") or 0, cached))

    def _body(self, prompt: Prompt, described: set[str]) -> dict[str, Any]:
        options, model = prompt.options, prompt.model
        limit = min(options.max_tokens or DEFAULT_ANSWER_TOKENS, model.max_output or DEFAULT_ANSWER_TOKENS)
        body: dict[str, Any] = {
            "model": model.name,
            "max_tokens": limit,
            "stream": self.config.stream,
            "messages": _messages(prompt),
        }
        if prompt.system.strip():
            body["system"] = [{"type": "text", "text": prompt.system, **_CACHED}]
        if options.stop:
            body["stop_sequences"] = options.stop
        if prompt.tools:
            body["tool_choice"] = _tool_choice(options)
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in prompt.tools
            ]
        if options.response_format:
            body["output_config"] = {"format": _output_format(options.response_format, described)}
        think = self.config.think if options.think is None else options.think
        if think and self._takes_thinking(model.name, "adaptive"):
            body["thinking"] = {"type": "adaptive", "display": "summarized"}
            if isinstance(think, str):
                body.setdefault("output_config", {})["effort"] = think
        elif think and model.thinking and limit >= 2048:
            body["thinking"] = {"type": "enabled", "budget_tokens": limit // 2}
        elif self._takes_thinking(model.name, "disabled"):
            body["thinking"] = {"type": "disabled"}
        return body

    async def _embed(self, model: str, texts: list[str], dimensions: int | None) -> list[list[float]]:
        raise InvalidRequestError("Anthropic has no embedding models. Use `builtin`.", param="model")


def _as_events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A message that was not streamed."""
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(message["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
    yield {"type": "message_delta", "delta": message}
    yield {"type": "message_stop"}


def _tool_calls(blocks: list[dict[str, Any]], replay: MutableMapping[str, Any]) -> Iterator[ToolCall]:
    """Also keeps the blocks, since signed thinking must come back unchanged with the results."""
    for block in blocks:
        if block["type"] == "tool_use":
            arguments = block.pop("partial_json", "") or orjson.dumps(block.get("input") or {}).decode()
            call = ToolCall(block["id"], block["name"], arguments)
            block["input"] = call.parsed_arguments
            replay[call.id] = [kept for kept in blocks if kept["type"] != "text" or kept["text"].strip()]
            yield call


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    question = 0
    for before, message in zip((None, *prompt.messages), prompt.messages, strict=False):
        blocks = _blocks(message, prompt.replay)
        if before and before.role == message.role == "tool":  # the results of one round belong together
            messages[-1]["content"] += blocks
        elif blocks:
            question = len(messages) if message.role == "user" else question
            messages.append(
                {"role": "assistant" if message.role == "assistant" else "user", "content": blocks}
            )
    # The next turn repeats only what comes before the question, whose evidence is then dropped.
    # The next round of a tool loop repeats everything.
    for index in {question - 1, len(messages) - 1 if prompt.tools else -1} - {-1}:
        *blocks, last = messages[index]["content"]
        messages[index]["content"] = [*blocks, {**last, **_CACHED}]
    return messages


def _blocks(message: Message, replay: Mapping[str, Any]) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    for part in message.parts:
        if isinstance(part, ToolCall) and part.id in replay:
            made = {call.id for call in message.parts if isinstance(call, ToolCall)}
            return [block for block in replay[part.id] if block["type"] != "tool_use" or block["id"] in made]
        if isinstance(part, Text) and part.text.strip():
            blocks.append({"type": "text", "text": part.text})
        elif isinstance(part, Image):
            source = {"type": "base64", "media_type": part.media_type, "data": part.data}
            blocks.append({"type": "image", "source": source})
        elif isinstance(part, ToolCall):
            blocks.append(
                {"type": "tool_use", "id": part.id, "name": part.name, "input": part.parsed_arguments}
            )
        elif isinstance(part, ToolResult):
            result = {"tool_use_id": part.tool_call_id, "content": part.content, "is_error": part.is_error}
            blocks.append({"type": "tool_result", **result})
    return blocks


def _tool_choice(options: Options) -> dict[str, Any]:
    wanted = options.tool_choice or "auto"
    if isinstance(wanted, dict):
        choice: dict[str, Any] = {"type": "tool", "name": wanted["function"]["name"]}
    else:
        choice = {"type": "any" if wanted == "required" else wanted}
    if options.parallel_tool_calls is False and wanted != "none":
        choice["disable_parallel_tool_use"] = True
    return choice


def _output_format(wanted: dict[str, Any], described: set[str]) -> dict[str, Any]:
    schema = wanted.get("json_schema", {}).get("schema")
    if not schema:
        raise InvalidRequestError(
            "Anthropic needs a schema for JSON output. Send `response_format` as json_schema.",
            code="unsupported_parameter",
            param="response_format",
        )
    return {"type": "json_schema", "schema": for_anthropic(schema, described)}

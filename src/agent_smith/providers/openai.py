"""OpenAI, and the servers that speak its Chat Completions format."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from time import monotonic
from typing import Any

from agent_smith.config import ProviderConfig
from agent_smith.config.addresses import host_of
from agent_smith.errors import (
    InvalidRequestError,
    NotFoundError,
    ProviderError,
    SmithError,
)
from agent_smith.messages import Reasoning, Text
from agent_smith.providers.base import (
    Done,
    FinishReason,
    Model,
    ModelEvent,
    Notice,
    Prompt,
    Usage,
)
from agent_smith.providers.chat_calls import StreamedCalls
from agent_smith.providers.chat_messages import chat_messages
from agent_smith.providers.endpoint import setting
from agent_smith.providers.http import HttpProvider, function_tool
from agent_smith.providers.rejections import refuse_if_needed, rejected_part
from agent_smith.providers.retries import TransientError

OFFICIAL_HOST = "api.openai.com"
# For servers that do not say. Local ones commonly start with 4,096 and cut silently beyond it.
LOCAL_WINDOW, HOSTED_WINDOW = 4096, 128_000
_CHECK_EVERY = 600.0  # seconds

_NOT_FOR_CHAT = re.compile(
    r"embed|minilm|rerank|\bbge-|whisper|\btts|transcribe|dall-e|gpt-image|moderation|realtime|-audio|sora"
    r"|davinci-|babbage-",
    re.IGNORECASE,
)
_FINISH_REASONS: dict[str, FinishReason] = {"length": "length", "content_filter": "content_filter"}


class OpenAI(HttpProvider):
    _highest_effort = "high"

    def __init__(self, name: str, config: ProviderConfig) -> None:
        super().__init__(name, config)
        self._official = host_of(config.base_url) == OFFICIAL_HOST
        self._listed: dict[str, Model] | None = None
        self._llama_cpp = self._lists_models = False
        self._checked_until = 0.0
        # What each model turned out to reject, so that it is tried only once.
        self._rejects: dict[str, set[str]] = {}

    async def _list(self) -> list[Model]:
        try:
            entries = (await self.endpoint.json("/models"))["data"] or ()
        except NotFoundError:  # some servers list nothing
            entries = ()
        self._lists_models = bool(entries)
        entries = entries or ([{"id": self.config.model}] if self.config.model else [])
        self._llama_cpp = any(entry.get("owned_by") == "llamacpp" for entry in entries)
        self._listed = {entry["id"]: self._model(entry) for entry in entries}
        return [model for name, model in self._listed.items() if not _NOT_FOR_CHAT.search(name)]

    async def check(self) -> None:
        """A request with no messages costs nothing, and is refused first for a wrong key or address."""
        if self._official or monotonic() < self._checked_until:  # OpenAI's own list needs the key
            return
        try:
            await self.endpoint.json("/chat/completions", {"messages": []})
        except NotFoundError as error:
            # A server that has the route may say that it lacks the model.
            if not (self._lists_models or re.search(r"\bmodel\b", str(error).partition(": ")[2])):
                base = self.config.base_url.rstrip("/")
                guess = "" if base.endswith("/v1") else f" It is probably {base}/v1."
                raise ProviderError(
                    f"{self.name} has no chat API at {base}. "
                    f"Correct {setting(self.name, 'base_url')}.{guess}",
                    code="provider_misaddressed",
                ) from None
        except SmithError as error:
            if error.code == "provider_unauthorized":
                raise
        except TransientError:
            pass
        self._checked_until = monotonic() + _CHECK_EVERY

    async def _describe(self, name: str) -> Model:
        if self._listed is None and not (self._official or self.config.context_length):
            await self._list()
        model = (self._listed or {}).get(name) or self._model({"id": name})
        return replace(model, tools=False) if "tools" in self._rejects.get(name, ()) else model

    def _model(self, entry: dict[str, Any]) -> Model:
        name, remote = entry["id"], self.config.is_remote
        # vLLM, OpenRouter and llama.cpp, in that order.
        meta = entry.get("meta") or {}
        stated = int(entry.get("max_model_len") or entry.get("context_length") or meta.get("n_ctx") or 0)
        window = self.config.context_length or stated or (HOSTED_WINDOW if remote else LOCAL_WINDOW)
        # This format has no capability list; a server that cannot take something says so itself.
        return Model(f"{self.name}/{name}", self.name, name, remote, window, True, True, True)

    async def _attempt(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        model = prompt.model
        known = self._rejects.get(model.name, set())
        rejects = set(known)
        while True:
            body, notices = self._body(prompt, rejects), self._left_out(prompt, rejects)
            if "tools" in rejects - known:
                notices.append(Notice.no_tools(model.id))
            began = False
            try:
                async with aclosing(self._read(body, prompt)) as events:
                    async for event in events:
                        if not began and (rejects or notices):
                            # Only an answer shows that these parts were the cause of the refusal.
                            self._rejects[model.name] = rejects
                            for notice in notices:
                                yield notice
                        began = True
                        yield event
                return
            except (InvalidRequestError, NotFoundError, TransientError) as failure:
                error = failure.error if isinstance(failure, TransientError) else failure
                rejected = None if began else self._rejected_part(error, body)
                refuse_if_needed(rejected, prompt, error)
                if rejected == "reasoning with tools" and rejected in rejects:
                    fix = f"Set providers.{self.name}.responses_api to true."
                    raise InvalidRequestError(f"{error} {fix}", param="tools") from None
                if rejected is None or rejected in rejects:
                    raise
                rejects.add(rejected)

    def _wanted_effort(self, prompt: Prompt) -> str | None:
        if prompt.options.think is False:
            return "none"
        think = prompt.options.think or self.config.think
        if isinstance(think, bool):
            return "medium" if think else None
        return self._highest_effort if think == "max" else think

    def _effort(self, prompt: Prompt, rejects: set[str]) -> str | None:
        """The nearest to what is wanted that the model takes."""
        effort = "none" if prompt.tools and "reasoning with tools" in rejects else self._wanted_effort(prompt)
        while f"effort {effort}" in rejects:
            effort = "high" if effort == "xhigh" else None
        return None if "reasoning_effort" in rejects else effort

    def _left_out(self, prompt: Prompt, rejects: set[str]) -> list[Notice]:
        model = prompt.model.id
        notices = [Notice.ignored(name, model) for name in prompt.options.sampling.given() if name in rejects]
        wanted, effort = self._wanted_effort(prompt), self._effort(prompt, rejects)
        if wanted and effort is None:
            notices.append(Notice.ignored("reasoning_effort", model))
        elif wanted and effort != wanted:
            how = " with tools" if effort == "none" else ""
            message = f"`reasoning_effort` was sent as {effort}: {model} does not take {wanted}{how}."
            notices.append(Notice("parameter_ignored", message))
        return notices

    def _rejected_part(self, error: SmithError, body: dict[str, Any]) -> str | None:
        return rejected_part(error, body)

    def _body(self, prompt: Prompt, rejects: set[str]) -> dict[str, Any]:
        options = prompt.options
        limit = "max_completion_tokens" if self._official or "max_tokens" in rejects else "max_tokens"
        body: dict[str, Any] = {
            "model": prompt.model.name,
            "messages": chat_messages(prompt, rejects),
            "stream": self.config.stream,
            **{name: value for name, value in options.sampling.given().items() if name not in rejects},
            limit: options.max_tokens,
            "stop": options.stop or None,
            "response_format": options.response_format,
            "reasoning_effort": self._effort(prompt, rejects),
        }
        if self._llama_cpp and options.response_format == {"type": "json_object"}:
            # Without a schema, llama.cpp ignores the format.
            body["response_format"] = {"type": "json_object", "schema": {"type": "object"}}
        if self.config.stream and "stream_options" not in rejects:
            body["stream_options"] = {"include_usage": True}
        if prompt.tools and not (prompt.tools_optional and "tools" in rejects):
            body["tools"] = [function_tool(tool, tool.parameters) for tool in prompt.tools]
            for tool in body["tools"]:
                if tool["function"]["name"] in options.strict_tools:
                    tool["function"]["strict"] = True
            body["tool_choice"] = options.tool_choice
            body["parallel_tool_calls"] = options.parallel_tool_calls
        return {key: value for key, value in body.items() if value is not None}

    async def _read(self, body: dict[str, Any], prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        streamed = StreamedCalls()
        finish, usage = None, None
        timings: dict[str, Any] = {}
        async with aclosing(self._chunks("/chat/completions", body, prompt)) as batches:
            async for chunks in batches:
                choices = [chunk["choices"][0] for chunk in chunks if chunk.get("choices")]
                deltas = [choice.get("delta") or choice.get("message") or {} for choice in choices]
                if reasoning := "".join([streamed.add(delta) for delta in deltas]):
                    yield Reasoning(reasoning)
                if text := "".join([delta.get("content") or delta.get("refusal") or "" for delta in deltas]):
                    yield Text(text)
                finish = finish or next(
                    filter(None, (choice.get("finish_reason") for choice in choices)), None
                )
                usage = next(filter(None, (chunk.get("usage") for chunk in reversed(chunks))), usage)
                timings = (chunks and chunks[-1].get("timings")) or timings  # llama.cpp's
        if finish in (None, "error"):
            raise self.endpoint.broke_off()
        calls = list(streamed.finish(prompt))
        for call in calls:
            yield call
        reason = _FINISH_REASONS.get(finish or "", "tool_calls" if calls else "stop")
        yield Done(reason, _usage(usage), timings.get("prompt_ms", 0) / 1000 or None)

    async def _embed(self, model: str, texts: list[str], dimensions: int | None) -> list[list[float]]:
        body = {"model": model, "input": texts, **({"dimensions": dimensions} if dimensions else {})}
        rows = (await self.endpoint.json("/embeddings", body, slow=True))["data"]
        return [row["embedding"] for row in sorted(rows, key=lambda row: row["index"])]


def _usage(usage: dict[str, Any] | None) -> Usage | None:
    if not usage:
        return None
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0, cached)

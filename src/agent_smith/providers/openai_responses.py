"""OpenAI's own models, on its Responses API, where they can reason and call tools at once."""

from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing
from typing import Any

from agent_smith.config import ProviderConfig
from agent_smith.config.addresses import host_of
from agent_smith.errors import SmithError
from agent_smith.messages import Image, Message, Reasoning, Text, ToolCall, ToolResult
from agent_smith.providers.base import Done, FinishReason, ModelEvent, Notice, Prompt, Usage
from agent_smith.providers.chat_messages import messages_for
from agent_smith.providers.openai import OFFICIAL_HOST, OpenAI

_LEAST_OUTPUT_TOKENS = 16
_SAMPLING = ("temperature", "top_p")
_TEXT_EVENTS = ("response.output_text.delta", "response.refusal.delta")
_REASONING_EVENTS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def openai_provider(name: str, config: ProviderConfig) -> OpenAI:
    official = host_of(config.base_url) == OFFICIAL_HOST
    responses = official if config.responses_api is None else config.responses_api
    return (OpenAIResponses if responses else OpenAI)(name, config)


class OpenAIResponses(OpenAI):
    """What only Chat Completions can do still goes there."""

    _highest_effort = "xhigh"

    def _body(self, prompt: Prompt, rejects: set[str]) -> dict[str, Any]:
        options = prompt.options
        if _needs_chat(prompt, rejects):
            return super()._body(prompt, rejects)
        messages = messages_for(prompt, rejects)
        body: dict[str, Any] = {
            "model": prompt.model.name,
            "instructions": prompt.system or None,
            "input": [item for message in messages for item in _items(message, prompt.replay)],
            "stream": self.config.stream,
            "store": False,
            # With nothing stored there, reasoning is carried across tool calls in this form.
            "include": None if "include" in rejects or not prompt.tools else ["reasoning.encrypted_content"],
            "max_output_tokens": options.max_tokens,
            **{name: getattr(options.sampling, name) for name in _SAMPLING if name not in rejects},
        }
        if effort := self._effort(prompt, rejects):
            shown = {} if effort == "none" or "summary" in rejects else {"summary": "auto"}
            body["reasoning"] = {"effort": effort, **shown}
        if wanted := options.response_format:
            body["text"] = {"format": {"type": wanted["type"], **wanted.get("json_schema", {})}}
        if prompt.tools and not (prompt.tools_optional and "tools" in rejects):
            choice = options.tool_choice
            named = isinstance(choice, dict) and {"type": "function", "name": choice["function"]["name"]}
            body |= {"tool_choice": named or choice, "parallel_tool_calls": options.parallel_tool_calls}
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters,
                    "strict": tool.name in options.strict_tools,  # left out, it would mean true
                }
                for tool in prompt.tools
            ]
        return {key: value for key, value in body.items() if value is not None}

    def _effort(self, prompt: Prompt, rejects: set[str]) -> str | None:
        on_chat = _needs_chat(prompt, rejects)
        return super()._effort(prompt, rejects if on_chat else rejects - {"reasoning with tools"})

    def _left_out(self, prompt: Prompt, rejects: set[str]) -> list[Notice]:
        absent = set() if _needs_chat(prompt, rejects) else prompt.options.sampling.given().keys() - _SAMPLING
        return super()._left_out(prompt, rejects | absent)

    def _rejected_part(self, error: SmithError, body: dict[str, Any]) -> str | None:
        if "input" not in body:
            return super()._rejected_part(error, body)
        said, reasoning = f"{error.param} {error}", body.get("reasoning", {})
        if "not supported with the Responses API" in said:
            return "responses"
        if "include" in body and (error.param == "include" or "Encrypted content" in said):
            return "include"
        if "summary" in reasoning and "reasoning.summary" in said:
            return "summary"
        if reasoning and ("reasoning.effort" in said or error.param == "reasoning"):
            effort = reasoning["effort"]
            return f"effort {effort}" if f"'{effort}'" in said else "reasoning_effort"
        return super()._rejected_part(error, body)

    def _read(self, body: dict[str, Any], prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        return self._read_response(body, prompt) if "input" in body else super()._read(body, prompt)

    async def _read_response(self, body: dict[str, Any], prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        response: dict[str, Any] | None = None
        items: list[dict[str, Any]] = []
        async with aclosing(self._chunks("/responses", body, prompt)) as batches:
            async for batch in batches:
                thoughts, words = [], []
                for event in batch if self.config.stream else _as_events(batch[0]):
                    kind = event["type"]
                    if kind in _TEXT_EVENTS:
                        words.append(event["delta"])
                    elif kind in _REASONING_EVENTS:
                        thoughts.append(event["delta"])
                    elif kind == "response.reasoning_summary_part.added" and event["summary_index"]:
                        thoughts.append("\n\n")
                    elif kind == "response.output_item.done":
                        items.append(event["item"])
                    elif kind in _LAST_EVENTS:
                        response = event["response"]
                    elif kind == "error":
                        response = {"error": event}
                if thought := "".join(thoughts):
                    yield Reasoning(thought)
                if text := "".join(words):
                    yield Text(text)
        if response and response.get("error"):
            raise self.endpoint.failed_midway(response)
        if response is None or response["status"] not in ("completed", "incomplete"):
            raise self.endpoint.broke_off()
        calls = [item for item in items if item["type"] == "function_call"]
        for call in calls:
            prompt.replay[call["call_id"]] = _replayable(items)
            yield ToolCall(call["call_id"], call["name"], call["arguments"] or "{}")
        reason: FinishReason = "tool_calls" if calls else "stop"
        if response["status"] == "incomplete":
            filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
            reason = "content_filter" if filtered else "length"
        yield Done(reason, _usage(response.get("usage")))


def _needs_chat(prompt: Prompt, rejects: set[str]) -> bool:
    too_short = (prompt.options.max_tokens or _LEAST_OUTPUT_TOKENS) < _LEAST_OUTPUT_TOKENS
    return "responses" in rejects or bool(prompt.options.stop) or too_short


def _as_events(response: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A response that was not streamed."""
    for item in response["output"]:
        if summaries := [part["text"] for part in item.get("summary") or ()]:
            yield {"type": _REASONING_EVENTS[0], "delta": "\n\n".join(summaries)}
        for part in item["content"] if item["type"] == "message" else ():
            yield {"type": _TEXT_EVENTS[0], "delta": part.get("text") or part.get("refusal") or ""}
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": _LAST_EVENTS[0], "response": response}


def _replayable(items: list[dict[str, Any]]) -> list[dict[str, Any]] | None:
    """Reasoning that came without its content would be looked up by its id, and nothing is stored."""
    return items if all(i.get("encrypted_content") for i in items if i["type"] == "reasoning") else None


def _items(message: Message, replay: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    calls = {part.id: part for part in message.parts if isinstance(part, ToolCall)}
    if kept := replay.get(next(iter(calls), "")):
        yield from (item for item in kept if item["type"] != "function_call" or item["call_id"] in calls)
        return
    if images := [part for part in message.parts if isinstance(part, Image)]:
        shown = ({"type": "input_image", "image_url": image.data_url, "detail": "auto"} for image in images)
        yield {"role": message.role, "content": [{"type": "input_text", "text": message.text}, *shown]}
    elif message.text or message.role == "user":
        yield {"role": message.role, "content": message.text}
    for call in calls.values():
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}
    for part in message.parts:
        if isinstance(part, ToolResult):
            yield {"type": "function_call_output", "call_id": part.tool_call_id, "output": part.content}


def _usage(usage: dict[str, Any] | None) -> Usage | None:
    if not usage:
        return None
    cached = (usage.get("input_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0, cached)

"""A turn's events as OpenAI's completion, or as its chunks."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from secrets import token_hex
from typing import Any, assert_never

import orjson

from agent_smith.agent.answer import Answer
from agent_smith.agent.events import (
    Event,
    Finished,
    Regrounded,
    Started,
    StepProgress,
    ToolStarted,
)
from agent_smith.messages import Reasoning, Text, ToolCall, ToolResult
from agent_smith.providers.base import Notice, Usage
from agent_smith.server.openai.grounding import shown_grounding
from agent_smith.server.sse import comment, frame


def completion(answer: Answer, notices: list[Notice]) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": answer.text, "refusal": None}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    if answer.tool_calls:
        message |= {"content": answer.text or None, "tool_calls": [c.as_openai() for c in answer.tool_calls]}
    return {
        **_header("chat.completion", answer.model),
        "choices": [
            {"index": 0, "message": message, "logprobs": None, "finish_reason": answer.finish_reason}
        ],
        "usage": _usage(answer.usage),
        "grounding": shown_grounding(answer.grounding),
        "check": answer.check,
        "notices": [*notices, *answer.notices],
        "tool_results": answer.tool_results,
    }


async def chunks(
    turn: AsyncGenerator[Event, None], notices: list[Notice], *, include_usage: bool
) -> AsyncGenerator[bytes, None]:
    header: dict[str, Any] = {}
    opening: dict[str, Any] | None = None
    text_start = text_end = b""
    calls = 0

    def chunk(
        delta: dict[str, Any], finish: str | None = None, event: str | None = None, **extra: Any
    ) -> bytes:
        return frame(
            {**header, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}], **extra}, event
        )

    async with aclosing(turn):
        async for event in turn:
            match event:
                case Text():
                    data = b"%s%s%s" % (text_start, orjson.dumps(event.text), text_end)
                case Started():
                    header, opening = (
                        _header("chat.completion.chunk", event.model.id),
                        {"grounding": shown_grounding(event.grounding)},
                    )
                    # Tokens are most of the work, so their frame is made once and filled in.
                    text_start, _, text_end = chunk({"content": ""}).rpartition(b'""')
                    continue
                case StepProgress():
                    yield comment(event.doing)
                    continue
                case Regrounded():
                    data = chunk({"content": ""}, grounding=shown_grounding(event.grounding))
                case Notice():
                    notices.append(event)
                    continue
                case ToolStarted():
                    data = b""
                case Reasoning():
                    data = chunk({"reasoning_content": event.text})
                case ToolCall():
                    data = chunk({"tool_calls": [{"index": calls, **event.as_openai()}]})
                    calls += 1
                case ToolResult():
                    data = chunk({"content": ""}, event="tool_result", tool_result=event)
                case Finished():
                    data = chunk({}, event.reason, check=event.check, notices=notices)
                    if include_usage:
                        data += frame({**header, "choices": [], "usage": _usage(event.usage)})
                    data += b"data: [DONE]\n\n"
                case _:
                    assert_never(event)
            # The opening waits for the model, so that a refusal by the model can still be an HTTP error.
            if opening is not None:
                data = chunk({"role": "assistant", "content": ""}, **opening, notices=notices) + data
                opening = None
            yield data


def _header(kind: str, model: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{token_hex(12)}", "object": kind, "created": int(time.time()), "model": model}


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }

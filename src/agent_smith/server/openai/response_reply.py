"""A turn as OpenAI's response object."""

import asyncio
import time
from collections.abc import Sequence
from secrets import token_hex
from typing import Any, Literal

from agent_smith.agent.answer import Answer
from agent_smith.conversations.responses import KeptResponses
from agent_smith.errors import StoreError
from agent_smith.messages import Message, Text, ToolCall
from agent_smith.providers.base import Notice
from agent_smith.server.openai.grounding import annotations, shown_grounding
from agent_smith.text.tokens import tokens_in

Item = dict[str, Any]
_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}


def response_id_of(item_id: str) -> str:
    """An item's id holds its response's, so that a client can refer to the item alone."""
    return f"resp_{item_id.partition('_')[2].partition('_')[0]}"


def text_part(text: str, cited: Sequence[Item] = ()) -> Item:
    return {"type": "output_text", "text": text, "annotations": cited, "logprobs": []}


def summary_part(text: str) -> Item:
    return {"type": "summary_text", "text": text}


class ResponseReply:
    def __init__(
        self,
        echoed: dict[str, Any],
        notices: list[Notice],
        store: KeptResponses | None,
        profile: str,
        sent: Sequence[Message],
    ) -> None:
        """`sent` is the request's own input, which `store` keeps with the output."""
        self.notices = notices
        self.output: list[Item] = []
        self._store, self._profile, self._sent = store, profile, sent
        self._key = token_hex(16)
        self._fields = {
            "id": f"resp_{self._key}",
            "object": "response",
            "created_at": int(time.time()),
            "error": None,
            "incomplete_details": None,
            "usage": None,
            "store": store is not None,
            **echoed,
        }

    def body(self, model: str, status: str, **fields: Any) -> dict[str, Any]:
        return {**self._fields, "model": model, "status": status, "output": self.output, **fields}

    def add_item(self, kind: Literal["message", "reasoning"]) -> Item:
        empty = {"role": "assistant", "content": [], "status": "in_progress"}
        if kind == "message":
            return self._add("msg", type=kind, **empty)
        return self._add("rs", type=kind, summary=[])

    def add_call(self, call: ToolCall) -> Item:
        fields = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
        return self._add("fc", type="function_call", **fields, status="completed")

    def fill_message(self, item: Item, answer: Answer) -> None:
        cited = annotations(answer.text, answer.grounding.sources, answer.check)
        item |= {"content": [text_part(answer.text, cited)], "status": _status(answer)}

    async def whole(self, answer: Answer) -> dict[str, Any]:
        """For a reply that is not streamed."""
        if answer.reasoning:
            self.add_item("reasoning")["summary"] = [summary_part(answer.reasoning)]
        if answer.text or not answer.tool_calls:
            self.fill_message(self.add_item("message"), answer)
        for call in answer.tool_calls:
            self.add_call(call)
        return await self.finish(answer)

    async def finish(self, answer: Answer) -> dict[str, Any]:
        """Keeps the response. Passages and tool results are not kept: their files may be deleted."""
        usage, cut = answer.usage, _CUT_SHORT.get(answer.finish_reason)
        thought = min(tokens_in(answer.reasoning), usage.completion_tokens) if answer.reasoning else 0
        body = self.body(
            answer.model,
            _status(answer),
            completed_at=int(time.time()),
            incomplete_details=cut and {"reason": cut},
            usage={
                "input_tokens": usage.prompt_tokens,
                "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
                "output_tokens": usage.completion_tokens,
                "output_tokens_details": {"reasoning_tokens": thought},
                "total_tokens": usage.prompt_tokens + usage.completion_tokens,
            },
        )
        notices = [*self.notices, *answer.notices]
        if self._store:
            said = Message("assistant", (Text(answer.text), *answer.tool_calls))
            try:
                await asyncio.to_thread(self._store.keep, self._profile, body, [*self._sent, said])
            except StoreError as error:
                body["store"] = False
                notices.append(Notice("not_stored", f"This response was not kept. {error}"))
        return body | {
            "grounding": shown_grounding(answer.grounding),
            "check": answer.check,
            "notices": notices,
            "tool_results": answer.tool_results,
        }

    def _add(self, prefix: str, **fields: Any) -> Item:
        self.output.append({"id": f"{prefix}_{self._key}_{len(self.output)}", **fields})
        return self.output[-1]


def _status(answer: Answer) -> str:
    return "incomplete" if answer.finish_reason in _CUT_SHORT else "completed"

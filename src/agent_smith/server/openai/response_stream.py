"""A turn's events as those of OpenAI's streamed response."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import count
from typing import Any

from agent_smith.agent.answer import Answer, answer_of
from agent_smith.agent.events import Event, Finished, Started, StepProgress
from agent_smith.errors import SmithError
from agent_smith.messages import Reasoning, Text
from agent_smith.providers.base import Notice
from agent_smith.server.errors import as_shown, envelope
from agent_smith.server.openai.grounding import shown_grounding
from agent_smith.server.openai.response_reply import Item, ResponseReply, summary_part, text_part
from agent_smith.server.sse import comment, frame


class ResponseStream:
    """All the text is one message, so that the offsets of the check and the annotations hold."""

    def __init__(self, reply: ResponseReply) -> None:
        self._reply = reply
        self._numbers = count()
        self._pending: list[bytes] = []
        self._message: Item | None = None
        self._in_message: dict[str, Any] = {}  # the fields by which an event points to it
        self._reasoning: Item | None = None
        self._thoughts: list[str] = []

    async def frames(self, turn: AsyncGenerator[Event, None]) -> AsyncGenerator[bytes, None]:
        events: list[Event] = []
        started, opened = None, False
        try:
            async with aclosing(turn):
                async for event in turn:
                    events.append(event)
                    if isinstance(event, StepProgress):
                        yield comment(event.doing)
                    elif isinstance(event, Started):
                        started = event
                    elif started and not isinstance(event, Notice):
                        # The opening waits for the model, so that its refusal can still be an HTTP error.
                        if not opened:
                            opened = True
                            self._open(started, [one for one in events if isinstance(one, Notice)])
                        if isinstance(event, Text):
                            self._write(event.text)
                        elif isinstance(event, Reasoning):
                            self._think(event.text)
                        elif isinstance(event, Finished):
                            await self._finish(answer_of(events))
                        yield self._flush()
        except SmithError as error:
            if not (started and opened):
                raise
            self._fail(started.model.id, as_shown(error))
            yield self._flush()

    def _open(self, started: Started, notices: list[Notice]) -> None:
        body = self._reply.body(started.model.id, "in_progress")
        ours = {"grounding": shown_grounding(started.grounding), "notices": [*self._reply.notices, *notices]}
        self._emit("response.created", response=body | ours)
        self._emit("response.in_progress", response=body)

    def _write(self, text: str) -> None:
        if self._reasoning:
            self._end_reasoning()
        if self._message is None:
            self._message = self._add(self._reply.add_item("message"))
            self._in_message = {**self._place(self._message), "content_index": 0}
            self._emit("response.content_part.added", **self._in_message, part=text_part(""))
        self._emit("response.output_text.delta", **self._in_message, delta=text, logprobs=())

    def _think(self, text: str) -> None:
        if self._reasoning is None:
            self._reasoning = self._add(self._reply.add_item("reasoning"))
            self._emit_summary("part.added", self._reasoning, part=summary_part(""))
        self._thoughts.append(text)
        self._emit_summary("text.delta", self._reasoning, delta=text)

    def _end_reasoning(self) -> None:
        if item := self._reasoning:
            part = summary_part("".join(self._thoughts))
            item["summary"], self._reasoning, self._thoughts = [part], None, []
            self._emit_summary("text.done", item, text=part["text"])
            self._emit_summary("part.done", item, part=part)
            self._done(item)

    async def _finish(self, answer: Answer) -> None:
        self._end_reasoning()
        if self._message is None and not answer.tool_calls:
            self._write("")
        if self._message:
            self._reply.fill_message(self._message, answer)
            (part,), place = self._message["content"], self._in_message
            for index, annotation in enumerate(part["annotations"]):
                self._emit(
                    "response.output_text.annotation.added",
                    **place,
                    annotation_index=index,
                    annotation=annotation,
                )
            self._emit("response.output_text.done", **place, text=answer.text, logprobs=())
            self._emit("response.content_part.done", **place, part=part)
            self._done(self._message)
        for call in answer.tool_calls:
            item = self._reply.add_call(call)
            self._add(item | {"arguments": "", "status": "in_progress"})
            place = self._place(item)
            self._emit("response.function_call_arguments.delta", **place, delta=call.arguments)
            self._emit(
                "response.function_call_arguments.done", **place, name=call.name, arguments=call.arguments
            )
            self._done(item)
        body = await self._reply.finish(answer)
        self._emit(f"response.{body['status']}", response=body)

    def _fail(self, model: str, error: SmithError) -> None:
        """The SDKs raise only for a frame that has `error` at its top."""
        cause = {
            "code": "rate_limit_exceeded" if error.status == 429 else "server_error",
            "message": str(error),
        }
        self._emit("response.failed", response=self._reply.body(model, "failed", error=cause))
        self._emit("error", code=error.code, message=str(error), param=error.param, **envelope(error))

    def _add(self, item: Item) -> Item:
        self._emit("response.output_item.added", output_index=len(self._reply.output) - 1, item=item)
        return item

    def _done(self, item: Item) -> None:
        self._emit("response.output_item.done", output_index=self._reply.output.index(item), item=item)

    def _place(self, item: Item) -> dict[str, Any]:
        return {"item_id": item["id"], "output_index": self._reply.output.index(item)}

    def _emit_summary(self, kind: str, item: Item, **fields: Any) -> None:
        self._emit(f"response.reasoning_summary_{kind}", **self._place(item), summary_index=0, **fields)

    def _emit(self, kind: str, /, **fields: Any) -> None:
        self._pending.append(frame({"type": kind, "sequence_number": next(self._numbers), **fields}, kind))

    def _flush(self) -> bytes:
        data, self._pending = b"".join(self._pending), []
        return data

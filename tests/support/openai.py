"""A stand-in for OpenAI's Chat Completions, and for servers that copy it."""

import json

from aiohttp import web

from tests.support.model_server import ModelServer
from tests.support.ollama import word_vector

USAGE = {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}


class OpenAIStandIn(ModelServer):
    def __init__(self, more_routes=()):
        super().__init__(
            [
                web.get("/v1/models", self._models),
                web.post("/v1/chat/completions", self._chat),
                web.post("/v1/embeddings", self._embed),
                *more_routes,
            ]
        )
        self.base_url = f"{self.url}/v1"
        self.models = [{"id": "gpt-test"}, {"id": "text-embedding-3-small"}]
        self.reasoning_field = "reasoning_content"
        self.embeds = []
        self.key = None  # asked of chats only, as by OpenRouter

    async def _models(self, request):
        if self.models is None:
            raise web.HTTPNotFound
        return await self.json({"object": "list", "data": self.models})

    async def _chat(self, request):
        body = await request.json()
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return web.json_response({"error": {"message": "No auth credentials found"}}, status=401)
        if not body["messages"]:
            return web.json_response({"error": {"message": "`messages` is empty"}}, status=400)
        return await self.answer(request, body)

    async def _embed(self, request):
        body = await request.json()
        self.embeds.append(body)
        rows = [{"index": index, "embedding": word_vector(text)} for index, text in enumerate(body["input"])]
        return await self.json({"object": "list", "data": rows[::-1]})  # the order is given by `index`

    def _chunk(self, body, delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return self._data(
            {
                "id": "c1",
                "object": "chat.completion.chunk",
                "created": 1,
                "model": body["model"],
                "choices": choices,
            }
        )

    def _data(self, value):
        return f"data: {json.dumps(value)}\n\n"

    def _calls(self, reply):
        return [
            {
                "id": f"call_{len(self.chats)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]

    def _finish(self, reply):
        return "tool_calls" if reply.calls and reply.finish == "stop" else reply.finish

    def content_frames(self, body, reply):
        deltas = [{"role": "assistant", "content": None}]
        deltas += [{self.reasoning_field: reply.reasoning}] if reply.reasoning else []
        deltas += [{"content": piece} for piece in reply.pieces]
        for index, call in enumerate(self._calls(reply)):
            arguments = call["function"]["arguments"]
            opening = {**call, "function": {**call["function"], "arguments": ""}}
            pieces = ({"function": {"arguments": piece}} for piece in (arguments[:3], arguments[3:]))
            deltas += [{"tool_calls": [{"index": index, **fragment}]} for fragment in (opening, *pieces)]
        return [": processing\n\n", *(self._chunk(body, delta) for delta in deltas)]

    def closing_frames(self, body, reply):
        usage = [self._data({"choices": [], "usage": USAGE})] if body.get("stream_options") else []
        return [self._chunk(body, {}, self._finish(reply)), *usage, "data: [DONE]\n\n"]

    def whole(self, body, reply):
        message = {
            "role": "assistant",
            "content": "".join(reply.pieces),
            self.reasoning_field: reply.reasoning,
        }
        choice = {
            "index": 0,
            "message": {**message, "tool_calls": self._calls(reply)},
            "finish_reason": self._finish(reply),
        }
        return {
            "id": "c1",
            "object": "chat.completion",
            "model": body["model"],
            "choices": [choice],
            "usage": USAGE,
        }

    def error_body(self, error):
        return {"error": error if isinstance(error, dict) else {"message": error, "type": "error"}}

    def error_frame(self, error):
        return self._data(self.error_body(error))

"""A stand-in for Anthropic's Messages API, as strict as the real one about what it is sent."""

import json

from aiohttp import web

from tests.support.model_server import ModelServer

USAGE = {
    "input_tokens": 10,
    "cache_read_input_tokens": 15,
    "cache_creation_input_tokens": 5,
    "output_tokens": 1,
}
SIGNATURE = "signed-by-the-model"


class AnthropicStandIn(ModelServer):
    def __init__(self):
        super().__init__(
            [
                web.get("/v1/models", self._models),
                web.get("/v1/models/{name}", self._model),
                web.post("/v1/messages", self._chat),
            ]
        )
        self.models = ["claude-test", "claude-other"]

    def _entry(self, name):
        kinds = {"adaptive": {"supported": True}, "disabled": {"supported": True}}
        capabilities = {"thinking": {"supported": True, "types": kinds}}
        return {"id": name, "max_input_tokens": 200_000, "max_tokens": 64_000, "capabilities": capabilities}

    async def _models(self, request):
        """One a page, so that a client that does not page misses some."""
        after = request.query.get("after_id")
        index = self.models.index(after) + 1 if after else 0
        name = self.models[index]
        return await self.json(
            {"data": [self._entry(name)], "has_more": name != self.models[-1], "last_id": name}
        )

    async def _model(self, request):
        return await self.json(self._entry(request.match_info["name"]))

    async def _chat(self, request):
        body = await request.json()
        if fault := _fault(request, body):
            return await self.json(self.error_body(fault), 400)
        return await self.answer(request, body)

    def _event(self, kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    def _blocks(self, reply):
        blocks = (
            [{"type": "thinking", "thinking": reply.reasoning, "signature": SIGNATURE}]
            if reply.reasoning
            else []
        )
        blocks += [{"type": "text", "text": "".join(reply.pieces)}] if reply.pieces else []
        return blocks + [
            {"type": "tool_use", "id": f"toolu_{len(self.chats)}_{index}", "name": name, "input": arguments}
            for index, (name, arguments) in enumerate(reply.calls)
        ]

    def _stop_reason(self, reply):
        return "max_tokens" if reply.finish == "length" else "tool_use" if reply.calls else "end_turn"

    def content_frames(self, body, reply):
        message = {"id": "m1", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        frames = [self._event("message_start", message={**message, "usage": USAGE}), self._event("ping")]
        for index, block in enumerate(self._blocks(reply)):
            if block["type"] == "text":
                start, deltas = (
                    {"text": ""},
                    [{"type": "text_delta", "text": piece} for piece in reply.pieces],
                )
            elif block["type"] == "thinking":
                start = {"thinking": "", "signature": ""}
                deltas = [{"type": f"{key}_delta", key: block[key]} for key in start]
            else:
                start, text = {"input": {}}, json.dumps(block["input"]) if block["input"] else ""
                deltas = [
                    {"type": "input_json_delta", "partial_json": piece} for piece in (text[:3], text[3:])
                ]
            frames.append(self._event("content_block_start", index=index, content_block={**block, **start}))
            frames += [self._event("content_block_delta", index=index, delta=delta) for delta in deltas]
            frames.append(self._event("content_block_stop", index=index))
        return frames

    def closing_frames(self, body, reply):
        delta = {"stop_reason": self._stop_reason(reply)}
        return [
            self._event("message_delta", delta=delta, usage={"output_tokens": 7}),
            self._event("message_stop"),
        ]

    def whole(self, body, reply):
        usage = {**USAGE, "output_tokens": 7}
        return {
            "type": "message",
            "content": self._blocks(reply),
            "stop_reason": self._stop_reason(reply),
            "usage": usage,
        }

    def error_body(self, error):
        return {"type": "error", "error": {"type": "api_error", "message": error}}

    def error_frame(self, error):
        return self._event("error", error=self.error_body(error)["error"])


def _fault(request, body):
    blocks = [
        *body.get("system", []),
        *(block for message in body["messages"] for block in message["content"]),
    ]
    has_key = "x-api-key" in request.headers or "authorization" in request.headers
    if not (has_key and "anthropic-version" in request.headers):
        return "a key and anthropic-version are required"
    if "max_tokens" not in body or body.keys() & {"temperature", "top_p", "top_k"}:
        return "max_tokens is required, and sampling parameters are not supported"
    if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
        return "text content blocks must be non-empty"
    if sum("cache_control" in block for block in blocks) > 4:
        return "at most 4 blocks may have cache_control"
    if fault := _schema_fault(body.get("output_config", {}).get("format", {}).get("schema", {})):
        return f"output_config.format.schema: {fault}"
    for message, following in zip(body["messages"], [*body["messages"][1:], {"content": []}], strict=True):
        calls = {block["id"] for block in message["content"] if block["type"] == "tool_use"}
        if not calls <= {block.get("tool_use_id") for block in following["content"]}:
            return "each tool_use needs its tool_result in the next message"
    return None


def _schema_fault(schema):
    if unsupported := schema.keys() & {"minimum", "maximum", "multipleOf", "minLength", "maxItems", "oneOf"}:
        return f"{min(unsupported)} is not supported"
    if schema.get("minItems", 0) > 1:
        return "minItems other than 0 or 1 is not supported"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        return "additionalProperties must be explicitly set to false"
    named = [part for key in ("properties", "$defs") for part in schema.get(key, {}).values()]
    parts = [*named, *schema.get("anyOf", []), *filter(None, [schema.get("items")])]
    return next(filter(None, map(_schema_fault, parts)), None)

"""A stand-in for OpenAI's own service: the Responses API beside Chat Completions, with nothing stored."""

import json

from aiohttp import web

from tests.support.openai import OpenAIStandIn

USAGE = {
    "input_tokens": 30,
    "input_tokens_details": {"cached_tokens": 10, "cache_write_tokens": 0},
    "output_tokens": 7,
    "output_tokens_details": {"reasoning_tokens": 2},
    "total_tokens": 37,
}
_CHAT_ONLY = {
    "messages",
    "max_tokens",
    "reasoning_effort",
    "response_format",
    "seed",
    "stop",
    "presence_penalty",
}


class ResponsesStandIn(OpenAIStandIn):
    def __init__(self):
        super().__init__([web.post("/v1/responses", self._respond)])
        self.efforts = ("none", "low", "medium", "high", "xhigh")  # none at all: it does not reason
        self.verified = True  # only such an organisation is shown summaries

    async def _respond(self, request):
        body = await request.json()
        if fault := self._fault(body):
            return await self.json({"error": dict(zip(("param", "message"), fault, strict=True))}, 400)
        return await self.answer(request, body)

    def _fault(self, body):
        reasoning = body.get("reasoning", {})
        if unknown := min(body.keys() & _CHAT_ONLY, default=None):
            return unknown, f"Unknown parameter: '{unknown}'."
        if body.get("max_output_tokens", 16) < 16:
            return "max_output_tokens", "Expected a value >= 16."
        if body.get("include") and not self.efforts:
            return "include", "Encrypted content is not supported with this model."
        if reasoning and not self.efforts:
            return "reasoning.effort", "Unsupported parameter: 'reasoning.effort' is not supported."
        if reasoning and reasoning["effort"] not in self.efforts:
            return "reasoning.effort", f"Unsupported value: '{reasoning['effort']}' is not supported."
        if "summary" in reasoning and not self.verified:
            return "reasoning.summary", "Your organization must be verified to generate reasoning summaries."
        if any(
            item.get("type") == "reasoning" and not item.get("encrypted_content") for item in body["input"]
        ):
            return "input", "Item not found. Items are not persisted when `store` is set to false."
        kinds = ("function_call", "function_call_output")
        calls, outputs = ({i["call_id"] for i in body["input"] if i.get("type") == kind} for kind in kinds)
        return ("input", "No tool output found for function call.") if calls != outputs else None

    def _output(self, body, reply):
        turn, items = len(self.chats), []
        if reply.reasoning:
            sealed = {"encrypted_content": f"sealed:{reply.reasoning}"} if body.get("include") else {}
            summary = [{"type": "summary_text", "text": reply.reasoning}]
            items.append({"type": "reasoning", "id": f"rs_{turn}", "summary": summary, **sealed})
        if reply.pieces:
            content = [{"type": "output_text", "text": "".join(reply.pieces), "annotations": []}]
            said = {"role": "assistant", "status": "completed", "content": content}
            items.append({"type": "message", "id": f"msg_{turn}", **said})
        return items + [
            {"type": "function_call", "id": f"fc_{call['id']}", "call_id": call["id"], **call["function"]}
            for call in self._calls(reply)
        ]

    def _event(self, kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, 'sequence_number': 0, **fields})}\n\n"

    def content_frames(self, body, reply):
        if "input" not in body:
            return super().content_frames(body, reply)
        begun = {**self.whole(body, reply), "status": "in_progress", "output": []}
        frames = [self._event("response.created", response=begun)]
        for index, item in enumerate(self._output(body, reply)):
            at, empty = {"item_id": item["id"], "output_index": index}, {}
            if item["type"] == "reasoning":
                at["summary_index"], empty["summary"] = 0, []
                steps = [("reasoning_summary_text.delta", {"delta": reply.reasoning})]
            elif item["type"] == "message":
                at["content_index"], empty["content"] = 0, []
                steps = [("content_part.added", {"part": {**item["content"][0], "text": ""}})]
                steps += [("output_text.delta", {"delta": piece, "logprobs": []}) for piece in reply.pieces]
            else:
                empty["arguments"] = ""
                steps = [("function_call_arguments.delta", {"delta": item["arguments"]})]
            frames.append(self._event("response.output_item.added", output_index=index, item=item | empty))
            frames += [self._event(f"response.{kind}", **at, **fields) for kind, fields in steps]
            frames.append(self._event("response.output_item.done", output_index=index, item=item))
        return frames

    def closing_frames(self, body, reply):
        if "input" not in body:
            return super().closing_frames(body, reply)
        response = self.whole(body, reply)
        return [self._event(f"response.{response['status']}", response=response)]

    def whole(self, body, reply):
        if "input" not in body:
            return super().whole(body, reply)
        cut = reply.finish == "length"
        return {
            "id": "resp_1",
            "object": "response",
            "model": body["model"],
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "error": None,
            "output": self._output(body, reply),
            "usage": USAGE,
        }

    def error_frame(self, error):
        failed = {"id": "resp_1", "status": "failed", "error": {"code": "server_error", "message": error}}
        return self._event("response.failed", response=failed)

"""Compatible servers that refuse a tool's result unless the reasoning behind the call comes back with it."""

import json

from tests.support.openai import OpenAIStandIn


class SigningStandIn(OpenAIStandIn):
    def __init__(self, vendor):
        super().__init__()
        self.vendor = vendor  # gemini, openrouter, deepseek; or groq, which refuses to be sent reasoning
        self.reasoning_field = "reasoning_content" if vendor == "deepseek" else "reasoning"

    async def answer(self, request, body):
        asked = max(at for at, message in enumerate(body["messages"]) if message["role"] == "user")
        for at, message in enumerate(body["messages"]):
            if message.get("tool_calls") and (fault := self._fault(message, this_turn=at > asked)):
                error = self.error_body(fault)
                return await self.json([error] if self.vendor == "gemini" else error, 400)
        return await super().answer(request, body)

    def _fault(self, message, this_turn):
        match self.vendor:
            case "gemini" if this_turn and "extra_content" not in message["tool_calls"][0]:
                return "Function call is missing a thought_signature in functionCall parts."
            case "openrouter" if this_turn:
                blocks = message.get("reasoning_details") or [{}]
                if any(block.get("signature") != f"signed:{block.get('text')}" for block in blocks):
                    return "messages.1.content.0: Invalid `signature` in `thinking` block"
            case "deepseek" if "reasoning_content" not in message:
                return "The `reasoning_content` in the thinking mode must be passed back to the API."
            case "groq" if "reasoning" in message:
                return "'messages.2' : property 'reasoning' is unsupported"
        return None

    def content_frames(self, body, reply):
        frames = super().content_frames(body, reply)
        if self.vendor == "openrouter":
            thought = reply.reasoning
            pieces = ({"text": thought[:2]}, {"text": thought[2:]}, {"signature": f"signed:{thought}"})
            details = ([{"type": "reasoning.text", "index": 0, **piece}] for piece in pieces)
            return [*(self._chunk(body, {"reasoning_details": one}) for one in details), *frames]
        if self.vendor == "gemini" and (calls := self._calls(reply)):  # whole, and all with index 0
            calls[0]["extra_content"] = {"google": {"thought_signature": f"signed:{reply.reasoning}"}}
            return [self._chunk(body, {"tool_calls": [{"index": 0, **call}]}) for call in calls]
        return frames

    def returned(self):
        """What the latest request held in its messages that made calls."""
        return json.dumps([message for message in self.chats[-1]["messages"] if message.get("tool_calls")])

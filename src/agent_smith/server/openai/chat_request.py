"""OpenAI's chat request."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictInt

from agent_smith.access import Caller
from agent_smith.agent.events import TurnRequest
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import ToolCall
from agent_smith.providers.base import Options, Sampling
from agent_smith.server.openai.content import Content, SentMessages
from agent_smith.server.openai.request import (
    THINKING,
    Effort,
    Function,
    JsonSchema,
    OpenAIRequest,
    TokenLimit,
    as_sent,
)

_LEAVE_OUT, _USE_TOOLS = "Leave it out.", "Use `tools`."
_REFUSED: dict[str, tuple[tuple[object, ...], str]] = {
    "n": ((1,), _LEAVE_OUT),
    "logprobs": ((False,), _LEAVE_OUT),
    "top_logprobs": ((0,), _LEAVE_OUT),
    "modalities": ((["text"],), _LEAVE_OUT),
    "audio": ((), _LEAVE_OUT),
    "functions": (([],), _USE_TOOLS),
    "function_call": (("none",), _USE_TOOLS),
}


class FunctionCall(BaseModel):
    name: str
    arguments: str = "{}"


class ChatToolCall(BaseModel):
    id: str
    function: FunctionCall


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Content = None
    tool_calls: list[ChatToolCall] | None = None
    tool_call_id: str | None = None


class ChatTool(BaseModel):
    type: Literal["function"]
    function: Function


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(OpenAIRequest):
    refused = _REFUSED

    messages: Annotated[list[ChatMessage], Field(min_length=1, max_length=20_000)]
    stream_options: StreamOptions | None = None
    presence_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    frequency_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    seed: Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)] | None = None
    max_tokens: TokenLimit | None = None
    max_completion_tokens: TokenLimit | None = None
    stop: str | list[str] | None = None
    reasoning_effort: Effort | None = None
    response_format: ResponseFormat | None = None
    tools: list[ChatTool] | None = None
    tool_choice: Literal["auto", "none", "required"] | ChatTool | None = None

    async def turn(self, caller: Caller, sent: SentMessages) -> TurnRequest:
        for index, wire in enumerate(self.messages):
            param = f"messages.{index}"
            if wire.role == "tool":
                await sent.add_result(wire.tool_call_id, wire.content, param)
                continue
            role = "system" if wire.role == "developer" else wire.role
            await sent.add(role, wire.content, param, last=wire is self.messages[-1])
            for call in wire.tool_calls or () if role == "assistant" else ():
                sent.add_call(ToolCall(call.id, call.function.name, call.function.arguments))
        return self._turn(
            caller, sent.messages, [tool.function for tool in self.tools or ()], self._options()
        )

    def _options(self) -> Options:
        wanted, choice = self.response_format, self.tool_choice
        if wanted and wanted.type == "json_schema" and not wanted.json_schema:
            raise InvalidRequestError("`response_format` lacks its `json_schema`.", param="response_format")
        return Options(
            sampling=Sampling(
                self.temperature, self.top_p, self.seed, self.presence_penalty, self.frequency_penalty
            ),
            max_tokens=self.max_completion_tokens or self.max_tokens,
            stop=tuple(filter(None, [self.stop] if isinstance(self.stop, str) else self.stop or ())),
            think=THINKING[self.reasoning_effort],
            response_format=as_sent(wanted) if wanted and wanted.type != "text" else None,
            tool_choice=as_sent(choice) if isinstance(choice, ChatTool) else choice,
        )

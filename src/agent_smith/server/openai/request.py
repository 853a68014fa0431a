"""OpenAI's chat request, and what it means for a turn."""

import binascii
import re
from typing import Annotated, Any, Literal

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt

from agent_smith.access import Caller
from agent_smith.agent.events import TurnRequest
from agent_smith.config.schema import Thinking
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Image, Message, Part, Text, ToolCall, ToolResult, ToolSpec
from agent_smith.providers.base import Notice, Options, Sampling

_DATA_URL = re.compile(r"data:(image/[\w.+-]+);base64,")
# Each changes what the reply means, and no provider here can honour it. The values listed ask for nothing.
_REFUSED: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "modalities": (["text"],),
    "audio": (),
    "functions": ([],),
    "function_call": ("none",),
}
# Bookkeeping for OpenAI's own service, with no bearing on the answer.
_HARMLESS = {
    "user",
    "metadata",
    "store",
    "service_tier",
    "prediction",
    "safety_identifier",
    "prompt_cache_key",
}


def _sendable(schema: dict[str, Any]) -> dict[str, Any]:
    try:
        orjson.dumps(schema)
    except orjson.JSONEncodeError as error:  # a number beyond 64 bits, or endless nesting
        raise ValueError(f"the schema cannot be passed on: {error}") from None
    return schema


Schema = Annotated[dict[str, Any], AfterValidator(_sendable)]


class ImageUrl(BaseModel):
    url: str


class ContentPart(BaseModel):
    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: ImageUrl | str | None = None


class FunctionCall(BaseModel):
    name: str
    arguments: str = "{}"


class ChatToolCall(BaseModel):
    id: str
    function: FunctionCall


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[ContentPart] | None = None
    tool_calls: list[ChatToolCall] | None = None
    tool_call_id: str | None = None


class Function(BaseModel):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    description: str | None = None
    parameters: Schema | None = None
    strict: bool | None = None


class ChatTool(BaseModel):
    type: Literal["function"]
    function: Function


class JsonSchema(BaseModel):
    name: str = "answer"
    description: str | None = None
    schema_: Schema | None = Field(None, alias="schema")
    strict: bool | None = None


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str | None = None
    messages: Annotated[list[ChatMessage], Field(min_length=1, max_length=20_000)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    presence_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    frequency_penalty: Annotated[float, Field(ge=-2, le=2)] | None = None
    seed: Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)] | None = None
    max_tokens: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    stop: str | list[str] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    response_format: ResponseFormat | None = None
    tools: list[ChatTool] | None = None
    tool_choice: Literal["auto", "none", "required"] | ChatTool | None = None
    parallel_tool_calls: bool | None = None
    web_search: bool | None = None
    profile_id: Annotated[str, Field(max_length=200)] | None = None
    collections: list[str] | None = None

    def ignored(self) -> list[Notice]:
        """Refuses what cannot be honoured, and tells of the hints that are left out."""
        given = {name: value for name, value in (self.model_extra or {}).items() if value not in (None, {})}
        for name in given.keys() & _REFUSED.keys():
            if given[name] not in _REFUSED[name]:
                fix = "Use `tools`." if name.startswith("function") else "Leave it out."
                raise _unsupported(name, f"`{name}` cannot be honoured. {fix}")
        return [
            Notice.ignored(name, "agent-smith") for name in sorted(given.keys() - _REFUSED.keys() - _HARMLESS)
        ]

    def turn(self, caller: Caller) -> TurnRequest:
        tools = tuple(
            ToolSpec(f.name, f.description or "", f.parameters or {"type": "object", "properties": {}})
            for f in (tool.function for tool in self.tools or ())
        )
        if self.tool_choice not in (None, "auto", "none") and not tools:
            raise InvalidRequestError("`tool_choice` needs `tools`.", param="tool_choice")
        return TurnRequest(
            messages=_messages(self.messages),
            model=self.model,
            profile=caller.profile_for(self.profile_id),
            caller=caller,
            collections=None if self.collections is None else tuple(self.collections),
            web_search=self.web_search,
            options=self._options(has_tools=bool(tools)),
            client_tools=tools,
        )

    def _options(self, *, has_tools: bool) -> Options:
        wanted, choice = self.response_format, self.tool_choice
        if wanted and wanted.type == "json_schema" and not wanted.json_schema:
            raise InvalidRequestError("`response_format` lacks its `json_schema`.", param="response_format")
        efforts: dict[str | None, Thinking | None] = {"none": False, "minimal": "low", "xhigh": "max"}
        return Options(
            sampling=Sampling(
                self.temperature, self.top_p, self.seed, self.presence_penalty, self.frequency_penalty
            ),
            max_tokens=self.max_completion_tokens or self.max_tokens,
            stop=tuple(filter(None, [self.stop] if isinstance(self.stop, str) else self.stop or ())),
            think=efforts.get(self.reasoning_effort, self.reasoning_effort),  # type: ignore[arg-type]
            response_format=_dump(wanted) if wanted and wanted.type != "text" else None,
            tool_choice=_dump(choice) if isinstance(choice, ChatTool) else choice,
            parallel_tool_calls=self.parallel_tool_calls if has_tools else None,
            strict_tools=frozenset(tool.function.name for tool in self.tools or () if tool.function.strict),
        )


def _dump(value: BaseModel) -> dict[str, Any]:
    return value.model_dump(by_alias=True, exclude_none=True)


def _unsupported(param: str, message: str) -> InvalidRequestError:
    return InvalidRequestError(message, code="unsupported_parameter", param=param)


def _messages(given: list[ChatMessage]) -> tuple[Message, ...]:
    messages: list[Message] = []
    calls: dict[str | None, ToolCall] = {}
    for index, wire in enumerate(given):
        param = f"messages.{index}"
        parts: list[Part] = _content(wire.content, param)
        if wire.role == "tool":
            if (call := calls.get(wire.tool_call_id)) is None:
                raise InvalidRequestError(f"`{param}.tool_call_id` names no earlier tool call.", param=param)
            parts = [ToolResult(call.id, call.name, call.arguments, Message("tool", tuple(parts)).text)]
        elif wire.role == "user" and not any(not isinstance(p, Text) or p.text.strip() for p in parts):
            if index == len(given) - 1:
                raise InvalidRequestError(f"`{param}.content` is empty.", param=param)
        elif wire.role == "assistant":
            made = [
                ToolCall(call.id, call.function.name, call.function.arguments)
                for call in wire.tool_calls or ()
            ]
            calls |= {call.id: call for call in made}
            parts += made
        messages.append(Message("system" if wire.role == "developer" else wire.role, tuple(parts)))
    return tuple(messages)


def _content(content: str | list[ContentPart] | None, param: str) -> list[Part]:
    if not isinstance(content, list):
        return [Text(content)] if content else []
    texts, images = [], []
    for part in content:
        if part.type in ("text", "refusal"):
            texts.append(part.text or part.refusal or "")
        elif part.type == "image_url" and part.image_url:
            images.append(
                _image(part.image_url if isinstance(part.image_url, str) else part.image_url.url, param)
            )
        else:
            raise _unsupported(param, f"`{param}` has content of type `{part.type}`. Send text or image_url.")
    return [Text("\n".join(texts)), *images]


def _image(url: str, param: str) -> Image:
    match = _DATA_URL.match(url)
    if match is None:
        raise _unsupported(
            param, f"`{param}`: images are not fetched. Send `image_url` as a base64 data: URL."
        )
    try:
        binascii.a2b_base64(url[match.end() :], strict_mode=True)
    except ValueError:
        raise InvalidRequestError(f"`{param}`: the image is not valid base64.", param=param) from None
    return Image(match[1], url[match.end() :])

"""What a chat request and a Responses request share, and what it means for a turn."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from agent_smith.access import Caller
from agent_smith.agent.events import TurnRequest
from agent_smith.config.schema import Thinking
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Message, ToolSpec
from agent_smith.providers.base import Notice, Options

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
TokenLimit = Annotated[int, Field(ge=1, lt=2**31)]

THINKING: Mapping[Effort | None, Thinking | None] = {
    None: None,
    "none": False,
    "minimal": "low",
    "low": "low",
    "medium": "medium",
    "high": "high",
    "xhigh": "max",
    "max": "max",
}
# Bookkeeping for OpenAI's own service, with no bearing on the answer.
_HARMLESS = {
    "user",
    "metadata",
    "store",
    "service_tier",
    "prediction",
    "safety_identifier",
    "prompt_cache_retention",
    "prompt_cache_options",
    "include",
    "stream_options",
}


def _sendable(value: dict[str, Any]) -> dict[str, Any]:
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError as error:  # a number beyond 64 bits, or endless nesting
        raise ValueError(f"the schema cannot be passed on: {error}") from None
    return value


Schema = Annotated[dict[str, Any], AfterValidator(_sendable)]


class Function(BaseModel):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
    description: str | None = None
    parameters: Schema | None = None
    strict: bool | None = None


class JsonSchema(BaseModel):
    name: str = "answer"
    description: str | None = None
    schema_: Schema | None = Field(None, alias="schema")
    strict: bool | None = None


class OpenAIRequest(BaseModel):
    model_config = ConfigDict(extra="allow")
    # Each changes what the reply means, and cannot be honoured: the values that ask for nothing, and the fix.
    refused: ClassVar[Mapping[str, tuple[tuple[object, ...], str]]]

    model: str | None = None
    stream: bool | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    parallel_tool_calls: bool | None = None
    prompt_cache_key: str | None = None
    web_search: bool | None = None
    profile_id: Annotated[str, Field(max_length=200)] | None = None
    collections: list[str] | None = None
    past_conversations: bool | None = None

    def ignored(self) -> list[Notice]:
        """Refuses what cannot be honoured, and tells of the hints that are left out."""
        given = {name: value for name, value in (self.model_extra or {}).items() if value not in (None, {})}
        for name in given.keys() & self.refused.keys():
            asking_nothing, fix = self.refused[name]
            if given[name] not in asking_nothing:
                raise unsupported(name, f"`{name}` cannot be honoured. {fix}")
        left_out = sorted(given.keys() - self.refused.keys() - _HARMLESS)
        return [Notice.ignored(name, "agent-smith") for name in left_out]

    def _turn(
        self, caller: Caller, messages: Sequence[Message], functions: Sequence[Function], options: Options
    ) -> TurnRequest:
        choice = options.tool_choice
        if options.forces_a_call and not functions:
            raise InvalidRequestError("`tool_choice` needs `tools`.", param="tool_choice")
        if isinstance(choice, dict) and choice["function"]["name"] not in {f.name for f in functions}:
            raise InvalidRequestError("`tool_choice` names none of the `tools`.", param="tool_choice")
        return TurnRequest(
            messages=tuple(messages),
            model=self.model,
            profile=caller.profile_for(self.profile_id),
            caller=caller,
            collections=None if self.collections is None else tuple(self.collections),
            web_search=self.web_search,
            past_conversations=bool(self.past_conversations),
            prompt_cache_key=self.prompt_cache_key,
            options=replace(
                options,
                parallel_tool_calls=self.parallel_tool_calls if functions else None,
                strict_tools=frozenset(function.name for function in functions if function.strict),
            ),
            client_tools=tuple(
                ToolSpec(f.name, f.description or "", f.parameters or {"type": "object", "properties": {}})
                for f in functions
            ),
        )


def as_sent(value: BaseModel) -> dict[str, Any]:
    return value.model_dump(by_alias=True, exclude_none=True)


def unsupported(param: str, message: str) -> InvalidRequestError:
    return InvalidRequestError(message, code="unsupported_parameter", param=param)

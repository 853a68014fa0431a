"""OpenAI's Responses request."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from agent_smith.access import Caller
from agent_smith.agent.events import TurnRequest
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Message, ToolCall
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
    unsupported,
)

_REFUSED: dict[str, tuple[tuple[object, ...], str]] = {
    "background": ((False,), "Leave it out, and wait for the answer."),
    "conversation": ((), "Use `previous_response_id`."),
    "prompt": ((), "Send its text as `instructions`."),
    "top_logprobs": ((0,), "Leave it out."),
}


class InputItem(BaseModel):
    """The fields of all the kinds in one, so that a fault is named without a union's branches."""

    type: str | None = None
    id: str | None = None
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: Content = None
    call_id: str | None = None
    name: str | None = None
    arguments: str = "{}"
    output: Content = None

    @property
    def is_reference(self) -> bool:
        return self.type == "item_reference" or bool(self.id and not (self.type or self.role))


class ResponseTool(Function):
    """A function, or one of the two searches, which are agent-smith's own."""

    type: Literal["function", "web_search", "web_search_preview", "file_search"]
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")] = ""
    vector_store_ids: list[str] | None = None

    @model_validator(mode="after")
    def _function_has_name(self) -> "ResponseTool":
        if self.type == "function" and not self.name:
            raise ValueError("a function needs its `name`, beside `type`")
        return self


class NamedToolChoice(BaseModel):
    type: Literal["function", "web_search", "web_search_preview", "file_search"]
    name: str | None = None


class TextFormat(JsonSchema):
    type: Literal["text", "json_object", "json_schema"]


class TextOptions(BaseModel):
    format: TextFormat | None = None


class ReasoningOptions(BaseModel):
    effort: Effort | None = None


class ResponseRequest(OpenAIRequest):
    refused = _REFUSED

    input: str | Annotated[list[InputItem], Field(max_length=20_000)] = ""
    instructions: str | None = None
    previous_response_id: str | None = None
    store: bool | None = None
    metadata: dict[str, str] | None = None
    max_output_tokens: TokenLimit | None = None
    reasoning: ReasoningOptions | None = None
    text: TextOptions | None = None
    tools: list[ResponseTool] | None = None
    tool_choice: Literal["auto", "none", "required"] | NamedToolChoice | None = None

    async def turn(self, caller: Caller, sent: SentMessages, earlier: Sequence[Message]) -> TurnRequest:
        if isinstance(self.input, str):
            await sent.add("user", self.input, "input", last=True)
        else:
            for index, item in enumerate(self.input):
                await _add(item, sent, f"input.{index}", last=item is self.input[-1])
        if not any(message.role != "system" for message in sent.messages):
            raise InvalidRequestError("`input` holds no message to answer.", param="input")
        # Instructions are for this request alone, so they are not among the messages that are kept.
        system = [Message.of("system", self.instructions)] if self.instructions else []
        functions = [tool for tool in self.tools or () if tool.type == "function"]
        searches = [tool for tool in self.tools or () if tool.type != "function"]
        turn = self._turn(
            caller,
            [*system, *earlier, *sent.messages],
            functions,
            self._options(searches=bool(searches and not functions)),
        )
        for tool in searches if self.tool_choice != "none" else ():
            if tool.type == "file_search":
                turn = replace(turn, collections=(*(turn.collections or ()), *(tool.vector_store_ids or ())))
            elif turn.web_search is None:
                turn = replace(turn, web_search=True)
        return turn

    def echoed(self) -> dict[str, Any]:
        """The fields that a response repeats."""
        given = self.model_dump(include={"text", "tools", "tool_choice"}, by_alias=True, exclude_unset=True)
        return {
            "instructions": self.instructions,
            "previous_response_id": self.previous_response_id,
            "metadata": self.metadata or {},
            "max_output_tokens": self.max_output_tokens,
            "temperature": self.temperature,
            "top_p": self.top_p,
            "parallel_tool_calls": self.parallel_tool_calls is not False,
            "reasoning": {"effort": self.reasoning and self.reasoning.effort, "summary": None},
            "text": given.get("text") or {"format": {"type": "text"}},
            "tools": given.get("tools") or [],
            "tool_choice": given.get("tool_choice") or "auto",
        }

    def _options(self, *, searches: bool) -> Options:
        choice = self.tool_choice
        forced: str | dict[str, Any] | None
        if isinstance(choice, NamedToolChoice):
            forced = {"type": "function", "function": {"name": choice.name}} if choice.name else None
        else:
            forced = None if searches and choice == "required" else choice  # a search always runs
        return Options(
            sampling=Sampling(self.temperature, self.top_p),
            max_tokens=self.max_output_tokens,
            think=THINKING[self.reasoning.effort if self.reasoning else None],
            response_format=_as_chat_format(self.text.format if self.text else None),
            tool_choice=forced,
        )


def _as_chat_format(wanted: TextFormat | None) -> dict[str, Any] | None:
    if wanted is None or wanted.type == "text":
        return None
    if wanted.type == "json_object":
        return {"type": wanted.type}
    if wanted.schema_ is None:
        raise InvalidRequestError("`text.format` lacks its `schema`.", param="text.format")
    described = as_sent(wanted)
    return {"type": described.pop("type"), "json_schema": described}


async def _add(item: InputItem, sent: SentMessages, param: str, *, last: bool) -> None:
    match item:
        case InputItem(type="message" | None, role=role) if role:
            await sent.add("system" if role == "developer" else role, item.content, param, last=last)
        case InputItem(type="function_call", call_id=str(call_id), name=str(name)):
            sent.add_call(ToolCall(call_id, name, item.arguments))
        case InputItem(type="function_call_output"):
            await sent.add_result(item.call_id, item.output, param)
        case InputItem(type="reasoning"):
            pass  # what a provider needs back of it, the agent holds
        case InputItem(type="message" | "function_call" | None):
            needed = "`call_id` and `name`" if item.type == "function_call" else "a `role`"
            raise InvalidRequestError(f"`{param}` needs {needed}.", param=param)
        case _:
            raise unsupported(
                param, f"`{param}` is of type `{item.type}`. Send messages, function calls and their outputs."
            )

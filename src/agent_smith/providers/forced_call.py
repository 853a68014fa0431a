"""Makes a model call a tool where its server cannot: the reply is held to a schema, and read as the call."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

import orjson

from agent_smith.errors import ProviderError
from agent_smith.messages import Text, ToolCall, ToolSpec, new_call_id
from agent_smith.providers.base import Done, ModelEvent, Prompt
from agent_smith.providers.schemas import inline_references

ChatMethod = Callable[[Prompt], AsyncGenerator[ModelEvent, None]]


def forcing_by_schema(chat: ChatMethod, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
    """`chat(prompt)`, unless the prompt forces a call."""
    return _forced(chat, prompt) if prompt.tools and prompt.options.forces_a_call else chat(prompt)


async def _forced(chat: ChatMethod, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
    choice = prompt.options.tool_choice
    tools = [t for t in prompt.tools if not isinstance(choice, dict) or t.name == choice["function"]["name"]]
    written: list[str] = []
    async with aclosing(chat(_asking_for_json(prompt, tools))) as events:
        async for event in events:
            if isinstance(event, Text):
                written.append(event.text)
            elif isinstance(event, Done) and event.reason == "stop":
                yield _call("".join(written), tools, prompt.model.id)
                yield replace(event, reason="tool_calls")
            else:
                yield event


def _asking_for_json(prompt: Prompt, tools: list[ToolSpec]) -> Prompt:
    """The schema only limits what the model writes, so the model is also told of the tools."""
    tools = [replace(tool, parameters=inline_references(tool.parameters)) for tool in tools]
    calls = [
        {
            "type": "object",
            "properties": {"name": {"const": tool.name}, "arguments": {"type": "object", **tool.parameters}},
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for tool in tools
    ]
    told = "\n".join(
        [
            "You have these functions:",
            *(orjson.dumps(tool).decode() for tool in tools),
            'Reply with a call of one of them, as JSON: {"name": <its name>, "arguments": <an object>}',
        ]
    )
    schema = {"name": "call", "schema": calls[0] if len(calls) == 1 else {"anyOf": calls}}
    options = replace(
        prompt.options, tool_choice=None, response_format={"type": "json_schema", "json_schema": schema}
    )
    return replace(prompt, system=f"{prompt.system}\n\n{told}".lstrip(), tools=(), options=options)


def _call(written: str, tools: list[ToolSpec], model: str) -> ToolCall:
    try:
        call = orjson.loads(written)
    except orjson.JSONDecodeError:
        call = None
    match call:
        case {"name": str(name), "arguments": dict(arguments)} if any(tool.name == name for tool in tools):
            return ToolCall(new_call_id(), name, orjson.dumps(arguments).decode())
    raise ProviderError(
        f"{model} did not keep to the schema that forces a call. Send `tool_choice` as auto.",
        code="no_tool_call",
    )

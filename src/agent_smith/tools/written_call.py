"""The call that a model wrote as its whole reply, because its server did not parse it."""

import re
from collections.abc import Sequence

import orjson

from agent_smith.messages import ToolCall, ToolSpec, new_call_id

_WRAPPED = re.compile(r"```(?:json)?(.*)```|<tool_call>(.*)</tool_call>", re.DOTALL)


def written_call(reply: str) -> ToolCall | None:
    wrapped = _WRAPPED.fullmatch(reply.strip())
    match _parsed(wrapped[1] or wrapped[2] or "" if wrapped else reply):
        case {"function": dict(call), **rest} if rest.keys() <= {"type", "id"}:
            pass
        case dict(call):
            pass
        case _:
            return None
    name, given = call.get("name"), call.get("arguments", call.get("parameters"))
    arguments = _parsed(given) if isinstance(given, str) else given
    if isinstance(name, str) and isinstance(arguments, dict) and len(call.keys() - {"type", "id"}) == 2:
        return ToolCall(new_call_id(), name, orjson.dumps(arguments).decode())
    return None


def written_client_call(reply: str, tools: Sequence[ToolSpec]) -> ToolCall | None:
    """The client checks the arguments, as it does any call's. Here they only need the right names."""
    call = written_call(reply)
    schema = next((tool.parameters for tool in tools if call and tool.name == call.name), None)
    if call is None or schema is None:
        return None
    given, required, known = call.parsed_arguments, schema.get("required"), schema.get("properties")
    lacking = isinstance(required, list) and not all(str(name) in given for name in required)
    unknown = isinstance(known, dict) and not schema.get("additionalProperties") and given.keys() - known
    return None if lacking or unknown else call


def _parsed(text: str) -> object:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None

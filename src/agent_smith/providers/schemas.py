"""JSON schemas, rewritten for servers that take only part of the standard."""

from itertools import count
from typing import Any

import orjson

from agent_smith.errors import InvalidRequestError

_MAX_SCHEMA_VALUES, _MAX_SCHEMA_DEPTH = 20_000, 100
_ANTHROPIC_KEYS = {"type", "$ref", "required", "description", "title"}
_ANTHROPIC_FORMATS = (
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "uri",
    "ipv4",
    "ipv6",
    "uuid",
)


def inline_references(schema: dict[str, Any]) -> dict[str, Any]:
    """Ollama drops `$ref` from tools. A definition that contains itself becomes a plain object."""
    definitions = schema.get("$defs") or schema.get("definitions") or {}
    visited = count()

    def inline(node: Any, inside: frozenset[str], depth: int) -> Any:
        # Thirty definitions that each name the next one twice would make a billion values.
        if next(visited) > _MAX_SCHEMA_VALUES or depth > _MAX_SCHEMA_DEPTH:
            raise InvalidRequestError(
                f"With each `$ref` written out, as this model needs, a tool's schema has over "
                f"{_MAX_SCHEMA_VALUES:,} values or {_MAX_SCHEMA_DEPTH} levels. Simplify it.",
                param="tools",
            )
        if isinstance(node, list):
            return [inline(item, inside, depth + 1) for item in node]
        if not isinstance(node, dict):
            return node
        rest = {key: inline(item, inside, depth + 1) for key, item in node.items() if item is not definitions}
        if not isinstance(node.get("$ref"), str):
            return rest
        name = rest.pop("$ref").rpartition("/")[2]
        known = (
            isinstance(definitions, dict) and isinstance(definitions.get(name), dict) and name not in inside
        )
        target = inline(definitions[name], inside | {name}, depth + 1) if known else {"type": "object"}
        return {**target, **rest}

    return dict(inline(schema, frozenset(), 0))


def for_anthropic(schema: Any, described: set[str]) -> Any:
    """Limits that Anthropic cannot enforce go into descriptions, and their names into `described`."""
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, Any] = {}
    limits: dict[str, Any] = {}
    for key, value in schema.items():
        if key in ("properties", "$defs", "definitions") and isinstance(value, dict):
            kept[key] = {name: for_anthropic(part, described) for name, part in value.items()}
        elif key in ("anyOf", "oneOf", "allOf") and isinstance(value, list):
            kept["allOf" if key == "allOf" else "anyOf"] = [for_anthropic(part, described) for part in value]
        elif key == "items" and isinstance(value, dict):
            kept[key] = for_anthropic(value, described)
        elif _anthropic_takes(key, value):
            kept[key] = value
        elif key not in ("$schema", "$id", "$comment", "discriminator") and value is not False:
            limits[key] = value
    kinds = schema.get("type")
    if "object" in (kinds if isinstance(kinds, list) else [kinds]) or "properties" in kept:
        kept = {**kept, "type": kinds or "object", "properties": kept.get("properties", {})}
        kept["additionalProperties"] = False
    if limits:
        described.update(limits.keys() - {"default", "examples"})
        kept["description"] = f"{kept.get('description', '')}\n\n{orjson.dumps(limits).decode()}".lstrip()
    return kept


def _anthropic_takes(key: str, value: Any) -> bool:
    match key:
        case "format":
            return value in _ANTHROPIC_FORMATS
        case "minItems":
            return value in (0, 1)
        case "const":
            return not isinstance(value, dict | list)
        case "enum":
            return isinstance(value, list) and not any(isinstance(one, dict | list) for one in value)
    return key in _ANTHROPIC_KEYS

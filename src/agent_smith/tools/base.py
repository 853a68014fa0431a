"""What a tool is: a short definition for the model, typed arguments, and something that runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from agent_smith.errors import SmithError
from agent_smith.messages import Source, ToolSpec

MAX_OUTPUT = 100_000  # characters; the agent cuts further, to what the window has room for


class ToolError(SmithError):
    """Goes back to the model as the call's result, so it says what to do instead."""

    code = "tool_error"


@dataclass(frozen=True, slots=True)
class ToolContext:
    profile: str
    collections: tuple[str, ...] | None
    remote: bool
    own_documents: bool
    can_ask: bool
    operator: bool = True
    http: bool = True  # whether that tool is of any use to this model in this conversation
    cite: Callable[[Sequence[Source]], Sequence[Source]] = list  # gives passages their numbers in the turn


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


A = TypeVar("A")
M = TypeVar("M", bound=Arguments)


class Tool(ABC, Generic[A]):
    name: str
    asks = False

    @property
    @abstractmethod
    def spec(self) -> ToolSpec: ...

    @abstractmethod
    def parse(self, values: dict[str, Any]) -> A:
        """Raises ToolError for arguments that do not fit."""

    @abstractmethod
    async def run(self, arguments: A, context: ToolContext) -> str: ...

    def describe(self, arguments: A) -> str:
        """Everything that the call would do, for the user to approve."""
        return f"{self.name} {arguments}"

    def destination(self, arguments: A) -> str | None:
        """The host that the call sends data to, if that is not this machine."""
        return None


class BuiltinTool(Tool[M]):
    description: str
    arguments: type[M]

    @cached_property
    def spec(self) -> ToolSpec:
        """Without titles, defaults and bounds: the model pays for every word on every turn."""
        schema = self.arguments.model_json_schema()
        properties = {
            name: {key: value for key, value in field.items() if key in ("type", "description", "enum")}
            for name, field in schema["properties"].items()
        }
        parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
        return ToolSpec(self.name, self.description, parameters)

    def parse(self, values: dict[str, Any]) -> M:
        # Small models fill the arguments they do not need with null or "".
        given = {name: value for name, value in values.items() if value not in (None, "")}
        try:
            return self.arguments.model_validate(given)
        except ValidationError as error:
            faults = "; ".join(
                f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}" for fault in error.errors()
            )
            raise ToolError(
                f"Wrong arguments. {faults}. {self.name} takes {', '.join(self.arguments.model_fields)}."
            ) from None

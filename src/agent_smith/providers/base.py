"""The seam between the agent and a model's server: one async generator of events."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Literal

from agent_smith.config.schema import ProviderConfig, Thinking
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Message, Reasoning, Source, Text, ToolCall, ToolSpec
from agent_smith.text.tokens import message_tokens, tokens_in

FinishReason = Literal["stop", "length", "tool_calls", "content_filter"]
UNSEEN_IMAGE = "(An image that you cannot see.)"
DEFAULT_WINDOW = 8192  # tokens, where the size is ours to choose


@dataclass(frozen=True, slots=True)
class Model:
    """A chat model and what it can take."""

    id: str  # provider/name
    provider: str
    name: str
    remote: bool
    window: int
    tools: bool = False
    vision: bool = False
    thinking: bool = False
    max_output: int | None = None
    small: bool = False  # under about a billion parameters, which needs a plainer prompt

    @property
    def is_language_model(self) -> bool:
        """False for what answers in a model's place: quotations, and the memory commands."""
        return self.id not in ("builtin/quote", "builtin/memory")


@dataclass(frozen=True)
class Sampling:
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None

    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, slots=True)
class Options:
    """How the caller wants the answer made."""

    sampling: Sampling = Sampling()
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    think: Thinking | None = None  # None: as the provider's config says
    response_format: dict[str, Any] | None = None  # OpenAI's shape
    tool_choice: str | dict[str, Any] | None = None  # OpenAI's shape
    parallel_tool_calls: bool | None = None
    strict_tools: frozenset[str] = frozenset()  # those whose arguments must fit their schema
    conversation_key: str = ""  # for a load balancer; the planner sets it

    @property
    def forces_a_call(self) -> bool:
        return self.tool_choice not in (None, "auto", "none")


@dataclass(frozen=True, slots=True)
class Prompt:
    model: Model
    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    options: Options = Options()
    sources: tuple[Source, ...] = ()  # already written into the messages; `builtin/quote` reads them here
    tools_optional: bool = False  # they are ours, so a model that cannot take them answers without
    # What a provider must send back unchanged within one tool loop, by tool call id.
    replay: MutableMapping[str, Any] = field(default_factory=dict)
    slot: int = -1  # which of the built-in engine's caches reads it

    @property
    def estimated_tokens(self) -> int:
        return tokens_in(self.system) + sum(map(message_tokens, self.messages))


@dataclass(frozen=True, slots=True)
class Notice:
    """Something the user should know about this answer."""

    code: str
    message: str
    type: Literal["notice"] = "notice"

    @classmethod
    def ignored(cls, parameter: str, model: str) -> "Notice":
        return cls("parameter_ignored", f"`{parameter}` was left out: {model} does not take it.")

    @classmethod
    def no_tools(cls, model: str) -> "Notice":
        return cls("tools_unsupported", f"{model} cannot use tools, so it has none.")


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Done:
    """Always the last event. A stream that ends without it raises instead."""

    reason: FinishReason
    usage: Usage | None = None
    reading_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class PullProgress:
    status: str
    completed: int  # bytes
    total: int
    licence: str | None = None


ModelEvent = Text | Reasoning | ToolCall | Notice | Done


class Provider(ABC):
    name: str
    config: ProviderConfig | None = None
    may_read_ahead = False  # whether a prompt that nobody sent costs nothing and stays on this machine
    keeps_several_caches = False  # whether conversations that take turns keep what the model has read

    @abstractmethod
    async def models(self) -> list[Model]:
        """The chat models that the server offers now."""

    @abstractmethod
    async def model(self, name: str) -> Model: ...

    @abstractmethod
    def chat(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        """Closing the generator cancels the model."""

    async def count_tokens(self, prompt: Prompt) -> int | None:
        """The prompt's exact length, where the provider can tell without having it read."""
        return None

    async def check(self) -> None:  # noqa: B027
        """Raises if a question would be refused, where listing the models does not show that."""

    async def load(self, model: Model) -> None:  # noqa: B027
        """Begins to load a model that is about to be asked, without waiting for it."""

    async def wait_until_loaded(self, model: Model, conversation_key: str) -> None:  # noqa: B027
        """For a server on which cancelling a request would also cancel the load that it began."""

    def cache_rewinds(self, model: Model) -> bool:
        """Whether a prompt that differs near its end is read from there, and not from its start."""
        return True

    async def unload(self, name: str) -> None:  # noqa: B027
        pass

    def pull(self, model: str, *, offline: bool) -> AsyncGenerator[PullProgress, None]:
        raise InvalidRequestError(f"{self.name} cannot download models. Only Ollama and builtin can.")

    async def close(self) -> None:  # noqa: B027 - not every provider holds connections
        pass

"""The config's keys and their defaults."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StringConstraints, field_validator, model_validator

from agent_smith.config.addresses import host_of, is_private
from agent_smith.config.knowledge import KnowledgeConfig
from agent_smith.config.section import ApiKey, DatabaseUrl, HttpUrl, Section
from agent_smith.config.tools import McpServerConfig, ToolsConfig

ProviderKind = Literal["ollama", "openai", "anthropic", "builtin"]
# Not `{0,63}`: the regex engine would write out all of Unicode's letters 63 times, in megabytes.
ProviderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w.-]*$", max_length=64)]
Thinking = bool | Literal["low", "medium", "high", "max"]

DEFAULT_URLS: dict[ProviderKind, str] = {
    "ollama": "http://127.0.0.1:11434",
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "builtin": "http://127.0.0.1",  # each engine has a port of its own
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class ProviderConfig(Section):
    kind: ProviderKind
    base_url: HttpUrl
    api_key: ApiKey = None
    model: str | None = None
    stream: bool = True
    responses_api: bool | None = None  # None: for OpenAI itself, and no other server
    context_length: int | None = Field(default=None, ge=512)
    think: Thinking = False
    keep_alive: str | int = "30m"
    remote: bool | None = None
    allow_documents: bool = False
    web_search: bool | Literal["ask"] | None = None

    @field_validator("keep_alive")
    @classmethod
    def _as_ollama_reads_it(cls, duration: str | int) -> str | int:
        if re.fullmatch(r"-?\d{1,12}", str(duration)):
            return int(duration)  # Ollama refuses a bare number in a string
        if not re.fullmatch(r"-?(\d+(\.\d+)?(ms|s|m|h))+", str(duration)):
            raise ValueError("write seconds, or a duration such as 30m or 24h; -1 means for ever")
        return duration

    @property
    def keep_alive_seconds(self) -> float:
        """Negative means for ever."""
        if isinstance(self.keep_alive, int):
            return self.keep_alive
        parts = re.findall(r"([\d.]+)([a-z]+)", self.keep_alive)
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
        return -seconds if self.keep_alive.startswith("-") else seconds

    @property
    def lacks_key(self) -> bool:
        """A vendor's own service is of no use without one, so nothing is sent there."""
        vendors = (DEFAULT_URLS["openai"], DEFAULT_URLS["anthropic"])
        return self.api_key is None and self.base_url.rstrip("/") in vendors

    @property
    def is_remote(self) -> bool:
        return not is_private(host_of(self.base_url)) if self.remote is None else self.remote

    @property
    def searches_web(self) -> bool | Literal["ask"]:
        if self.web_search is None:
            return False if self.kind in ("openai", "anthropic") else "ask"
        return self.web_search


class AgentConfig(Section):
    system_prompt: str = ""
    max_iterations: int = Field(default=10, ge=1)
    temperature: float | None = Field(default=None, ge=0, le=2)
    read_ahead: bool = True


class ServerConfig(Section):
    api_key: ApiKey = None
    allowed_hosts: tuple[str, ...] = ()
    cors_origins: tuple[str, ...] = ()
    requests_per_key: int = Field(default=32, ge=1)
    heartbeat_seconds: float = Field(default=5, gt=0)
    drain_seconds: float | None = Field(default=None, ge=0)  # None: 30 with database_url, and else none
    keep_responses_days: float = Field(default=7, ge=0, le=36_500)


class LoggingConfig(Section):
    level: Literal["debug", "info", "warn", "warning", "error"] = "info"
    format: Literal["text", "json"] = "text"


class WebConfig(Section):
    enabled: bool = True
    backend: Literal["duckduckgo", "searxng"] = "duckduckgo"
    url: HttpUrl = "https://lite.duckduckgo.com/lite/"

    @model_validator(mode="after")
    def _searxng_has_url(self) -> "WebConfig":
        if self.backend == "searxng" and "url" not in self.model_fields_set:
            raise ValueError("searxng needs `url`, the address of your instance")
        return self


class Config(Section):
    default_provider: str | None = None
    providers: dict[ProviderName, ProviderConfig] = Field(default_factory=dict)
    offline: bool = False
    database_url: DatabaseUrl = None
    agent: AgentConfig = Field(default_factory=AgentConfig)
    server: ServerConfig = Field(default_factory=ServerConfig)
    logging: LoggingConfig = Field(default_factory=LoggingConfig)
    knowledge: KnowledgeConfig = Field(default_factory=KnowledgeConfig)
    web: WebConfig = Field(default_factory=WebConfig)
    tools: ToolsConfig = Field(default_factory=ToolsConfig)
    mcp_servers: dict[str, McpServerConfig] = Field(default_factory=dict)
    _source: str = "config"
    _found: frozenset[str] = frozenset()

    @field_validator("providers", mode="before")
    @classmethod
    def _fill_from_names(cls, providers: Any) -> Any:
        """A provider named after a kind needs neither `kind` nor `base_url`."""
        if not isinstance(providers, dict):
            return providers
        return {
            name: {"kind": name, "base_url": DEFAULT_URLS[name], **entry}
            if name in get_args(ProviderKind) and isinstance(entry, dict)
            else entry
            for name, entry in providers.items()
        }

    @field_validator("providers")
    @classmethod
    def _builtin_is_built_in(cls, providers: dict[str, ProviderConfig]) -> dict[str, ProviderConfig]:
        for name, entry in providers.items():
            elsewhere = entry.base_url != DEFAULT_URLS["builtin"] or entry.api_key or entry.remote
            if name == "builtin" and (entry.kind != "builtin" or elsewhere):
                raise ValueError("the name `builtin` is taken by the built-in models; give a server another")
            if name != "builtin" and entry.kind == "builtin":
                raise ValueError(f"{name} cannot be of kind `builtin`; write its settings under `builtin`")
        return providers

    @property
    def source(self) -> str:
        """The file, for messages about a mistake that shows only later."""
        return self._source

    @property
    def providers_set_up(self) -> set[str]:
        """Those that the user wrote down, and not those found in the environment."""
        return self.providers.keys() - self._found

    @property
    def database(self) -> str | None:
        return self.database_url.get_secret_value() if self.database_url else None

    @property
    def web_allowed(self) -> bool:
        return self.web.enabled and not self.offline

"""The tools of the servers in `mcp_servers`."""

import asyncio
import logging
import re
import time
from importlib import import_module
from typing import TYPE_CHECKING, Any
from zlib import crc32

import orjson

from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.config.tools import McpServerConfig
from agent_smith.messages import ToolSpec
from agent_smith.text.secrets import Keys
from agent_smith.tools.base import Tool, ToolContext, ToolError

if TYPE_CHECKING:
    from mcp import types

    from agent_smith.tools.mcp_connection import Connection

RETRY_SECONDS = 30
_MAX_NAME = 64
_MAX_DESCRIPTION = 400

log = logging.getLogger(__name__)


class McpServer:
    """Its tools are listed once and kept, also while it is down, so that prompts keep their start."""

    def __init__(self, name: str, config: McpServerConfig, keys: Keys) -> None:
        self.name = name
        self.config = config
        self._keys = keys
        self._tools: list[McpTool] | None = None
        self._connection: Connection | None = None
        self._connecting = asyncio.Lock()
        self._listing: asyncio.Task[None] | None = None
        self._first_try = self._last_try = 0.0

    def start(self) -> None:
        now = time.monotonic()
        if self._listing is None:
            self._first_try = now
        elif self._tools is not None or not self._listing.done() or now < self._last_try + RETRY_SECONDS:
            return
        self._last_try = now
        self._listing = asyncio.create_task(self._list())

    async def tools(self) -> list["McpTool"]:
        """Waits only for a server that has just been started."""
        self.start()
        patience = self._first_try + self.config.startup_seconds - time.monotonic()
        if self._listing and self._tools is None and patience > 0:
            await asyncio.wait([self._listing], timeout=patience)
        return self._tools or []

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        return await (await self._connected()).call(tool, arguments)

    async def close(self) -> None:
        if self._listing:
            self._listing.cancel()
        if self._connection:
            await self._connection.close()

    async def _connected(self) -> "Connection":
        from agent_smith.tools.mcp_connection import Connection

        async with self._connecting:
            if self._connection is None or not await self._connection.is_alive():
                self._connection = Connection(self.name, self.config)
            return self._connection

    async def _list(self) -> None:
        for module in ("agent_smith.tools.mcp_connection", "jsonschema"):
            await asyncio.to_thread(import_module, module)
        connection = await self._connected()
        try:
            await connection.ready()
        except ToolError as error:
            log.warning("%s Check mcp_servers.%s.", self._keys.hidden_in(str(error)), self.name)
            return
        listed = {tool.name: tool for tool in connection.tools}
        wanted = set(listed if self.config.tools is None else self.config.tools)
        trusted = self.config.trusted if isinstance(self.config.trusted, tuple) else ()
        if unknown := sorted(wanted.union(trusted).difference(listed)):
            log.warning("The MCP server `%s` has no tool %s. It has %s.", self.name, unknown, sorted(listed))
        self._tools = [McpTool(self, listed[name]) for name in sorted(wanted.intersection(listed))]


class McpTool(Tool[dict[str, Any]]):
    def __init__(self, server: McpServer, listed: "types.Tool") -> None:
        trusted = server.config.trusted
        self.asks = not (trusted if isinstance(trusted, bool) else listed.name in trusted)
        self.name = _wire_name(f"{server.name}__{listed.name}")
        self._server = server
        self._listed = listed

    @property
    def spec(self) -> ToolSpec:
        description = " ".join((self._listed.description or "").split())[:_MAX_DESCRIPTION]
        schema = {"properties": {}, **_without_titles(self._listed.input_schema)}
        return ToolSpec(self.name, description, schema)

    def parse(self, values: dict[str, Any]) -> dict[str, Any]:
        from jsonschema import SchemaError, validate
        from jsonschema import ValidationError as Mismatch
        from referencing import Registry
        from referencing.exceptions import Unresolvable

        try:
            # An empty registry, or a `$ref` in the server's schema would be fetched from the network.
            validate(values, self._listed.input_schema, registry=Registry())
        except Mismatch as error:
            raise ToolError(f"Wrong arguments. {error.json_path}: {error.message}.") from None
        except (SchemaError, Unresolvable):
            pass  # the server will judge them
        return values

    def describe(self, arguments: dict[str, Any]) -> str:
        return f"{self._server.name}: {self._listed.name} {orjson.dumps(arguments).decode()}"

    def destination(self, arguments: dict[str, Any]) -> str | None:
        host = host_of(self._server.config.url or "")
        return host if host and not is_loopback(host) else None

    async def run(self, arguments: dict[str, Any], context: ToolContext) -> str:
        return await self._server.call(self._listed.name, arguments)


def _wire_name(name: str) -> str:
    """Providers take 64 letters, digits, `_` and `-`. A checksum keeps names apart that had to change."""
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if safe == name and len(name) <= _MAX_NAME:
        return name
    return f"{safe[: _MAX_NAME - 9]}_{crc32(name.encode()):08x}"


def _without_titles(schema: dict[str, Any]) -> dict[str, Any]:
    """Generated schemas repeat every name as a title, which costs tokens and says nothing."""
    slim = {key: value for key, value in schema.items() if key not in ("title", "$schema")}
    for key in ("properties", "$defs"):
        if isinstance(named := slim.get(key), dict):
            slim[key] = {
                name: _without_titles(one) if isinstance(one, dict) else one for name, one in named.items()
            }
    return slim

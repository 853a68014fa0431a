"""One connection to an MCP server, through the official SDK. Slow to import."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
import orjson
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from pydantic import SecretStr

from agent_smith.config.addresses import host_of, is_private
from agent_smith.config.tools import McpServerConfig
from agent_smith.tools.base import ToolError

CONNECT_SECONDS = 120  # `npx` and `uvx` may have to download the server first
_MAX_PAGES = 20


class Connection:
    """Lives in a task of its own, because the SDK's client must be left by the task that entered it."""

    def __init__(self, name: str, config: McpServerConfig) -> None:
        self.tools: list[types.Tool] = []
        self._name = name
        self._config = config
        self._client: Client | None = None
        self._last_words = ""
        self._failure = "the connection was closed"
        self._settled = asyncio.Event()
        # Unlike Task.cancel, a scope lets the SDK finish ending the server's processes.
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._hold())

    async def ready(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise self._unavailable()
        return self._client

    async def is_alive(self) -> bool:
        """Asked before a call, since one that fails may have had its effect and cannot be repeated."""
        try:
            if self._client:
                await self._client.list_tools(cache_mode="bypass")
        except MCPError:
            await self.close()
        return not self._task.done()

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        client = await self.ready()
        try:
            result = await client.call_tool(tool, arguments)
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED:
                raise self._unavailable() from None
            raise ToolError(f"The MCP server `{self._name}` refused the call: {error}") from None
        text = "\n".join(map(_as_text, result.content))
        if not text and result.structured_content is not None:
            text = orjson.dumps(result.structured_content).decode()
        if result.is_error:
            raise ToolError(text or "The tool failed and gave no reason.")
        return text or "The tool succeeded and returned nothing."

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    def _unavailable(self) -> ToolError:
        said = f" It last wrote: “{self._last_words}”." if self._last_words else ""
        return ToolError(f"The MCP server `{self._name}` is unavailable: {self._failure}.{said}")

    async def _hold(self) -> None:
        try:
            with self._scope, anyio.fail_after(CONNECT_SECONDS) as connecting:
                async with Client(self._transport(), validate_tool_results=False) as client:
                    self.tools = await _all_tools(client)
                    connecting.deadline = float("inf")
                    self._client = client
                    self._settled.set()
                    await anyio.sleep_forever()
        except FileNotFoundError:
            self._failure = f"`command` must be one installed program, and `{self._config.command}` is not"
        except Exception as error:  # noqa: BLE001 - however another program fails, it must not spread
            self._failure = _cause(error)
        finally:
            self._client = None
            self._settled.set()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        config = self._config
        if config.url:
            http = await asyncio.to_thread(  # it reads the trusted certificates
                httpx2.AsyncClient,
                headers=_revealed(config.headers),
                timeout=httpx2.Timeout(10, read=None),
                trust_env=not is_private(host_of(config.url)),
            )
            async with http, streamable_http_client(config.url, http_client=http) as streams:
                yield streams
            return
        server = StdioServerParameters(
            command=_with_home(config.command or ""),
            args=list(map(_with_home, config.args)),
            env=_revealed(config.env),
            cwd=config.cwd,
        )
        reading, writing = os.pipe()
        threading.Thread(target=self._read_log, args=[reading], daemon=True).start()
        with os.fdopen(writing, "w") as errlog:
            async with stdio_client(server, errlog) as streams:
                yield streams

    def _read_log(self, descriptor: int) -> None:
        """Keeps the server's standard error off the terminal, but for the line that explains its end."""
        with os.fdopen(descriptor, errors="replace") as lines:
            for line in lines:
                self._last_words = line.strip()[:300] or self._last_words


async def _all_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[{block.type} left out: only text is passed on]"


def _with_home(word: str) -> str:
    """No shell stands in between to do it."""
    return str(Path.home() / word[2:]) if word.startswith("~/") else word


def _revealed(values: dict[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in values.items()}


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"it did not answer within {CONNECT_SECONDS} s"
    return str(error).rstrip(".") or type(error).__name__

"""Every tool that the config allows, and which of them a turn is offered."""

import asyncio
import logging
from pathlib import Path
from typing import Any

from agent_smith.config import Config
from agent_smith.config.addresses import host_of, is_private
from agent_smith.readers import Reader
from agent_smith.text.secrets import Keys
from agent_smith.tools.base import Tool, ToolContext
from agent_smith.tools.file_read import FileRead
from agent_smith.tools.http import Http
from agent_smith.tools.mcp_servers import McpServer
from agent_smith.tools.offer import Offer
from agent_smith.tools.search_docs import Search, SearchDocs
from agent_smith.tools.shell import Shell
from agent_smith.tools.workspace import Workspace

__all__ = ["Offer", "ToolContext", "Toolbox"]

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(self, config: Config, data_dir: Path, search: Search) -> None:
        self._config = config
        self._keys = Keys(config)
        self._reader = Reader()
        self._search_docs = SearchDocs(search)
        self._builtin = self._build(data_dir)
        self._servers = [
            McpServer(name, server, self._keys)
            for name, server in sorted(config.mcp_servers.items())
            if not (config.offline and server.url and not is_private(host_of(server.url)))
        ]

    def start(self) -> None:
        """Connects to the MCP servers in the background. Without it, the first turn to need one does."""
        for server in self._servers:
            server.start()

    async def close(self) -> None:
        await asyncio.gather(
            asyncio.to_thread(self._reader.close), *(server.close() for server in self._servers)
        )

    async def offer(self, context: ToolContext) -> Offer:
        for_members = self._config.tools.for_members
        tools = [tool for tool in self._builtin if context.operator or tool.name in for_members]
        tools = [tool for tool in tools if context.http or tool.name != Http.name]
        tools += [self._search_docs] if self._searches(context) else []
        usable = [server for server in self._servers if context.can_ask or server.config.trusted]
        usable = [server for server in usable if context.operator or server.config.for_members]
        for listed in await asyncio.gather(*(server.tools() for server in usable)):
            tools += listed
        allowed = [tool for tool in tools if context.can_ask or not tool.asks]
        return Offer(allowed, context, self._keys, self._config.tools.timeout_seconds)

    def _searches(self, context: ToolContext) -> bool:
        switch = self._config.tools.search_docs
        wanted = context.remote if switch is None else switch
        return wanted and self._config.knowledge.enabled and context.collections != ()

    def _build(self, data_dir: Path) -> list[Tool[Any]]:
        config = self._config.tools
        tools: list[Tool[Any]] = []
        if config.workspace:
            tools.append(FileRead(Workspace(config.workspace, data_dir), self._reader, self._keys))
        if config.http and self._config.web_allowed:
            tools.append(Http(config.http_hosts, self._reader, asks="http" not in config.trusted))
        if config.shell and config.workspace:
            asks = "shell" not in config.trusted
            tools.append(Shell(config.workspace[0], config.shell_env, config.timeout_seconds, asks=asks))
        elif config.shell:
            log.warning(
                "tools.shell is on, but has no folder to run in. Set tools.workspace or pass --workspace."
            )
        return tools

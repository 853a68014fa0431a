"""Opens the port and runs the server."""

import asyncio
import signal
import socket
import time
from contextlib import closing
from pathlib import Path
from types import FrameType

import uvicorn

from agent_smith.access import AccessKeys
from agent_smith.app import App
from agent_smith.config import Config
from agent_smith.config.addresses import is_loopback
from agent_smith.errors import ConfigError
from agent_smith.server.build import build_server
from agent_smith.store import open_database

_DRAIN_SECONDS = 30


def listen(address: str, config: Config, data_dir: Path) -> socket.socket:
    host, colon, port = address.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 65536):
        raise ConfigError(f"--addr: `{address}` is not HOST:PORT. Write it like 127.0.0.1:9090, or :9090.")
    host = host.strip("[]") or "127.0.0.1"
    if not is_loopback(host) and config.server.api_key is None and not _has_keys(config, data_dir):
        raise ConfigError(
            f"Anyone who can reach {host} could read your documents and use your models. To listen there, "
            f"run `agent-smith keys create NAME`, or set server.api_key in {config.source} "
            "or AGENT_SMITH_API_KEY."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, int(port)), family=family, backlog=2048)
        # Connections inherit it. asyncio's own loop would not set it here, and replies would wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise ConfigError(f"Cannot listen on {host}:{port}: {reason}. Choose another with --addr.") from None


def _has_keys(config: Config, data_dir: Path) -> bool:
    with closing(open_database(data_dir.expanduser(), config.database)) as database:
        return AccessKeys(database).in_use()


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class DrainingServer(uvicorn.Server):
    """On SIGTERM it closes its port, and lets what is under way finish. A second signal ends the wait."""

    def __init__(self, app: App, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._live = app.live
        seconds = app.config.server.drain_seconds
        self._seconds = (_DRAIN_SECONDS if app.config.database else 0) if seconds is None else seconds
        self._drain_until = 0.0

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        is_first = sig == signal.SIGTERM and not self.should_exit
        self._drain_until = time.monotonic() + self._seconds if is_first else 0.0
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        while time.monotonic() < self._drain_until:
            await asyncio.sleep(0.2)  # first, for the request on a connection that was just accepted
            if self._is_idle():
                break
            for connection in list(self.server_state.connections):
                connection.shutdown()  # an idle one closes now, and a busy one after its reply
        if self._drain_until:
            await self._live.interrupt()  # while their followers can still be told
        await super().shutdown(sockets)

    def _is_idle(self) -> bool:
        return self._live.is_idle() and not self.server_state.tasks


def http_server(app: App) -> uvicorn.Server:
    return DrainingServer(
        app,
        uvicorn.Config(
            build_server(app),
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2,
        ),
    )

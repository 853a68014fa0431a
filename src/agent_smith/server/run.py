"""Opens the port and runs the server."""

import socket
from contextlib import closing
from pathlib import Path

import uvicorn

from agent_smith.access import AccessKeys
from agent_smith.app import App
from agent_smith.config import Config
from agent_smith.config.addresses import is_loopback
from agent_smith.errors import ConfigError
from agent_smith.server.build import build_server
from agent_smith.store import Database


def listen(address: str, config: Config, data_dir: Path) -> socket.socket:
    host, colon, port = address.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 65536):
        raise ConfigError(f"--addr: `{address}` is not HOST:PORT. Write it like 127.0.0.1:9090, or :9090.")
    host = host.strip("[]") or "127.0.0.1"
    if not is_loopback(host) and config.server.api_key is None and not _has_keys(data_dir):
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


def _has_keys(data_dir: Path) -> bool:
    with closing(Database(data_dir.expanduser())) as database, closing(AccessKeys(database)) as keys:
        return keys.in_use()


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def http_server(app: App) -> uvicorn.Server:
    return uvicorn.Server(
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
        )
    )

"""The one check that every request passes: host, origin, key and size."""

from contextlib import AsyncExitStack
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_smith.config.addresses import is_address, is_loopback
from agent_smith.config.schema import ServerConfig
from agent_smith.errors import ForbiddenError, SmithError, TooLargeError
from agent_smith.server.access import Access
from agent_smith.server.errors import error_response
from agent_smith.server.json_body import checking_json
from agent_smith.server.page import is_page_file
from agent_smith.tools.http import USER_AGENT

MAX_BODY = 32 << 20
_LARGER_BODIES = {"upload": 256 << 20, "import": 2 << 30}  # by the path's last word; these go to disk


class Guard:
    def __init__(self, app: ASGIApp, config: ServerConfig, access: Access) -> None:
        self._app = app
        self._access = access
        self._hosts = {_host_name(host.rpartition("://")[2]) for host in config.allowed_hosts}
        self._origins = {origin.rstrip("/").lower() for origin in config.cors_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        sends_files = scope["method"] == "POST" and media_type == "multipart/form-data"
        limit = _LARGER_BODIES.get(scope["path"].rpartition("/")[2], MAX_BODY) if sends_files else MAX_BODY
        async with AsyncExitStack() as admission:
            scope["caller"] = None
            try:
                await self._check_host_and_origin(headers)
                if not (scope["method"] in ("GET", "HEAD") and _is_public(scope["path"])):
                    scope["caller"] = await self._access.identify(headers.get("authorization", ""))
                if int(headers.get("content-length", 0)) > limit:
                    raise _too_large(limit)
                if scope["caller"]:
                    await admission.enter_async_context(
                        self._access.admitting(scope["caller"], scope["path"])
                    )
            except SmithError as error:
                self._access.refused[error.code] += 1
                await error_response(error)(scope, receive, send)
                return
            if "transfer-encoding" in headers:
                receive = _capped(receive, limit)
            if "json" in media_type and scope["method"] != "GET":
                receive = checking_json(receive)
            await self._app(scope, receive, send)

    async def _check_host_and_origin(self, headers: Headers) -> None:
        if headers.get("user-agent") == USER_AGENT:  # or a model could approve its own command
            raise ForbiddenError("agent-smith's own http tool may not call agent-smith.")
        host = headers.get("host", "").lower()
        name = _host_name(host)
        # A hostile site can point a name of its own at this machine, but not a bare address.
        if not (
            is_loopback(name) or name in self._hosts or (is_address(name) and await self._access.locked())
        ):
            raise ForbiddenError(
                f"The host `{name}` is not allowed. Add it to server.allowed_hosts.", code="foreign_host"
            )
        origin = headers.get("origin", "").lower()
        if origin and not self._trusts(origin, host):
            raise ForbiddenError(
                f"Pages from {origin} may not call this server. Add it to server.cors_origins.",
                code="foreign_origin",
            )

    def _trusts(self, origin: str, host: str) -> bool:
        authority = origin.partition("://")[2]
        name = _host_name(authority)
        # A proxy in front may pass its own idea of the host, or none of the port.
        proxied = name in self._hosts and not is_loopback(name)
        return authority == host or proxied or not self._origins.isdisjoint((origin, "*"))


def _is_public(path: str) -> bool:
    return path in ("/healthz", "/readyz") or is_page_file(path)


def _host_name(authority: str) -> str:
    try:
        return "" if "@" in authority else urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def _too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"The request is larger than this route's limit of {limit >> 20} MB.")


def _capped(receive: Receive, limit: int) -> Receive:
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return counting

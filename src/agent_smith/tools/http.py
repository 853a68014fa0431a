"""The `http` tool."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

import orjson
from pydantic import AfterValidator, BeforeValidator, Field

from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.readers import Reader
from agent_smith.tools.base import Arguments, BuiltinTool, ToolContext, ToolError
from agent_smith.tools.documents import BINARY_DOCUMENTS, MAX_BYTES, text_of

if TYPE_CHECKING:
    import aiohttp

MAX_REDIRECTS = 5
USER_AGENT = "agent-smith-http-tool"  # our own server refuses it, or a model could approve its own calls
CONVERTED = {**BINARY_DOCUMENTS, "text/html": ".html", "application/xhtml+xml": ".html"}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
    if carried := address.ipv4_mapped or address.sixtofour or translated:
        return is_public(carried)
    return address.is_global and address in _GLOBAL_UNICAST


def _as_sent(url: str) -> str:
    """Encoded as it goes on the wire, so that the user approves no look-alike of the real host."""
    from yarl import URL

    parsed = URL(url.strip())
    if parsed.scheme not in ("http", "https") or not parsed.raw_host:
        raise ValueError("give a full URL that starts with http:// or https://")
    if parsed.raw_user or parsed.raw_password:
        raise ValueError("the URL must not hold a user name or password")
    return str(parsed.with_fragment(None))


def _as_text(body: object) -> object:
    return orjson.dumps(body).decode() if isinstance(body, dict | list) else body


class HttpArguments(Arguments):
    url: Annotated[str, Field(max_length=8000), AfterValidator(_as_sent)]
    method: Annotated[
        Literal["GET", "POST", "PUT", "PATCH", "DELETE"], BeforeValidator(lambda name: str(name).upper())
    ] = "GET"
    body: Annotated[str, BeforeValidator(_as_text)] = ""


class _Reply(NamedTuple):
    status: int
    location: str | None
    media_type: str
    data: bytes


class Http(BuiltinTool[HttpArguments]):
    name = "http"
    description = "Fetch a URL as text."
    arguments = HttpArguments

    def __init__(self, listed_hosts: Sequence[str], reader: Reader, *, asks: bool) -> None:
        self.asks = asks
        self._listed_hosts = listed_hosts
        self._reader = reader

    def describe(self, arguments: HttpArguments) -> str:
        return f"{arguments.method} {arguments.url}" + (f"\n\n{arguments.body}" if arguments.body else "")

    def destination(self, arguments: HttpArguments) -> str | None:
        return None if is_loopback(host := host_of(arguments.url)) else host

    async def run(self, arguments: HttpArguments, context: ToolContext) -> str:
        url, reply = await fetch(arguments, self._listed_hosts, MAX_BYTES)
        text = await asyncio.to_thread(text_of, reply.data, self._reader, CONVERTED.get(reply.media_type))
        result = f"HTTP {reply.status} from {url}\n\n{text}".rstrip()
        if reply.status >= 400:
            raise ToolError(result)
        return result


async def fetch(request: HttpArguments, listed_hosts: Sequence[str], max_bytes: int) -> tuple[str, _Reply]:
    """The address that the redirects end at, and its reply."""
    for _ in range(MAX_REDIRECTS + 1):
        reply = await _send(request, listed_hosts, max_bytes)
        if reply.location is None:
            return request.url, reply
        request = _redirected(request, reply.status, reply.location)
    raise ToolError(f"Gave up after {MAX_REDIRECTS} redirects.")


async def _send(request: HttpArguments, listed_hosts: Sequence[str], max_bytes: int) -> _Reply:
    """A session for each hop, so that neither a cookie nor a listed host's exemption carries over."""
    import aiohttp
    from yarl import URL

    url = URL(request.url, encoded=True)
    hosts = (urlsplit(f"//{host}") for host in listed_hosts)
    listed = any(host.hostname == url.raw_host and host.port in (url.port, None) for host in hosts)
    connector = aiohttp.TCPConnector(socket_factory=None if listed else _public_socket)
    try:
        async with (
            aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout()) as session,
            session.request(
                request.method,
                url,
                data=request.body or None,
                headers=_headers(request),
                allow_redirects=False,
            ) as response,
        ):
            location = response.headers.get("Location") if response.status // 100 == 3 else None
            data = await _body(response, max_bytes) if location is None else b""
            return _Reply(response.status, location, response.content_type, data)
    except aiohttp.ClientError as error:
        cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
        raise ToolError(f"The request to {url.raw_host} failed: {cause}") from None


def _public_socket(target: tuple[int, int, int, str, tuple[Any, ...]]) -> socket.socket:
    """Judges the very address about to be connected to, which no second DNS answer can change."""
    family, kind, protocol, _, (address, *_) = target
    if not is_public(ip_address(address)):
        raise PermissionError("its address is not public, and tools.http_hosts does not list the host.")
    return socket.socket(family, kind, protocol)


def _headers(request: HttpArguments) -> dict[str, str]:
    headers = {"User-Agent": USER_AGENT}
    with suppress(orjson.JSONDecodeError):
        orjson.loads(request.body)
        headers["Content-Type"] = "application/json"
    return headers


async def _body(response: "aiohttp.ClientResponse", max_bytes: int) -> bytes:
    too_large = ToolError(f"The reply is larger than {max_bytes // 2**20} MB, the most that can be read.")
    if (response.content_length or 0) > max_bytes:
        raise too_large
    data = bytearray()
    async for piece in response.content.iter_any():
        data += piece
        if len(data) > max_bytes:
            raise too_large
    return bytes(data)


def _redirected(request: HttpArguments, status: int, location: str) -> HttpArguments:
    from yarl import URL

    try:
        source = URL(request.url)
        target = HttpArguments(url=str(source.join(URL(location))))
    except ValueError:
        raise ToolError(f"The server redirects to {location!r}, which is not a plain http(s) URL.") from None
    if status not in (307, 308) or (request.method == "GET" and not request.body):
        return target
    if URL(target.url).origin() != source.origin():
        raise ToolError(
            f"The server wants the request sent on to {target.url}. That needs a call of its own."
        )
    return request.model_copy(update={"url": target.url})

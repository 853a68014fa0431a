"""HTTP to one model server: JSON, streamed frames, and failures in words that the user can act on."""

import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import orjson
import truststore

from agent_smith.config import ProviderConfig
from agent_smith.errors import (
    ContextOverflowError,
    InvalidRequestError,
    NotFoundError,
    ProviderError,
    RateLimitError,
    SmithError,
)
from agent_smith.providers.retries import TransientError, retry_after
from agent_smith.text.secrets import without_key

LOOKUP_TIMEOUT = aiohttp.ClientTimeout(total=8)
# A model on a CPU may be silent for minutes while it loads, queues and reads.
ANSWER_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=15 * 60)
MAX_FRAME_BYTES = 32 << 20
_CONVERSATION_HEADER = "X-Session-ID"  # the one that vLLM's router hashes

_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|maximum model length|too many tokens",
    re.IGNORECASE,
)


class Endpoint:
    def __init__(self, name: str, config: ProviderConfig, headers: Callable[[str], dict[str, str]]) -> None:
        """`headers` makes the authentication headers from the key, which may be empty."""
        self._name = name
        self._config = config
        self._base = config.base_url.rstrip("/")
        self._key = config.api_key.get_secret_value() if config.api_key else ""
        self._headers = {name: value for name, value in headers(self._key).items() if value}
        self._headers["content-type"] = "application/json"
        self._session: aiohttp.ClientSession | None = None

    async def json(
        self, path: str, body: object = None, *, slow: bool = False, conversation_key: str = ""
    ) -> dict[str, Any]:
        limits = ANSWER_TIMEOUT if slow else LOOKUP_TIMEOUT
        async with self._request(path, body, limits, conversation_key) as response:
            return self._parse(await response.read())

    async def frames(
        self, path: str, body: object, *, sse: bool, conversation_key: str = ""
    ) -> AsyncGenerator[list[Any], None]:
        """The JSON objects of a stream, in the batches in which they arrive. `[DONE]` is left out."""
        async with self._request(path, body, ANSWER_TIMEOUT, conversation_key) as response:
            if response.content_type == "text/html":  # a proxy's or a portal's page
                raise self.garbled()
            unfinished = b""
            while True:
                piece = await response.content.readany()
                *lines, unfinished = (unfinished + (piece or b"\n")).split(b"\n")
                if len(unfinished) > MAX_FRAME_BYTES:
                    raise self.garbled()
                if sse:
                    lines = [
                        line[5:] for line in lines if line[:5] == b"data:" and b"[DONE]" not in line[:12]
                    ]
                frames: list[Any] = []
                try:
                    frames.extend(self._parse(line) for line in lines if line.strip())
                except (SmithError, TransientError):
                    yield frames  # what came before the failure is still part of the answer
                    raise
                yield frames
                if not piece:
                    return

    def garbled(self) -> ProviderError:
        return ProviderError(
            f"{self._name} at {self._base} sent a reply that is not in the {self._config.kind} format. "
            f"Check its kind and {setting(self._name, 'base_url')}."
        )

    def broke_off(self) -> TransientError:
        message = f"{self._name} stopped before the answer was complete."
        return TransientError(ProviderError(message, code="incomplete_answer"))

    def failed_midway(self, body: dict[str, Any]) -> SmithError | TransientError:
        return self._failure(500, orjson.dumps(body), {})

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    @asynccontextmanager
    async def _request(
        self, path: str, body: object, limits: aiohttp.ClientTimeout, conversation_key: str
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        if self._config.lacks_key:
            raise ProviderError(
                f"{self._name} has no API key. Set {setting(self._name, 'api_key')}.",
                code="provider_unauthorized",
            )
        session = self._session or self._open()
        try:
            async with session.request(
                "GET" if body is None else "POST",
                self._base + path,
                data=None if body is None else orjson.dumps(body),
                headers={_CONVERSATION_HEADER: conversation_key} if conversation_key else None,
                timeout=limits,
                allow_redirects=False,  # a redirect would carry the prompt to a host nobody chose
            ) as response:
                if response.status != 200:
                    raise self._failure(response.status, await response.read(), response.headers)
                yield response
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            start = "Start it with `ollama serve`" if self._config.kind == "ollama" else "Check that it is up"
            cause = " (its certificate was refused)" if isinstance(error, aiohttp.ClientSSLError) else ""
            unreachable = ProviderError(
                f"Cannot reach {self._name} at {self._base}{cause}. "
                f"{start}, or correct {setting(self._name, 'base_url')}.",
                code="provider_unreachable",
            )
            raise TransientError(unreachable) if self._config.is_remote else unreachable from None
        except TimeoutError:
            message = f"{self._name} at {self._base} does not answer."
            raise ProviderError(message, code="provider_unreachable") from None
        except aiohttp.ClientError:
            raise self.broke_off() from None

    def _open(self) -> aiohttp.ClientSession:
        secure = self._base.startswith("https")
        self._session = aiohttp.ClientSession(
            headers=self._headers,
            connector=aiohttp.TCPConnector(
                limit=0, ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if secure else True
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=self._config.is_remote,  # a proxy must not see what is meant for a local model
        )
        return self._session

    def _parse(self, data: bytes) -> dict[str, Any]:
        try:
            frame = orjson.loads(data)
        except orjson.JSONDecodeError:
            raise self.garbled() from None
        if not isinstance(frame, dict):
            raise self.garbled()
        if frame.get("error"):
            raise self._failure(500, data, {})
        return frame

    def _failure(self, status: int, body: bytes, headers: Mapping[str, str]) -> SmithError | TransientError:
        said, code, param = _read_error(body)
        said = without_key(said, self._key)[:600]
        message = f"{self._name}: {said or f'HTTP {status}'}"
        if 300 <= status < 400 or (status in (404, 405) and not said):
            message += f" from {self._base}. Check {setting(self._name, 'base_url')}."
        if status in (502, 504) and not said:
            message += f" from the proxy at {self._base}. Check that the model servers behind it are up."
        if status == 401:  # not quoted: servers echo parts of the key here
            return ProviderError(
                f"{self._name} refused the API key. Check {setting(self._name, 'api_key')}.",
                code="provider_unauthorized",
            )
        if status == 429:
            limited = RateLimitError(message, code=code)
            return limited if code == "insufficient_quota" else TransientError(limited, retry_after(headers))
        if code == "context_length_exceeded" or _OVERFLOW.search(said):
            return ContextOverflowError(message, param="messages")
        if status == 404:
            return NotFoundError(message, code="model_not_found", param="model")
        if status in (400, 413, 422):
            return InvalidRequestError(message, code=code, param=param)
        if status in (408, 409) or status >= 500:
            return TransientError(ProviderError(message), retry_after(headers), status)
        return ProviderError(message)


def setting(provider: str, key: str) -> str:
    """Names both places, since what was saved in the page wins over the config."""
    label = {"base_url": "address", "api_key": "key"}.get(key, f"{key} setting")
    return f"its {label} (on the Models screen, or providers.{provider}.{key})"


def bearer(key: str) -> dict[str, str]:
    return {"authorization": key and f"Bearer {key}"}


def _read_error(body: bytes) -> tuple[str, str | None, str | None]:
    """The message, code and parameter of an error body in any of the three formats."""
    try:
        error = orjson.loads(body)
    except orjson.JSONDecodeError:
        return "", None, None
    if error and isinstance(error, list):  # Gemini's
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return str(error), None, None
    code, param = (value if isinstance(value, str) else None for value in map(error.get, ("code", "param")))
    return str(error.get("message") or error.get("detail") or ""), code, param

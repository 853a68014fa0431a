"""Responses that take a while: they send heartbeats, and stop the work when the client goes away."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agent_smith.errors import SmithError
from agent_smith.server.errors import as_shown, envelope

log = logging.getLogger(__name__)

_UNBUFFERED = [
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),  # or nginx holds the answer back
]
# Seconds in which a failure can still have its own HTTP status.
_STREAM_STATUS_SECONDS = 2.0
_JSON_STATUS_SECONDS = 8.0  # some proxies give up after ten


def frame(data: object, event: str | None = None) -> bytes:
    name = b"event: %s\n" % event.encode() if event else b""
    return b"%sdata: %s\n\n" % (name, orjson.dumps(data))


def comment(text: str) -> bytes:
    return b": %s\n\n" % " ".join(text.split()).encode()


class SlowResponse(Response):
    """A failure before the first byte is an HTTP error; after it, the end of the body."""

    _heartbeat: bytes

    def __init__(self, status_code: int = 200) -> None:
        super().__init__(status_code=status_code)
        self._began = False
        self._silent = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        interval = scope["app"].state.app.config.server.heartbeat_seconds
        tasks = [asyncio.create_task(self._answer(send)), asyncio.create_task(_disconnected(receive))]
        try:
            wait = self._first_wait(interval)
            while not (await asyncio.wait(tasks, timeout=wait, return_when=asyncio.FIRST_COMPLETED))[0]:
                if self._silent:
                    await self._write(send, self._heartbeat)
                wait, self._silent = interval, True
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if not tasks[0].cancelled():
            tasks[0].result()

    async def _answer(self, send: Send) -> None:
        try:
            await self._send_all(send)
        except Exception as error:
            if not self._began:
                raise
            if not isinstance(error, SmithError):
                log.exception("A reply failed after it had begun")
            await self._write(send, self._encoded(envelope(as_shown(error))), more=False)

    async def _write(self, send: Send, data: bytes, *, more: bool = True) -> None:
        if not self._began:
            self._began = True
            headers = [header for header in self.raw_headers if header[0] == b"content-type"]
            headers += _UNBUFFERED if more else [(b"content-length", b"%d" % len(data))]
            await send({"type": "http.response.start", "status": self.status_code, "headers": headers})
        self._silent = False
        await send({"type": "http.response.body", "body": data, "more_body": more})

    def _first_wait(self, interval: float) -> float:
        raise NotImplementedError

    def _encoded(self, data: object) -> bytes:
        raise NotImplementedError

    async def _send_all(self, send: Send) -> None:
        raise NotImplementedError


class EventStream(SlowResponse):
    media_type = "text/event-stream"
    _heartbeat = b": heartbeat\n\n"

    def __init__(self, frames: AsyncGenerator[bytes, None], status_code: int = 200) -> None:
        super().__init__(status_code)
        self._frames = frames
        self._comments = b""  # they wait for the first byte, and so leave a failure its HTTP status

    def _first_wait(self, interval: float) -> float:
        return min(interval, _STREAM_STATUS_SECONDS)

    def _encoded(self, data: object) -> bytes:
        return frame(data)

    async def _send_all(self, send: Send) -> None:
        async with aclosing(self._frames) as frames:
            async for data in frames:
                if not self._began and data.startswith(b":"):
                    self._comments += data
                else:
                    await self._write(send, data)
        await self._write(send, b"", more=False)

    async def _write(self, send: Send, data: bytes, *, more: bool = True) -> None:
        await super()._write(send, data if self._began else self._comments + data, more=more)


class SlowJson(SlowResponse):
    """For a reply that is not streamed. JSON may begin with white space, which keeps a proxy waiting."""

    media_type = "application/json"
    _heartbeat = b"\n"

    def __init__(self, work: Callable[[], Awaitable[object]]) -> None:
        super().__init__()
        self._work = work

    def _first_wait(self, interval: float) -> float:
        return _JSON_STATUS_SECONDS * min(1, interval / 5)  # sooner with heartbeats quicker than the default

    def _encoded(self, data: object) -> bytes:
        return orjson.dumps(data)

    async def _send_all(self, send: Send) -> None:
        await self._write(send, self._encoded(await self._work()), more=False)


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass

"""Responses that take a while: they send heartbeats, and stop the work when the client goes away."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing
from typing import Any, TypeVar

import orjson
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agent_smith.errors import SmithError
from agent_smith.server.errors import as_shown, envelope

log = logging.getLogger(__name__)
T = TypeVar("T")

_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),  # or nginx holds the answer back
]
_HEARTBEAT = b": heartbeat\n\n"
_FIRST_HEARTBEAT = 2.0  # seconds in which a failure can still have its own HTTP status


class ClientLeftError(SmithError):
    status = 499
    code = "client_left"


def frame(data: object, event: str | None = None) -> bytes:
    name = b"event: %s\n" % event.encode() if event else b""
    return b"%sdata: %s\n\n" % (name, orjson.dumps(data))


def comment(text: str) -> bytes:
    return b": %s\n\n" % " ".join(text.split()).encode()


class EventStream(Response):
    """A failure before the first byte is an HTTP error; after it, an `error` frame."""

    media_type = "text/event-stream"

    def __init__(self, frames: AsyncGenerator[bytes, None], status_code: int = 200) -> None:
        super().__init__(status_code=status_code)
        self._frames = frames
        self._began = False
        self._silent = True
        self._comments = b""  # they wait for the first byte, and so leave a failure its HTTP status

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        interval = scope["app"].state.app.config.server.heartbeat_seconds
        tasks = [asyncio.create_task(self._pump(send)), asyncio.create_task(_disconnected(receive))]
        try:
            wait = min(interval, _FIRST_HEARTBEAT)
            while not (await asyncio.wait(tasks, timeout=wait, return_when=asyncio.FIRST_COMPLETED))[0]:
                if self._silent:
                    await self._write(send, _HEARTBEAT)
                wait, self._silent = interval, True
        finally:
            await _cancel(tasks)
        if not tasks[0].cancelled():
            tasks[0].result()

    async def _pump(self, send: Send) -> None:
        try:
            async with aclosing(self._frames) as frames:
                async for data in frames:
                    if not self._began and data.startswith(b":"):
                        self._comments += data
                    else:
                        await self._write(send, data)
        except Exception as error:
            if not self._began:
                raise
            if not isinstance(error, SmithError):
                log.exception("A stream failed")
            await self._write(send, frame(envelope(as_shown(error))))
        await self._write(send, b"", more=False)

    async def _write(self, send: Send, data: bytes, *, more: bool = True) -> None:
        if not self._began:
            self._began, data = True, self._comments + data
            await send({"type": "http.response.start", "status": self.status_code, "headers": _HEADERS})
        self._silent = False
        await send({"type": "http.response.body", "body": data, "more_body": more})


async def while_connected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """For a reply that is not streamed. The request's body must have been read."""
    task = asyncio.create_task(work)
    tasks: list[asyncio.Task[Any]] = [task, asyncio.create_task(_disconnected(request.receive))]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await _cancel(tasks)
    if task.cancelled():
        raise ClientLeftError("The client closed the connection.")
    return task.result()


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _cancel(tasks: list[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)

"""What the stand-ins for Ollama, OpenAI and Anthropic share: a script of replies, and a record."""

import asyncio
import re
import threading
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.loopback import LoopbackServer


@dataclass
class Reply:
    text: str | list[str] = "Hello from the model."  # a list gives the exact pieces
    reasoning: str = ""
    always_thinks: bool = False  # even when Ollama is told `think: false`
    calls: list[tuple[str, dict]] = field(default_factory=list)  # name and arguments
    finish: str = "stop"  # or "length"
    delay: float = 0  # seconds before the first piece
    gap: float = 0  # seconds between pieces
    gate: threading.Event | None = None  # a stream waits for it after its first piece
    status: int = 200  # with `error`, an HTTP failure
    error: str | dict | None = None  # with status 200, a failure after the text
    headers: dict = field(default_factory=dict)
    ending: str = "whole"  # "silent": closes cleanly with no end mark; "reset"; "garbage"

    @property
    def pieces(self):
        return self.text if isinstance(self.text, list) else re.findall(r"\s*\S+|\s+", self.text)


class ModelServer(LoopbackServer):
    content_type = "text/event-stream"

    def __init__(self, routes):
        super().__init__(routes)
        self.chats = []  # request bodies
        self.headers = []  # of those requests
        self.cancelled = 0  # answers whose client went away
        self.default = Reply()
        self.hanging = False  # accepts every request and answers none
        self._script = deque()

    def script(self, *replies):
        """Each is a `Reply`, its text, or a function from the request body to either."""
        self._script.extend(replies)

    @property
    def last_question(self):
        return self.chats[-1]["messages"][-1]["content"]

    async def json(self, value, status=200):
        if self.hanging:
            await asyncio.Event().wait()
        return web.json_response(value, status=status)

    async def answer(self, request, body):
        self.chats.append(body)
        self.headers.append(request.headers)
        reply = self._script.popleft() if self._script else self.default
        reply = reply(body) if callable(reply) else reply
        reply = Reply(reply) if isinstance(reply, str) else reply
        try:
            await asyncio.sleep(3600 if self.hanging else reply.delay)
            if reply.status != 200:
                return web.json_response(
                    self.error_body(reply.error), status=reply.status, headers=reply.headers
                )
            if not body.get("stream", self.content_type != "text/event-stream"):
                await asyncio.sleep(reply.gap * len(reply.pieces))
                return web.json_response(self.whole(body, reply))
            return await self._stream(request, body, reply)
        except (asyncio.CancelledError, ConnectionError):
            self.cancelled += 1
            raise

    async def _stream(self, request, body, reply):
        response = web.StreamResponse(headers={"content-type": self.content_type})
        await response.prepare(request)
        for frame in self.content_frames(body, reply):
            await response.write(frame.encode())
            await asyncio.sleep(reply.gap)
            while reply.gate and not reply.gate.is_set():  # noqa: ASYNC110 - set from another thread
                await asyncio.sleep(0.02)
        if reply.error:
            await response.write(self.error_frame(reply.error).encode())
        elif reply.ending == "whole":
            await response.write("".join(self.closing_frames(body, reply)).encode())
        elif reply.ending == "garbage":
            await response.write(b"data: <html>\xff\n\n")
        elif reply.ending == "reset":
            await asyncio.sleep(0.1)
            request.transport.close()
        return response

"""Whose key a request carries, what that key may do, and how much at once."""

import asyncio
import hmac
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from fastapi import Request

from agent_smith.access import OWNER, Caller, Limited
from agent_smith.app import App
from agent_smith.errors import ForbiddenError, SmithError, UnauthorizedError
from agent_smith.messages import DEFAULT_PROFILE

T = TypeVar("T")

_CONVERSATION = "/api/conversations/{conversation_id}"
_MESSAGE = f"{_CONVERSATION}/messages/{{message_id}}"
_COLLECTION = "/api/collections/{name}"

_IS_AN_ANSWER = {"/v1/chat/completions", "/v1/responses"}
_STARTS_AN_ANSWER = {
    *_IS_AN_ANSWER,
    f"{_CONVERSATION}/messages",
    f"{_MESSAGE}/regenerate",
}

# What a member's key may call. Every other route is the operator's, and so is each new one.
MEMBER_ROUTES = {
    (method, path)
    for method, paths in {
        "GET": (
            "/v1/models",
            "/v1/models/{model_id:path}",
            "/v1/providers",
            "/v1/responses/{response_id}",
            "/v1/rag/collections",
            "/v1/rag/memory",
            "/api/status",
            "/api/web",
            "/api/providers",
            "/api/profiles",
            "/api/export",
            "/api/imports/{import_id}",
            "/api/conversations",
            "/api/conversations/search",
            _CONVERSATION,
            f"{_CONVERSATION}/markdown",
            f"{_MESSAGE}/events",
            f"{_MESSAGE}/receipt",
            "/api/collections",
            f"{_COLLECTION}/files",
            f"{_COLLECTION}/text",
        ),
        "POST": (
            *_STARTS_AN_ANSWER,
            "/v1/embeddings",
            "/v1/rag/search",
            "/v1/rag/remember",
            "/v1/rag/correction",
            "/v1/rag/forget",
            "/api/memories/{memory_id}/replace",
            "/api/memories/{memory_id}/restore",
            "/api/prepare",
            "/api/attachments/upload",
            "/api/conversations",
            "/api/conversations/import",
            f"{_CONVERSATION}/restore",
            f"{_MESSAGE}/stop",
            f"{_MESSAGE}/approval",
            "/api/collections",
            f"{_COLLECTION}/upload",
            f"{_COLLECTION}/addresses",
            f"{_COLLECTION}/secrets",
            f"{_COLLECTION}/page",
            f"{_MESSAGE}/parts/{{part}}/upload",
            f"{_MESSAGE}/parts/{{part}}/page",
            f"{_COLLECTION}/cancel",
            f"{_COLLECTION}/resume",
        ),
        "PATCH": ("/api/web", _CONVERSATION, _COLLECTION, "/api/memories/{memory_id}"),
        "DELETE": (
            "/v1/responses",
            "/v1/responses/{response_id}",
            _CONVERSATION,
            _COLLECTION,
            f"{_COLLECTION}/files/{{file_id}}",
        ),
    }.items()
    for path in paths
}


class Access:
    def __init__(self, app: App) -> None:
        config = app.config.server
        self._keys = app.keys
        self._live = app.live
        self._config_key = config.api_key.get_secret_value().encode() if config.api_key else None
        self._limit = app.key_limit
        self._saw_keys = app.keys.in_use()
        # Its own thread: in the shared pool, every request would wait behind searches and imports.
        self._thread = ThreadPoolExecutor(1, "access")
        self.under_way: Counter[str] = Counter()  # requests, by key name
        self.admitted: Counter[str] = Counter()
        self.refused: Counter[str] = Counter()  # by error code

    async def locked(self) -> bool:
        return self._config_key is not None or await self._has_stored_keys()

    async def identify(self, authorization: str) -> Caller:
        if not await self.locked():
            return OWNER
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() == "bearer":
            if self._config_key and hmac.compare_digest(key.strip().encode(), self._config_key):
                # While it is the only key there is nobody to keep apart, and profiles are mere labels.
                return Caller("(config)", DEFAULT_PROFILE if await self._has_stored_keys() else None)
            if caller := await self._look_up(self._keys.holder, key.strip()):
                return caller
        raise UnauthorizedError("Send this server's access key as `Authorization: Bearer KEY`.")

    def refuse_if_busy(self, caller: Caller, *, starting_answer: bool = False) -> None:
        """Answers that no tab follows count only against a new one, so that they can still be stopped."""
        if not caller.key_name:
            return
        others = self.under_way[caller.key_name]
        if starting_answer:
            others += self._live.answering(caller) - 1  # this request has been counted by now
        if others >= self._limit.most:
            raise self._limit.reached()

    @asynccontextmanager
    async def admitting(self, caller: Caller, path: str) -> AsyncIterator[None]:
        self.refuse_if_busy(caller)
        self.under_way[caller.key_name] += 1
        places: list[str] = []
        try:
            if self._limit.applies_to(caller):
                for kind in ("requests", "answers") if path in _IS_AN_ANSWER else ("requests",):
                    places.append(await self._place(caller, kind))
            self.admitted[caller.key_name] += 1
            yield
        finally:
            self.under_way[caller.key_name] -= 1
            for place in places:
                self._thread.submit(self._limit.give_back, place)

    async def _place(self, caller: Caller, kind: Limited) -> str:
        if place := await self._look_up(self._limit.try_taking, caller, kind):
            return place
        return await asyncio.to_thread(self._limit.take, caller, kind)  # it waits, which others must not

    async def _has_stored_keys(self) -> bool:
        if not self._saw_keys and await self._look_up(self._keys.in_use):
            self._saw_keys = True  # for good: not even an emptied store opens the server
        return self._saw_keys

    def _look_up(self, function: Callable[..., T], *arguments: object) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)


def authorize(request: Request) -> None:
    """Deny by default. It runs once the route is known, which the guard cannot tell from a path."""
    caller: Caller | None = request.scope["caller"]
    if caller is None:  # the guard found the path public
        return
    access: Access = request.app.state.access
    path = request.scope["route"].path
    try:
        if not caller.operator and (request.method, path) not in MEMBER_ROUTES:
            raise ForbiddenError("Only an operator's key may do this.", code="operator_only")
        if path in _STARTS_AN_ANSWER:
            access.refuse_if_busy(caller, starting_answer=True)
    except SmithError as error:
        access.refused[error.code] += 1
        raise

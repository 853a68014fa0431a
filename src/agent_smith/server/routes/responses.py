"""OpenAI's Responses."""

import asyncio
import re
from dataclasses import replace
from functools import cache
from typing import Any

from fastapi import APIRouter, Request, Response

from agent_smith.agent.answer import collect
from agent_smith.app import App
from agent_smith.conversations.responses import ResponseChain
from agent_smith.errors import NotFoundError, SmithError
from agent_smith.providers.base import Notice
from agent_smith.server.context import CurrentApp, Profile, app_of, caller_of
from agent_smith.server.openai.content import SentMessages
from agent_smith.server.openai.response_reply import ResponseReply, response_id_of
from agent_smith.server.openai.response_request import InputItem, ResponseRequest
from agent_smith.server.openai.response_stream import ResponseStream
from agent_smith.server.sse import EventStream, SlowJson

router = APIRouter(prefix="/v1/responses")

_OPENAI_MODEL = re.compile(r"gpt-\d[\w.-]*")


@router.post("")
async def create_response(body: ResponseRequest, request: Request) -> Response:
    # Called directly: as dependencies they would delay the first token.
    app, caller = await app_of(request), await caller_of(request)
    notices, profile, chain = body.ignored(), caller.profile_for(body.profile_id), ResponseChain()
    if body.previous_response_id:
        chain = await asyncio.to_thread(app.responses.chain, profile, body.previous_response_id)
    if not chain.whole:
        notices.append(Notice("history_dropped", "The start of this conversation is no longer kept."))
    if isinstance(body.input, list) and any(item.is_reference for item in body.input):
        body.input = await asyncio.to_thread(_looked_up, app, profile, body.input)
    sent = SentMessages(app.library.reader, notices, chain.messages)
    asked = await body.turn(caller, sent, chain.messages)
    if await _is_default_of_agents_sdk(app, request, body.model):
        asked = replace(asked, model=None)
        notices.append(Notice("model_replaced", f"There is no {body.model} here, so the default answers."))
    store = app.responses if body.store is not False and app.responses.days else None
    reply, turn = ResponseReply(body.echoed(), notices, store, profile, sent.messages), app.agent.turn(asked)
    if body.stream:
        return EventStream(ResponseStream(reply).frames(turn))

    async def whole() -> object:
        return await reply.whole(await collect(turn))

    return SlowJson(whole)


@router.get("/{response_id}")
def read_response(app: CurrentApp, profile: Profile, response_id: str) -> dict[str, Any]:
    return app.responses.body(profile, response_id)


@router.delete("/{response_id}")
def delete_response(app: CurrentApp, profile: Profile, response_id: str) -> dict[str, Any]:
    app.responses.delete(profile, response_id)
    return {"id": response_id, "object": "response.deleted", "deleted": True}


@router.delete("")
def delete_responses(app: CurrentApp, profile: Profile) -> dict[str, int]:
    return {"deleted": app.responses.delete_all(profile)}


async def _is_default_of_agents_sdk(app: App, request: Request, name: str | None) -> bool:
    """That SDK names one of OpenAI's models when its user has named none, and it may not be here."""
    if name and _OPENAI_MODEL.fullmatch(name) and request.headers.get("user-agent", "").startswith("Agents/"):
        try:
            await app.catalogue.resolve(name)
        except SmithError as error:
            return error.code in ("model_not_found", "provider_unreachable")
    return False


def _looked_up(app: App, profile: str, items: list[InputItem]) -> list[InputItem]:
    @cache
    def output(response_id: str) -> dict[str, Any]:
        return {item["id"]: item for item in app.responses.body(profile, response_id)["output"]}

    def kept(item_id: str) -> InputItem:
        if found := output(response_id_of(item_id)).get(item_id):
            return InputItem.model_validate(found)
        raise NotFoundError("`input` refers to an item that no kept response has.", param="input")

    return [kept(item.id or "") if item.is_reference else item for item in items]

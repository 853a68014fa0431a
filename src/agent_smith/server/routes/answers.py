"""Asking in a conversation, and following, steering and inspecting the answer."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field, RootModel

from agent_smith.agent.events import Receipt
from agent_smith.conversations.events import LiveEvent
from agent_smith.conversations.records import ConversationSettings, Exchange, Retry, SavedMessage, UserPart
from agent_smith.server.context import CurrentApp, CurrentCaller, Profile
from agent_smith.server.routes.conversations import MessageId, StrictBody
from agent_smith.server.sse import EventStream, frame

router = APIRouter(prefix="/api")

_MESSAGES = "/conversations/{conversation_id}/messages"
_MESSAGE = _MESSAGES + "/{message_id}"

Parts = tuple[Annotated[UserPart, Field(discriminator="type")], ...]


class AnswerEvent(RootModel[Annotated[LiveEvent, Field(discriminator="type")]]):
    """The data of one server-sent event."""


class NewMessage(StrictBody):
    parent_id: MessageId | None
    parts: Parts


class Decision(StrictBody):
    tool_call_id: str
    allow: bool


class DraftRequest(StrictBody):
    conversation_id: str | None = None
    parent_id: MessageId | None = None
    settings: ConversationSettings | None = None
    parts: Parts = ()


@router.post(_MESSAGES, status_code=201)
async def send_message(
    app: CurrentApp, profile: Profile, conversation_id: str, body: NewMessage, caller: CurrentCaller
) -> Exchange:
    return await app.live.send(profile, conversation_id, body.parent_id, body.parts, caller)


@router.post(_MESSAGE + "/regenerate", status_code=201)
async def regenerate(
    app: CurrentApp,
    profile: Profile,
    conversation_id: str,
    message_id: MessageId,
    caller: CurrentCaller,
    body: Retry | None = None,
) -> Exchange:
    return await app.live.regenerate(profile, conversation_id, message_id, caller, body or Retry())


@router.get(_MESSAGE + "/events", response_class=EventStream, responses={200: {"model": AnswerEvent}})
async def follow_answer(
    app: CurrentApp, profile: Profile, conversation_id: str, message_id: MessageId
) -> Response:
    return EventStream(frame(event) async for event in app.live.follow(profile, conversation_id, message_id))


@router.post(_MESSAGE + "/stop")
async def stop_answer(
    app: CurrentApp, profile: Profile, conversation_id: str, message_id: MessageId
) -> SavedMessage:
    return await app.live.stop(profile, conversation_id, message_id)


@router.post(_MESSAGE + "/approval", status_code=204)
async def decide_tool_call(
    app: CurrentApp,
    profile: Profile,
    conversation_id: str,
    message_id: MessageId,
    body: Decision,
    caller: CurrentCaller,
) -> None:
    await app.live.decide(profile, conversation_id, message_id, body.tool_call_id, body.allow, caller)


@router.get(_MESSAGE + "/receipt")
def read_receipt(app: CurrentApp, profile: Profile, conversation_id: str, message_id: MessageId) -> Receipt:
    return app.conversations.receipt(profile, conversation_id, message_id)


@router.post("/prepare", status_code=204)
async def read_ahead(app: CurrentApp, profile: Profile, body: DraftRequest, caller: CurrentCaller) -> None:
    await app.live.prepare(profile, body.conversation_id, body.parent_id, body.parts, body.settings, caller)

"""The page's list of conversations, and each one's tree and settings."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from agent_smith.conversations.records import (
    Conversation,
    ConversationHit,
    ConversationPage,
    ConversationSettings,
    ConversationSummary,
)
from agent_smith.server.context import CurrentApp, Profile
from agent_smith.store.tables.conversations import MAX_MESSAGES

router = APIRouter(prefix="/api/conversations")

MessageId = Annotated[int, Field(ge=1, le=MAX_MESSAGES)]
Limit = Annotated[int, Query(ge=1, le=500)]
Offset = Annotated[int, Query(ge=0, lt=2**31)]


class StrictBody(BaseModel):
    """A misspelt key is refused: ignoring `temporary` or `web_search` would give away what was private."""

    model_config = ConfigDict(extra="forbid")


class NewConversation(StrictBody):
    settings: ConversationSettings | None = None
    temporary: bool = False


class ConversationChange(StrictBody):
    title: str | None = None
    pinned: bool | None = None
    settings: ConversationSettings | None = None
    leaf_id: MessageId | None = None


@dataclass(frozen=True, slots=True)
class ConversationHits:
    hits: list[ConversationHit]
    next_offset: int | None


@router.get("")
def list_conversations(
    app: CurrentApp, profile: Profile, cursor: str | None = None, limit: Limit = 50
) -> ConversationPage:
    return app.conversations.page(profile, cursor, limit)


@router.get("/search")
def search_conversations(
    app: CurrentApp, profile: Profile, q: str, limit: Limit = 100, offset: Offset = 0
) -> ConversationHits:
    hits = app.conversations.search(profile, q, limit + 1, offset)
    return ConversationHits(hits[:limit], offset + limit if len(hits) > limit else None)


@router.post("", status_code=201)
def create_conversation(app: CurrentApp, profile: Profile, body: NewConversation) -> Conversation:
    return app.conversations.create(profile, body.settings, temporary=body.temporary)


@router.get("/{conversation_id}")
async def open_conversation(app: CurrentApp, profile: Profile, conversation_id: str) -> Conversation:
    return await app.live.open(profile, conversation_id)


@router.patch("/{conversation_id}")
def change_conversation(
    app: CurrentApp, profile: Profile, conversation_id: str, body: ConversationChange
) -> ConversationSummary:
    return app.conversations.update(profile, conversation_id, **dict(body))


@router.delete("/{conversation_id}", status_code=204)
async def delete_conversation(app: CurrentApp, profile: Profile, conversation_id: str) -> None:
    await app.live.delete(profile, conversation_id)


@router.post("/{conversation_id}/restore")
def restore_conversation(app: CurrentApp, profile: Profile, conversation_id: str) -> ConversationSummary:
    return app.conversations.restore(profile, conversation_id)

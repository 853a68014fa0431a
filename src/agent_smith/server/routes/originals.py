"""Pictures of the real pages of PDFs, in collections and attached to messages."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, UploadFile
from pydantic import BaseModel, Field

from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.messages import Attachment
from agent_smith.readers.document import PagePicture
from agent_smith.server.context import CurrentApp, Profile
from agent_smith.server.routes.conversations import MessageId

router = APIRouter(tags=["knowledge"])

_PART = "/api/conversations/{conversation_id}/messages/{message_id}/parts/{part}"


class WantedPage(BaseModel):
    page: int = Field(ge=1, le=1_000_000)
    passage: str = Field("", max_length=20_000, description="The text to highlight.")


def _attachment(
    app: CurrentApp, profile: Profile, conversation_id: str, message_id: MessageId, part: int
) -> Attachment:
    found = dict(enumerate(app.conversations.message(profile, conversation_id, message_id).parts)).get(part)
    if not isinstance(found, Attachment):
        raise NotFoundError("That part of the message is no attached file.")
    return found


CurrentAttachment = Annotated[Attachment, Depends(_attachment)]


@router.post("/api/collections/{name}/page")
def page_of_document(
    app: CurrentApp, profile: Profile, name: str, source: str, body: WantedPage
) -> PagePicture:
    return app.library.page(name, source, body.page, body.passage, profile)


@router.post(f"{_PART}/upload", status_code=204)
def keep_attached_pdf(
    app: CurrentApp, profile: Profile, conversation_id: str, attachment: CurrentAttachment, file: UploadFile
) -> None:
    """Keeps the PDF that an attachment of a sent message was read from."""
    content = file.file.read()
    if b"%PDF-" not in content[:1024]:
        raise InvalidRequestError("Only a PDF's original is kept.", param="file")
    app.conversations.attached_pdfs.keep(profile, conversation_id, attachment, content)


@router.post(f"{_PART}/page")
def page_of_attachment(
    app: CurrentApp, profile: Profile, conversation_id: str, attachment: CurrentAttachment, body: WantedPage
) -> PagePicture:
    with TemporaryDirectory() as folder:
        path = Path(folder, "original")
        path.write_bytes(app.conversations.attached_pdfs.content(profile, conversation_id, attachment))
        return app.library.reader.draw_page(path, body.page, body.passage)

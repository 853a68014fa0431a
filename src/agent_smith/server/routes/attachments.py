"""The text of a file that the user attaches to a message. Nothing is stored here."""

from dataclasses import dataclass

from fastapi import APIRouter, UploadFile

from agent_smith.readers.attached import read_attached
from agent_smith.server.context import CurrentApp

router = APIRouter(prefix="/api/attachments")


@dataclass(frozen=True, slots=True)
class AttachedText:
    name: str
    text: str
    page_starts: tuple[int, ...]
    warnings: tuple[str, ...]


@router.post("/upload")
def read_attachment(app: CurrentApp, file: UploadFile) -> AttachedText:
    attached, warnings = read_attached(app.library.reader, file.file, file.filename or "")
    return AttachedText(attached.name, attached.text, attached.page_starts, warnings)

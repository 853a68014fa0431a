"""The text of a file that the user attaches to a message. Nothing is stored here."""

import shutil
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import APIRouter, UploadFile

from agent_smith.readers import UnreadableError
from agent_smith.server.context import CurrentApp

router = APIRouter(prefix="/api/attachments")

MAX_ATTACHMENT_CHARACTERS = 8_000_000  # the text comes back in a message, whose body is capped


@dataclass(frozen=True, slots=True)
class AttachedText:
    name: str
    text: str
    page_starts: tuple[int, ...]
    warnings: tuple[str, ...]


@router.post("/upload")
def read_attachment(app: CurrentApp, file: UploadFile) -> AttachedText:
    name = PureWindowsPath(file.filename or "").name or "attachment"  # splits at either kind of slash
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(file.file, copy)
        document = app.library.reader.read(path, name)
    if not document.text.strip():
        raise UnreadableError("The file holds no text.", code="empty")
    if len(document.text) > MAX_ATTACHMENT_CHARACTERS:
        raise UnreadableError(
            f"An attachment holds up to {MAX_ATTACHMENT_CHARACTERS:,} characters. Add it to a collection.",
            code="too_large",
        )
    return AttachedText(name, document.text, document.page_starts, document.warnings)

"""Importing and exporting conversations."""

from datetime import date
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, UploadFile
from fastapi.responses import PlainTextResponse, StreamingResponse

from agent_smith.conversations.transfer import native, transcript
from agent_smith.conversations.transfer.importer import ImportReport
from agent_smith.conversations.transfer.imports import ImportProgress
from agent_smith.server.context import CurrentApp, Profile

router = APIRouter(prefix="/api")


class MarkdownResponse(PlainTextResponse):
    media_type = "text/markdown"


class JsonDownload(StreamingResponse):
    media_type = "application/json"


@router.post("/conversations/import")
def import_export_file(
    app: CurrentApp, profile: Profile, file: UploadFile, import_id: Annotated[str, Query(max_length=64)] = ""
) -> ImportReport:
    return app.imports.run(profile, import_id, file.file)


@router.get("/imports/{import_id}")
def follow_import(app: CurrentApp, profile: Profile, import_id: str) -> ImportProgress | None:
    """Null for an import whose file has not arrived, or that began before the server did."""
    return app.imports.find(profile, import_id)


@router.get("/export", response_class=JsonDownload, status_code=200)
def export_everything(app: CurrentApp, profile: Profile) -> JsonDownload:
    pieces = native.write(app.conversations.every(profile))
    return JsonDownload(pieces, headers=_saved_as(f"agent-smith-{date.today()}.json"))


@router.get("/conversations/{conversation_id}/markdown", response_class=MarkdownResponse)
def export_markdown(app: CurrentApp, profile: Profile, conversation_id: str) -> MarkdownResponse:
    conversation = app.conversations.get(profile, conversation_id)
    return MarkdownResponse(
        transcript.to_markdown(conversation), headers=_saved_as(transcript.file_name(conversation))
    )


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}", "Cache-Control": "no-store"}

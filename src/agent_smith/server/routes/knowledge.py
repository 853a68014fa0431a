"""Documents: the public routes under /v1/rag, and the page's own under /api/collections."""

import asyncio
from collections import Counter
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from agent_smith.errors import ForbiddenError, InvalidRequestError
from agent_smith.knowledge.intake.editor import CollectionEditor
from agent_smith.knowledge.records import (
    Collection,
    ExtractedText,
    FileStatus,
    SkippedFile,
    SkipReason,
    StoredUpload,
)
from agent_smith.knowledge.search.results import Results, merge
from agent_smith.messages import Confidence, Message
from agent_smith.providers.embedders.loader import EmbedderStatus
from agent_smith.server.context import CurrentApp, CurrentCaller, Profile
from agent_smith.tools.download import add_address

router = APIRouter(tags=["knowledge"])


async def _editor(app: CurrentApp, caller: CurrentCaller, profile: Profile) -> CollectionEditor:
    return app.library.editor.acting_for(profile, operator=caller.operator)


CurrentEditor = Annotated[CollectionEditor, Depends(_editor)]


class EarlierMessage(BaseModel):
    role: str
    content: str | list[dict[str, Any]] | None = None

    def message(self) -> Message:
        content = self.content or ""
        text = (
            content if isinstance(content, str) else "\n".join(str(part.get("text", "")) for part in content)
        )
        return Message.of("user" if self.role == "user" else "assistant", text)


class SearchBody(BaseModel):
    query: str = Field(max_length=20_000, pattern=r"\S")
    collection: list[str] | str | None = Field(None, description="By default, every one that is switched on.")
    k: int = Field(10, ge=1, le=1000)
    history: list[EarlierMessage] | None = None
    profile_id: str | None = Field(None, max_length=200)


class NewCollection(BaseModel):
    name: str


class CollectionChanges(BaseModel):
    enabled: bool | None = None
    shared: bool | None = Field(None, description="Whether every profile may read it. For operators only.")


class NewFolder(BaseModel):
    path: str = Field(
        description="A folder or file on the server's machine: an absolute path, or one from ~."
    )


class NewAddress(BaseModel):
    url: str


class SecretChoice(BaseModel):
    source: str = Field(description="A file's label, or the name of a skipped file.")
    folder_id: int | None = Field(None, description="That of the skipped file.")
    included: bool


@dataclass(frozen=True, slots=True)
class Chunk:
    id: str
    source: str
    heading: str
    text: str
    page: int | None


@dataclass(frozen=True, slots=True)
class SearchHit:
    collection: str
    score: float
    chunk: Chunk


@dataclass(frozen=True, slots=True)
class SearchAnswer:
    results: list[SearchHit]
    confidence: Confidence
    relevant: int  # how many of the leading results a chat would show the model


@dataclass(frozen=True, slots=True)
class CollectionSummary:
    name: str
    embedder_id: str
    dim: int
    chunks: int


@dataclass(frozen=True, slots=True)
class CollectionList:
    data: list[CollectionSummary]
    object: Literal["list"] = "list"


@dataclass(frozen=True, slots=True)
class Knowledge:
    collections: list[Collection]
    embedder: EmbedderStatus


@dataclass(frozen=True, slots=True)
class FileList:
    files: list[FileStatus]
    total: int


@dataclass(frozen=True, slots=True)
class SkippedList:
    skipped: list[SkippedFile]
    total: int
    by_reason: dict[SkipReason, int]


@dataclass(frozen=True, slots=True)
class Uploaded(Collection):
    uploads: list[StoredUpload]


@router.get("/v1/rag/collections")
def list_collections(app: CurrentApp, profile: Profile) -> CollectionList:
    """Those that are switched on."""
    found = app.library.collections(profile) if app.config.knowledge.enabled else []
    return CollectionList(
        [CollectionSummary(one.name, one.embedder_id, one.dim, one.chunks) for one in found if one.enabled]
    )


@router.post("/v1/rag/search")
def search(app: CurrentApp, caller: CurrentCaller, profile: Profile, body: SearchBody) -> SearchAnswer:
    profile = caller.profile_for(body.profile_id or profile)
    names = [body.collection] if isinstance(body.collection, str) else body.collection or []
    history = [turn.message() for turn in body.history or () if turn.role in ("user", "assistant")]
    question = app.library.read_question(body.query, history)
    parts: list[Results] = []
    if set(names) != {"memory"}:
        if not app.config.knowledge.enabled:
            raise ForbiddenError("Documents are switched off on this server (--no-rag).", code="rag_disabled")
        chosen = [name for name in names if name != "memory"] or None
        parts.append(app.library.search(question, chosen, body.k, profile=profile))
    if "memory" in names:
        parts.append(app.memories.search(profile, question, body.k))
    found = merge(parts, body.k)
    hits = [
        SearchHit(
            hit.collection or "memory", hit.score, Chunk(hit.id, hit.source, hit.heading, hit.text, hit.page)
        )
        for hit in found.hits
    ]
    return SearchAnswer(hits, found.confidence, found.relevant)


@router.get("/api/collections")
def knowledge(app: CurrentApp, caller: CurrentCaller, profile: Profile) -> Knowledge:
    """Poll it while any `progress` is not null."""
    found = app.library.collections(profile)
    if not caller.operator:  # paths on the server are not theirs to know
        found = [replace(one, folders=(), skipped=0) for one in found]
    return Knowledge(found, app.library.embedder_loader.status)


@router.post("/api/collections", status_code=201)
def create_collection(
    app: CurrentApp, profile: Profile, editor: CurrentEditor, body: NewCollection
) -> Collection:
    editor.create(body.name)
    return app.library.collection(body.name, profile)


@router.patch("/api/collections/{name}")
def change_collection(
    app: CurrentApp, profile: Profile, editor: CurrentEditor, name: str, body: CollectionChanges
) -> Collection:
    if body.shared is not None:
        editor.share(name, shared=body.shared)
    if body.enabled is not None:
        editor.switch(name, enabled=body.enabled)
    return app.library.collection(name, profile)


@router.delete("/api/collections/{name}", status_code=204)
def delete_collection(editor: CurrentEditor, name: str) -> None:
    editor.delete(name)


_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}}


@router.post(
    "/api/collections/{name}/upload",
    status_code=202,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
)
async def upload_files(
    request: Request,
    app: CurrentApp,
    profile: Profile,
    editor: CurrentEditor,
    name: str,
    replace: Annotated[bool, Query(description="Replace the earlier upload of each name.")] = False,
    collection_id: Annotated[str | None, Query(description="Refuse unless it is still this one.")] = None,
) -> Uploaded:
    """Makes the collection if need be. The files are read after this returns."""
    # Noted before the body arrives, so that a collection deleted meanwhile is not made again.
    collection_id = collection_id or await asyncio.to_thread(editor.id_of, name)
    try:
        form = await request.form()
    except (ValueError, LookupError, ClientDisconnect) as error:
        raise InvalidRequestError("The upload is cut off, or is no multipart form. Send it again.") from error
    try:
        parts = form.getlist("files")
        files = [(part.filename or "", part.file) for part in parts if isinstance(part, UploadFile)]
        if not files or len(files) < len(parts):
            raise InvalidRequestError("Send each file in the multipart field `files`.", param="files")
        uploads = await asyncio.to_thread(
            editor.upload, name, files, replace=replace, collection_id=collection_id
        )
    finally:
        await form.close()
    collection = await asyncio.to_thread(app.library.collection, name, profile)
    return Uploaded(
        **{one.name: getattr(collection, one.name) for one in fields(collection)}, uploads=uploads
    )


@router.post("/api/collections/{name}/folders", status_code=202)
def add_folder(
    app: CurrentApp, profile: Profile, editor: CurrentEditor, name: str, body: NewFolder
) -> Collection:
    """Makes the collection if need be. The folder is read after this returns, and then kept in sync."""
    if not (Path(body.path).is_absolute() or body.path.startswith("~")):
        raise InvalidRequestError("Give the folder's full path, such as ~/Documents/notes.", param="path")
    editor.add_path(name, Path(body.path))
    return app.library.collection(name, profile)


@router.post("/api/collections/{name}/addresses", status_code=202)
async def add_web_address(
    app: CurrentApp,
    caller: CurrentCaller,
    profile: Profile,
    editor: CurrentEditor,
    name: str,
    body: NewAddress,
) -> Collection:
    """Fetches a page or a file once, and keeps it like an upload. It is read after this returns."""
    if not (caller.operator or "http" in app.config.tools.for_members):
        raise ForbiddenError(
            "Only an operator's key may add an address, unless tools.for_members has http.",
            code="operator_only",
        )
    await add_address(app.config, editor, name, body.url)
    return await asyncio.to_thread(app.library.collection, name, profile)


@router.post("/api/collections/{name}/secrets", status_code=202)
def include_secret(
    app: CurrentApp, profile: Profile, editor: CurrentEditor, name: str, body: SecretChoice
) -> Collection:
    """Has a file read that was left out as a secret, or has it left out again."""
    editor.include(name, body.source, included=body.included, folder_id=body.folder_id)
    return app.library.collection(name, profile)


@router.delete("/api/collections/{name}/folders/{folder_id}", status_code=204)
def remove_folder(editor: CurrentEditor, name: str, folder_id: int) -> None:
    editor.remove_folder(name, folder_id)


@router.post("/api/collections/{name}/cancel")
def pause_indexing(app: CurrentApp, profile: Profile, editor: CurrentEditor, name: str) -> Collection:
    """Pauses indexing. What was read stays searchable, and the rest waits for `resume`."""
    editor.pause(name)
    return app.library.collection(name, profile)


@router.post("/api/collections/{name}/resume")
def resume_indexing(app: CurrentApp, profile: Profile, editor: CurrentEditor, name: str) -> Collection:
    """Syncs now, and tries the failed files of its folders again."""
    editor.resume(name)
    return app.library.collection(name, profile)


@router.get("/api/collections/{name}/files")
def list_files(
    app: CurrentApp,
    profile: Profile,
    name: str,
    q: str = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
) -> FileList:
    """Those that need attention come first. `q` keeps the files whose path contains it."""
    files = [file for file in app.library.files(name, profile) if q.casefold() in file.source.casefold()]
    files.sort(key=lambda file: file.status == "ready")
    return FileList(files[offset : offset + limit], len(files))


@router.get("/api/collections/{name}/skipped")
def list_skipped(
    app: CurrentApp, profile: Profile, name: str, limit: Annotated[int, Query(ge=1)] = 200
) -> SkippedList:
    """What was left out of its folders, secrets first."""
    skipped = app.library.skipped(name, profile)
    return SkippedList(skipped[:limit], len(skipped), dict(Counter(file.reason for file in skipped)))


@router.delete("/api/collections/{name}/files/{file_id}", status_code=204)
def remove_file(editor: CurrentEditor, name: str, file_id: int) -> None:
    editor.remove_file(name, file_id)


@router.get("/api/collections/{name}/text")
def extracted_text(
    app: CurrentApp, profile: Profile, name: str, source: str, passage: str | None = None
) -> ExtractedText:
    """A file's text as it was indexed. With `passage`, a source's id, also that passage's place in it."""
    return app.library.text(name, source, passage, profile)

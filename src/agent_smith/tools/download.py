"""Fetches a page or a file that the user adds to a collection, by the `http` tool's rules for addresses."""

import asyncio
import mimetypes
import re
from io import BytesIO
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from agent_smith.config import Config
from agent_smith.errors import ForbiddenError, InvalidRequestError
from agent_smith.knowledge.intake.editor import CollectionEditor
from agent_smith.readers.formats import has_extension, is_supported
from agent_smith.readers.limits import MAX_TEXT_BYTES
from agent_smith.tools.base import ToolError
from agent_smith.tools.http import CONVERTED, HttpArguments, fetch

_PATIENCE = 120  # seconds
_VAGUE_TYPES = ("text/plain", "application/octet-stream")


def is_address(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+://", text.strip(), re.IGNORECASE))


async def add_address(config: Config, editor: CollectionEditor, collection: str, url: str) -> None:
    """It is kept like an upload. Adding the address again takes the place of the earlier copy."""
    if config.offline:
        raise ForbiddenError("agent-smith is offline. Save the page, and add the file.", code="offline")
    try:
        request = HttpArguments(url=url)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InvalidRequestError(f"Cannot add the address: {cause}.", param="url") from None
    collection_id = await asyncio.to_thread(editor.id_of, collection)
    try:
        async with asyncio.timeout(_PATIENCE):
            _, reply = await fetch(request, config.tools.http_hosts, MAX_TEXT_BYTES)
    except (ToolError, TimeoutError) as error:
        cause = str(error) or f"It took over {_PATIENCE} seconds."
        raise InvalidRequestError(f"Cannot add {request.url}. {cause}", param="url") from None
    if reply.status >= 300:
        raise InvalidRequestError(f"Cannot add {request.url}: it answers HTTP {reply.status}.", param="url")
    name = await asyncio.to_thread(_name_for, request.url, reply.media_type)
    files = [(name, BytesIO(reply.data))]
    await asyncio.to_thread(editor.upload, collection, files, collection_id=collection_id, url=request.url)


def _name_for(url: str, media_type: str) -> str:
    """The address without its scheme, ending in the suffix of what it served."""
    parts = urlsplit(url)
    name = re.sub(r"[\x00-\x1f]", " ", f"{parts.netloc}/{unquote(parts.path).strip('/') or 'index'}")[:300]
    is_named = has_extension(name) and is_supported(name)
    if media_type in _VAGUE_TYPES:
        return name
    suffix = CONVERTED.get(media_type) or (None if is_named else mimetypes.guess_extension(media_type))
    return name if not suffix or name.lower().endswith(suffix) else name + suffix

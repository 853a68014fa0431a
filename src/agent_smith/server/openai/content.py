"""The messages of either kind of request: their text, images, files and tool calls."""

import asyncio
import binascii
import mimetypes
import re
from collections.abc import Sequence
from io import BytesIO

from pydantic import BaseModel

from agent_smith.errors import InvalidRequestError, TooLargeError
from agent_smith.messages import Attachment, Image, Message, Part, Role, Text, ToolCall, ToolResult
from agent_smith.providers.base import Notice
from agent_smith.readers import Reader, UnreadableError
from agent_smith.readers.attached import read_attached
from agent_smith.server.openai.request import unsupported

_DATA_URL = re.compile(r"data:([\w.+/-]*)(?:;[\w.+=-]+)*?;base64,")
_MAX_FILES, _MAX_FILE_CHARACTERS = 100, 32_000_000  # of one request


class ImageUrl(BaseModel):
    url: str


class SentFile(BaseModel):
    filename: str | None = None
    file_data: str | None = None


class ContentPart(SentFile):
    """A chat request puts a file's fields under `file`, and a Responses request in the part itself."""

    type: str
    text: str | None = None
    refusal: str | None = None
    image_url: ImageUrl | str | None = None
    file: SentFile | None = None


Content = str | list[ContentPart] | None


class SentMessages:
    """Collects a request's messages. Each `param` is where in the request a fault would be."""

    def __init__(self, reader: Reader, notices: list[Notice], earlier: Sequence[Message] = ()) -> None:
        self.messages: list[Message] = []
        self._reader = reader
        self._notices = notices
        self._files = self._file_characters = 0
        self._calls = {p.id: p for message in earlier for p in message.parts if isinstance(p, ToolCall)}

    async def add(self, role: Role, content: Content, param: str, *, last: bool) -> None:
        parts = await self._parts(content, param, files=role == "user")
        if last and role == "user" and all(isinstance(p, Text) and not p.text.strip() for p in parts):
            raise InvalidRequestError(f"`{param}` is empty.", param=param)
        self.messages.append(Message(role, tuple(parts)))

    def add_call(self, call: ToolCall) -> None:
        """It joins what the model said just before, since the calls of one reply belong together."""
        self._calls[call.id] = call
        said = self.messages.pop().parts if self.messages and self.messages[-1].role == "assistant" else ()
        self.messages.append(Message("assistant", (*said, call)))

    async def add_result(self, call_id: str | None, content: Content, param: str) -> None:
        if (call := self._calls.get(call_id or "")) is None:
            raise InvalidRequestError(f"`{param}` answers no earlier tool call.", param=param)
        said = Message("tool", tuple(await self._parts(content, param, files=False)))
        if any(isinstance(part, Image) for part in said.parts):
            self._notices.append(Notice("parameter_ignored", f"The image in `{param}` was left out."))
        self.messages.append(Message("tool", (ToolResult(call.id, call.name, call.arguments, said.text),)))

    async def _parts(self, content: Content, param: str, *, files: bool) -> list[Part]:
        if not isinstance(content, list):
            return [Text(content)] if content else []
        texts, images, attachments = [], [], []
        for part in content:
            if part.type in ("text", "input_text", "output_text", "refusal"):
                texts.append(part.text or part.refusal or "")
            elif part.type in ("image_url", "input_image"):
                images.append(_image(part.image_url, param))
            elif part.type in ("file", "input_file") and files:
                attachments.append(await asyncio.to_thread(self._attachment, part.file or part, param))
            else:
                raise unsupported(
                    param,
                    f"`{param}` has content of type `{part.type}`. Send text, or a user's image or file.",
                )
        return [*attachments, Text("\n".join(texts)), *images]

    def _attachment(self, file: SentFile, param: str) -> Attachment:
        if file.file_data is None:
            raise unsupported(param, f"`{param}`: files are not fetched or looked up. Send `file_data`.")
        url = _DATA_URL.match(file.file_data)
        data = _decoded(file.file_data[url.end() if url else 0 :], param)
        name = file.filename or f"attachment{mimetypes.guess_extension(url[1] if url else '') or ''}"
        try:
            attachment, warnings = read_attached(self._reader, BytesIO(data), name)
        except UnreadableError as error:
            raise InvalidRequestError(
                f"`{param}`: {name} cannot be read. {error}", code=error.code, param=param
            ) from None
        self._files += 1
        self._file_characters += len(attachment.text)
        if self._files > _MAX_FILES or self._file_characters > _MAX_FILE_CHARACTERS:
            raise TooLargeError(
                f"A request holds up to {_MAX_FILES} files, with {_MAX_FILE_CHARACTERS:,} characters in all. "
                "Add them to a collection.",
                param=param,
            )
        self._notices += [Notice("partial_file", f"{attachment.name}: {warning}") for warning in warnings]
        return attachment


def _image(given: ImageUrl | str | None, param: str) -> Image:
    url = given.url if isinstance(given, ImageUrl) else given or ""
    match = _DATA_URL.match(url)
    if match is None or not match[1].startswith("image/"):
        raise unsupported(
            param, f"`{param}`: images are not fetched. Send `image_url` as a base64 data: URL."
        )
    data = "".join(url[match.end() :].split())
    _decoded(data, param)
    return Image(match[1], data)


def _decoded(data: str, param: str) -> bytes:
    try:
        return binascii.a2b_base64("".join(data.split()), strict_mode=True)  # `base64` wraps its lines
    except ValueError:
        raise InvalidRequestError(f"`{param}` holds data that is not valid base64.", param=param) from None

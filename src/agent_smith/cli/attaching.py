"""Files that the terminal attaches to a message."""

import os
import shlex
import sys
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from agent_smith.conversations.transfer.images import MAX_IMAGE_BYTES, image_from_bytes
from agent_smith.errors import InvalidRequestError, TooLargeError
from agent_smith.messages import Attachment, Image
from agent_smith.readers import Reader, UnreadableError
from agent_smith.readers.attached import read_attached

_MAX_PIPE_BYTES = 32 << 20


def typed_path(text: str) -> Path:
    """As it is typed, or as a terminal writes a file that is dropped on it: quoted, or with backslashes."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - pathlib raises for an unknown user
    with suppress(ValueError):
        if not os.path.exists(path):  # noqa: PTH110 - and for a name that is too long
            (word,) = [text.strip('"')] if sys.platform == "win32" else shlex.split(text)
            return Path(os.path.expanduser(word))  # noqa: PTH111
    return path


def read_file(reader: Reader, path: Path) -> tuple[Attachment | Image, list[str]]:
    """The file as a part of a message, and what the user should know of how it was read."""
    name = path.name.encode(errors="replace").decode()
    try:
        if path.is_dir():
            raise UnreadableError("It is a folder. `agent-smith docs add` indexes one.", code="is_folder")
        with path.open("rb") as file:
            if image_from_bytes(file.peek(16)[:16]):
                if image := image_from_bytes(file.read(MAX_IMAGE_BYTES + 1)):
                    return image, []
                raise TooLargeError(
                    f"Cannot attach {path}. An image is limited to {MAX_IMAGE_BYTES >> 20} MB."
                )
            attachment, warnings = read_attached(reader, path if path.is_file() else _drained(file), name)
    except OSError as error:
        raise InvalidRequestError(f"Cannot attach {path}: {error.strerror}.") from None
    except UnreadableError as error:
        raise InvalidRequestError(f"Cannot attach {path}. {error}", code=error.code) from None
    return attachment, [f"{name}: {warning}" for warning in warnings]


def _drained(pipe: BinaryIO) -> BytesIO:
    """What `<(command)` gives can be read only once, and may have no end."""
    if len(data := pipe.read(_MAX_PIPE_BYTES + 1)) > _MAX_PIPE_BYTES:
        raise UnreadableError(f"A pipe is read up to {_MAX_PIPE_BYTES >> 20} MB.", code="too_large")
    return BytesIO(data)

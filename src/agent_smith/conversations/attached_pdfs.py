"""The originals of attached PDFs. They lie with their conversation, and are erased with it."""

from collections.abc import Callable
from hashlib import sha256

from sqlalchemy import delete, insert, select

from agent_smith.conversations import rows
from agent_smith.conversations.scratch import Scratch
from agent_smith.errors import NotFoundError
from agent_smith.messages import Attachment
from agent_smith.store.database import PROFILES, Database
from agent_smith.store.tables.conversations import attached_pdfs


class AttachedPdfs:
    """Keyed by the attachment's text, so that an edited question keeps its files' pages."""

    def __init__(self, home: Callable[[str], Database | Scratch]) -> None:
        self._home = home

    def keep(self, profile: str, conversation_id: str, attachment: Attachment, content: bytes) -> None:
        with self._home(conversation_id).write(PROFILES, profile, conversation_id) as connection:
            key = _key(rows.find(connection, profile, conversation_id).number, attachment)
            connection.execute(delete(attached_pdfs).filter_by(**key))
            connection.execute(insert(attached_pdfs).values(content=content, **key))

    def content(self, profile: str, conversation_id: str, attachment: Attachment) -> bytes:
        with self._home(conversation_id).read() as connection:
            key = _key(rows.find(connection, profile, conversation_id).number, attachment)
            content: bytes | None = connection.scalar(select(attached_pdfs.c.content).filter_by(**key))
        if content is None:
            raise NotFoundError("The original was not kept.", code="original_not_found")
        return content


def _key(conversation: int, attachment: Attachment) -> dict[str, object]:
    digest = sha256(attachment.text.encode(errors="replace")).hexdigest()
    return {"conversation": conversation, "digest": digest}

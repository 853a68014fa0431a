"""From what a reader gave to what is stored: secrets are left out, and the text is cut into passages."""

from dataclasses import replace

from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.documents import HOLDS_SECRETS, PASSWORDS_BLANKED, NewDocument
from agent_smith.knowledge.intake.versions import current_version
from agent_smith.knowledge.records import SkipReason
from agent_smith.readers.formats import has_extension, is_picture
from agent_smith.readers.members import Part
from agent_smith.text.secrets import (
    is_list_of_secrets,
    is_secret_name,
    without_password_columns,
    without_private_keys,
)


def screened(new: NewDocument, part: Part, *, included: bool) -> NewDocument:
    """`included` is the user's word that it is to be read as it is."""
    name, document = new.name.rpartition("/")[2], part.document
    new = replace(new, reader_version=current_version(name))
    if part.error:
        return replace(new, error=str(part.error))
    if not included:
        if any(map(is_secret_name, [name, *part.name.split("/")])) or is_list_of_secrets(name, document.text):
            return replace(new, error=HOLDS_SECRETS)
        if (text := without_password_columns(document.text)) != document.text:
            document = replace(document, warnings=(*document.warnings, PASSWORDS_BLANKED))
        document = replace(document, text=without_private_keys(text))
    # A reply is cut once it is known what it quotes.
    passages = () if document.replies_to else split(document.text, document.page_starts)
    return replace(new, document=document, passages=passages)


def reason_to_skip(new: NewDocument, part: Part) -> SkipReason | None:
    """For a folder's file. A photo or a program is no document, so it has not failed."""
    code = part.error.code if part.error else None
    if code == "no_text_layer" and is_picture(new.name):
        return "picture"
    if code == "unsupported_format" and not has_extension(new.name):
        return "unsupported"
    return "secret" if new.error == HOLDS_SECRETS else None

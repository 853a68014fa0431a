"""One mail in the internet's format, and a web page saved in that format (MHTML)."""

import mimetypes
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from email import message_from_bytes
from email.message import Message
from email.policy import default
from email.utils import collapse_rfc2231_value, parsedate_to_datetime

from agent_smith.readers import blocks, webpage
from agent_smith.readers.document import Document, File, Member, UnreadableError
from agent_smith.readers.text import decode
from agent_smith.text.writing import one_line

_ID = re.compile(r"<[^<>\s]+>")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_SIGNATURES = ("application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(file: File) -> Document:
    data = file.path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    message = message_from_bytes(_ESCAPED_FROM.sub(rb"\1", data) if data.startswith(b"From ") else data)
    if not message.keys():
        raise ValueError("it has no headers")
    if file.suffix in (".mhtml", ".mht"):
        page = next(part for part in message.walk() if part.get_content_maintype() == "text")
        return Document(webpage.to_markdown(_text(page)))
    if message.get_content_type() in _ENCRYPTED and message.get_param("smime-type") != "signed-data":
        raise UnreadableError("The mail is encrypted. Save a decrypted copy.", code="password_protected")
    attached: list[Member] = []
    body = blocks.join(_content(file, message, attached))
    fields = {name: header(message, name) for name in ("Subject", "From", "To", "Cc", "Message-ID")}
    fields["In-Reply-To"] = f"{message.get('References', '')} {message.get('In-Reply-To', '')}"
    return as_document(fields, sent_at(message), body, attached)


def as_document(
    fields: Mapping[str, str], sent: datetime | None, body: str, attached: Sequence[Member]
) -> Document:
    """The heading names the sender and the day, so that every passage has them."""
    sender = fields["From"].partition("<")[0].strip('" ') or fields["From"]
    origin = ", ".join(filter(None, [sender, f"{sent:%Y-%m-%d}" if sent else ""]))
    title = (fields["Subject"] or "No subject") + (f" ({origin})" if origin else "")
    shown = {name: fields[name] for name in ("From", "To", "Cc")}
    shown["Date"] = f"{sent:%A %d %B %Y, %H:%M %z}" if sent else ""
    shown["Attached"] = ", ".join(member.name for member in attached)
    # In angle brackets, an address would be taken for a tag.
    lines = [f"{name}: {one_line(value)}" for name, value in shown.items() if value]
    head = "\n".join(lines).replace("<", "(").replace(">", ")")
    own, parent = (["", *_ID.findall(fields[name])][-1] for name in ("Message-ID", "In-Reply-To"))
    return Document(
        blocks.join([blocks.heading(1, title), head, body]),
        members=tuple(attached),
        message_id=own,
        replies_to=parent if parent != own else "",
    )


def body_from_html(html: str) -> str:
    return blocks.demoted(webpage.to_markdown(html, titled=False))


def header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return header_text(raw)


def header_text(raw: str) -> str:
    """Read as free text, since a malformed address is still worth showing."""
    if re.search("[\udc80-\udcff]", raw):  # bytes that were sent as they are
        raw = decode(raw.encode(errors="surrogateescape"))
    return one_line(default.header_fetch_parse("Subject", raw) if "=?" in raw else raw)


def sent_at(message: Message) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(header(message, "Date"))
    return None


def _content(file: File, part: Message, attached: list[Member]) -> Iterator[str]:
    """Yields the body's text, and adds what is attached to the list."""
    kind = part.get_content_type()
    name = header_text(collapse_rfc2231_value(part.get_filename("")))
    inner = [one for one in part.get_payload() if isinstance(one, Message)] if part.is_multipart() else []
    is_inline = part.get_content_disposition() != "attachment"
    if kind == "message/rfc822" and inner:
        subject = header(inner[0], "Subject").replace("/", " ")[:80] or "No subject"
        content = inner[0].as_bytes(policy=inner[0].policy.clone(max_line_length=0))
        attached.append(file.member(f"{subject}.eml", content))
    elif kind == "multipart/alternative":  # the last is the richest
        texts = [blocks.join(_content(file, one, attached)) for one in inner]
        yield next(filter(None, reversed(texts)), "")
    elif inner:
        for one in inner:
            yield from _content(file, one, attached)
    elif kind == "text/html" and is_inline and not name:
        yield body_from_html(_text(part))
    elif (kind == "text/plain" or kind.startswith("multipart/")) and is_inline and not name:
        yield blocks.paragraph(_unwrapped(part))
    elif kind not in _SIGNATURES and not (is_inline and kind.startswith("image/") and part["Content-ID"]):
        name = name or f"attachment{mimetypes.guess_extension(kind) or '.bin'}"
        attached.append(file.member(name.replace("/", " "), _bytes(part)))


def _bytes(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _text(part: Message) -> str:
    """Mail programs say Latin-1 for Windows' superset of it, and some name no encoding or a wrong one."""
    charset = part.get_content_charset("")
    with suppress(LookupError, ValueError):
        return _bytes(part).decode("cp1252" if charset == "iso-8859-1" else charset).replace("\r\n", "\n")
    return decode(_bytes(part))


def _unwrapped(part: Message) -> str:
    """In flowed text, a line that ends in a space goes on in the next."""
    if str(part.get_param("format")).lower() != "flowed":
        return _text(part)
    space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
    return re.sub(r"(?<!^--) \n(?:>+ ?)?(?=[^\s>])", space, _text(part), flags=re.MULTILINE)

"""One mail as Outlook saves it (.msg)."""

from dataclasses import replace

from oxmsg import Message

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File, name_some
from agent_smith.readers.mail import as_document, body_from_html, header_text

# Property ids, from [MS-OXPROPS].
_RECIPIENT_TYPE, _MESSAGE_ID, _IN_REPLY_TO, _RTF_BODY = 0x0C15, 0x1035, 0x1042, 0x1009
_DISPLAY_NAME, _SHORT_NAME, _CONTENT_ID = 0x3001, 0x3704, 0x3712
_TO, _CC = 1, 2


def read(file: File) -> Document:
    message = Message.load(str(file.path))
    fields = {
        "Subject": message.subject,
        "From": header_text(message.sender or ""),
        "To": _recipients(message, _TO),
        "Cc": _recipients(message, _CC),
        "Message-ID": message.properties.str_prop_value(_MESSAGE_ID) or "",
        "In-Reply-To": message.properties.str_prop_value(_IN_REPLY_TO) or "",
    }
    html = _html(message)
    plain = (message.body or "").replace("\r\n", "\n").strip("\0")
    body = body_from_html(html) or blocks.paragraph(plain)
    attached, unread = [], []
    for attachment in message.attachments:
        text_of = attachment.properties.str_prop_value
        name = attachment.file_name or text_of(_SHORT_NAME) or text_of(_DISPLAY_NAME) or "unnamed"
        name = name.strip("\0")
        if attachment.file_bytes is None:
            unread.append(name)
        elif f"cid:{text_of(_CONTENT_ID)}" not in html:
            attached.append(file.member(name, attachment.file_bytes))
    fields = {name: value.replace("\0", "") for name, value in fields.items()}
    warnings = [f"Not read: {name_some(unread)}. Save each from Outlook, and add it."] if unread else []
    if not body and message.properties.binary_prop_value(_RTF_BODY):
        warnings.append("Not read: the text, which is saved only as RTF. Save the mail as .eml or PDF.")
    return replace(as_document(fields, message.sent_date, body, attached), warnings=tuple(warnings))


def _html(message: Message) -> str:
    try:
        return message.html_body or ""
    except (UnicodeError, LookupError):  # not in the encoding that it names; the plain text will do
        return ""


def _recipients(message: Message, kind: int) -> str:
    return ", ".join(
        f"{one.name} <{one.email_address}>" if one.name not in ("", one.email_address) else one.email_address
        for one in message.recipients
        if (one.properties.int_prop_value(_RECIPIENT_TYPE) or _TO) == kind
    )

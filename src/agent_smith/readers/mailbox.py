"""A mailbox (mbox): each mail is a member. Only where each lies is kept, so the file may be of any size."""

import re
from collections.abc import Iterator
from email.parser import BytesHeaderParser
from functools import partial

from agent_smith.readers.document import Document, File, Member
from agent_smith.readers.mail import header, sent_at

_SEPARATOR = re.compile(rb"From (?:\S+ +\w{3},? [\w ]+\d:\d\d.*|-? *)\r?\n")
_MAX_LINE = 65_536
_MAX_HEADER_LINES = 2000
_DELETED = re.compile(r"[0-9a-f]{3}[89a-f]", re.IGNORECASE)  # Thunderbird keeps these until it compacts


def read(file: File) -> Document:
    members = []
    for start, end, head in _mails(file):
        message = BytesHeaderParser().parsebytes(head)
        if not _DELETED.fullmatch(header(message, "X-Mozilla-Status")):
            sent = sent_at(message)
            subject = re.sub(r"[/\\]", " ", header(message, "Subject"))[:80].strip(" .") or "No subject"
            name = f"{sent:%Y-%m-%d} {subject}.eml" if sent else f"{subject}.eml"
            members.append(Member(name, end - start, start=start))
        file.made_progress()
    return Document("", members=tuple(members))


def _mails(file: File) -> Iterator[tuple[int, int, bytes]]:
    """Where each starts and ends, with its headers."""
    start, head, in_head = -1, list[bytes](), False
    with file.path.open("rb") as stream:
        for line in iter(partial(stream.readline, _MAX_LINE), b""):
            if line[:5] == b"From " and _SEPARATOR.fullmatch(line):
                here = stream.tell() - len(line)
                if start >= 0:
                    yield start, here, b"".join(head)
                start, head, in_head = here, [], True
            elif in_head:
                head.append(line)
                in_head = not line.isspace() and len(head) < _MAX_HEADER_LINES
            elif start < 0 and line.strip(b"\xef\xbb\xbf \r\n"):  # the first separator is damaged
                start, in_head = stream.tell(), True
        if start >= 0:
            yield start, stream.tell(), b"".join(head)

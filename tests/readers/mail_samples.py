"""Mail as its programs save it."""

import struct
from email.message import EmailMessage


def mail(subject, body, *, key="a", answers=None, html=None, files=(), sender="Ann Lee <ann@oak.test>"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "bob@elm.test", subject
    message["Date"], message["Message-ID"] = "Fri, 15 Mar 2024 09:41:00 +0100", f"<{key}@oak.test>"
    if answers:
        message["In-Reply-To"] = f"<{answers}@oak.test>"
    message.set_content(body, cte="base64")
    if html:
        message.add_alternative(html, subtype="html")
    for name, content in dict(files).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def mailbox(*mails):
    return b"".join(b"From ann@oak.test Fri Mar 15 09:41:00 2024\n" + one + b"\n" for one in mails)


_END, _FREE = 0xFFFFFFFE, 0xFFFFFFFF


def compound_file(tree):
    """[MS-CFB], for up to 8 KB of streams of under 4 KB each. A dictionary is a storage."""
    entries, small, small_chain = [], bytearray(), []

    def add(name, content):
        entry = {"name": name, "kind": 1, "right": _FREE, "child": _FREE, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, dict):
            for inner in reversed(content):
                number = len(entries)
                add(inner, content[inner])["right"], entry["child"] = entry["child"], number
        else:
            count = -(-len(content) // 64)
            entry |= {"kind": 2, "start": len(small_chain) if count else _END, "size": len(content)}
            small_chain.extend(chain(len(small_chain), count))
            small.extend(content.ljust(64 * count, b"\0"))
        return entry

    def chain(first, count):
        return [*range(first + 1, first + count), _END][:count]

    def record(name, kind, right, child, start, size):
        spelt = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3I36xIQ", spelt, len(spelt), kind, 1, _FREE, right, child, start, size)

    def numbers(values, count):
        return struct.pack(f"<{count}I", *values, *[_FREE] * (count - len(values)))

    add("Root Entry", tree).update(kind=5, start=2, size=len(small))
    parts = [numbers(small_chain, 128), bytes(small), b"".join(record(**entry) for entry in entries)]
    parts = [part.ljust(-(-len(part) // 512) * 512, b"\0") for part in parts]
    table = [0xFFFFFFFD]
    for part in parts:
        directory = len(table)
        table += chain(len(table), len(part) // 512)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x9I", 62, 3, 0xFFFE, 9, 6, 0, 1, directory, 0, 4096, 1, 1, _END, 0
    )
    return header + numbers([0], 109) + numbers(table, 128) + b"".join(parts)


def outlook_mail(subject, body, files):
    """[MS-OXMSG]: text and bytes are streams named by property, and a table lists all properties."""

    def storage(header_size, properties):
        table, streams = bytes(header_size), {}
        for key, value in properties.items():
            kind = {int: 0x0003, str: 0x001F, bytes: 0x0102}[type(value)]
            content = value.encode("utf-16-le") if isinstance(value, str) else value
            if not isinstance(value, int):
                streams[f"__substg1.0_{key:04X}{kind:04X}"] = content
            table += struct.pack("<HHIQ", kind, key, 6, value if isinstance(value, int) else len(content))
        return {"__properties_version1.0": table, **streams}

    tree = storage(32, {0x0037: subject, 0x1000: body, 0x0C1A: "Ann Lee", 0x0C1F: "ann@oak.test"})
    tree["__recip_version1.0_#00000000"] = storage(8, {0x3001: "Bob", 0x3003: "bob@elm.test", 0x0C15: 1})
    for number, (name, content) in enumerate(files.items()):
        tree[f"__attach_version1.0_#{number:08X}"] = storage(8, {0x3705: 1, 0x3707: name, 0x3701: content})
    return compound_file(tree)

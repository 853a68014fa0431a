"""EPUB: the chapters in reading order."""

import re

from agent_smith.readers import blocks, webpage
from agent_smith.readers.document import Document, File, UnreadableError, only_pictures
from agent_smith.readers.package import Package, open_package, resolve
from agent_smith.readers.text import decode

_ENCRYPTION = "META-INF/encryption.xml"


def read(file: File) -> Document:
    with open_package(file) as package:
        chapters = _chapters(package)
        if _encrypted_parts(package) & set(chapters):  # many books encrypt only their fonts
            raise UnreadableError(
                "The book is copy-protected (DRM). Add a copy without the protection.",
                code="password_protected",
            )
        text = blocks.join(
            webpage.to_markdown(decode(package.archive.read(part)), titled=False)
            for part in chapters
            if part in package.parts
        )
        missing = [part for part in chapters if part not in package.parts]
    if not text and not missing:
        raise only_pictures()
    return Document(text, warnings=tuple(f"Not read: the chapter {part} is missing." for part in missing))


def _chapters(package: Package) -> list[str]:
    index = package.xml("META-INF/container.xml").findall(".//rootfile")[0].attrib["full-path"]
    book = package.xml(index)
    pages = {
        item.get("id"): resolve(index, item.attrib["href"])
        for item in book.iter("item")
        if re.search("html|xml", item.get("media-type", "html"))
    }
    order = dict.fromkeys(entry.get("idref") for entry in book.iter("itemref"))
    return [pages[key] for key in order if key in pages]


def _encrypted_parts(package: Package) -> set[str]:
    if _ENCRYPTION not in package.parts:
        return set()
    return {resolve("", part.get("URI", "")) for part in package.xml(_ENCRYPTION).iter("CipherReference")}

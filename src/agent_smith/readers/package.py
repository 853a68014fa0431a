"""The zip archive of XML parts inside DOCX, PPTX, XLSX and EPUB. Nothing is extracted to disk."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from agent_smith.readers import limits
from agent_smith.readers.document import File, UnreadableError, password_protected

_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")  # holds Office 97-2003 files, and encrypted new ones
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


class Link(NamedTuple):
    kind: str
    target: str


def resolve(part: str, reference: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(reference))).lstrip("/")


def is_old_office(file: File) -> bool:
    """Raises for an encrypted file, which has the same container."""
    with file.path.open("rb") as stream:
        if stream.read(len(_COMPOUND_FILE)) != _COMPOUND_FILE:
            return False
        if _ENCRYPTED_STREAM in stream.read():
            raise password_protected()
    return True


def check_expansion(archive: ZipFile) -> None:
    """zipfile never yields more than a member's declared size, so the sum bounds the work."""
    members = archive.infolist()
    if len(members) > limits.MAX_ARCHIVE_MEMBERS:
        raise UnreadableError(
            f"The archive has over {limits.MAX_ARCHIVE_MEMBERS:,} parts. Split the file.", code="too_large"
        )
    unpacked = sum(member.file_size for member in members)
    limits.check_size(unpacked, limits.MAX_UNPACKED_BYTES, "The unpacked content")


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.parts = set(archive.namelist())

    def xml(self, part: str) -> Element:
        """The part's tree without namespaces, which differ between strict and transitional Office XML."""
        depth = 0
        element: Element
        with self.archive.open(part) as stream:
            for event, element in iterparse(stream, ("start", "end")):
                if event == "end":
                    depth -= 1
                    continue
                depth += 1
                if depth > limits.MAX_DEPTH:
                    raise limits.too_deep()
                element.tag = element.tag.rpartition("}")[2]
                element.attrib = {_attribute_name(key): value for key, value in element.items()}
        return element

    def links(self, part: str) -> dict[str, Link]:
        """The parts that `part` refers to, by relationship id; "" is the package itself."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self.parts:
            return {}
        return {
            item.attrib["Id"]: Link(item.attrib["Type"].rpartition("/")[2], target)
            for item in self.xml(listing)
            if (target := resolve(part, item.attrib["Target"])) in self.parts
        }

    def linked(self, part: str, kind: str) -> list[str]:
        return [link.target for link in self.links(part).values() if link.kind == kind]

    def main_part(self) -> str:
        for part in self.linked("", "officeDocument"):
            return part
        raise ValueError("the archive holds no document")


def _attribute_name(key: str) -> str:
    namespace, _, name = key.rpartition("}")
    return f"r:{name}" if namespace.endswith("relationships") else name


@contextmanager
def open_package(file: File) -> Iterator[Package]:
    if is_old_office(file):
        raise UnreadableError(
            f"This is a renamed Office 97-2003 file. Open it, save it as {file.suffix}, and add that.",
            code="unsupported_format",
        )
    with ZipFile(file.path) as archive:
        check_expansion(archive)
        yield Package(archive)

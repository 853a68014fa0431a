"""Gives a passage what it depends on: the words that introduce it or follow from it, and its footnotes."""

import re

from agent_smith.knowledge.index.names import is_front_matter
from agent_smith.knowledge.search.passages import Passages
from agent_smith.messages import Source

_REACH = 24  # passages
_INTRODUCTION = 300  # characters
_NOT_PROSE = re.compile(r"\s*(?:\||```|~~~|[-+*•] |\d+[.)] )")
_CODE = re.compile(r"(```|~~~).*?\1|`[^`\n]+`", re.DOTALL)
_NOTE_MARK = re.compile(r"\[\^([\w-]+)\](?!:)|(?<=\S)\^\(?(\d{1,2}|[a-z*†‡])\b|(?<=[a-z] )\((\d)\)(?= \|)")


def complete(key: int, source: Source, document: range, passages: Passages) -> str:
    """`document` has the ids of its file's passages."""

    def read(ids: range) -> list[Source]:
        hits = passages.fetch(at for at in ids if at in document)
        return [hits[at].source for at in ids if at in hits]

    parts = [source.text]
    if _NOT_PROSE.match(source.text):
        parts.insert(0, _introduction(source, read(range(key - 1, key - _REACH, -1))))
    if source.text.endswith(":") or (key == document[0] and is_front_matter(source.text)):
        parts += [following.text for following in read(range(key + 1, key + 2))]
    if labels := dict.fromkeys(map("".join, _NOTE_MARK.findall(_CODE.sub("", source.text)))):
        later = read(range(key + 1, key + _REACH)) + read(document[-_REACH:])
        text = "\n\n".join(one.text for one in [source, *later] if one.page == source.page)
        for label in map(re.escape, labels):
            start = rf"(?:\[\^{label}\]:|\^\(?{label}\)?|\({label}\)|{label}(?= [A-Z]))"
            note = re.search(rf"^{start} ?\S.*(?:\n(?![\[^(\d]).+)*", text, re.MULTILINE)
            parts += [note[0]] if note and note[0] not in source.text else []
    return "\n\n".join(filter(None, parts))


def _introduction(source: Source, earlier: list[Source]) -> str:
    """The last prose before a table, list or code, such as a caption and its units. Nearest come first."""
    for passage in earlier:
        if passage.heading != source.heading:
            break
        kept: list[str] = []
        for paragraph in reversed(_CODE.sub(_without_blocks, passage.text).split("\n\n")):
            if not _NOT_PROSE.match(paragraph):
                kept.insert(0, paragraph)
            elif kept:
                break
        while len(kept) > 1 and sum(map(len, kept)) > _INTRODUCTION:
            del kept[0]
        if kept and len(kept[0]) > _INTRODUCTION:
            return re.split(r"(?<=[.!?。])\s+", kept[0])[-1]
        if kept:
            return "\n\n".join(kept)
    return ""


def _without_blocks(code: re.Match[str]) -> str:
    return "```" if code[1] else code[0]

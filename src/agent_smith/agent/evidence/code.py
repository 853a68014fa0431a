"""Evidence from source code. A name's place, definition and uses are looked up, and need no model."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Stage, Step
from agent_smith.agent.evidence.code_replies import CodeFile, definitions_reply, use_source, uses_reply
from agent_smith.knowledge.code.definitions import Definition, definitions
from agent_smith.knowledge.code.uses import uses
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.providers.base import Notice
from agent_smith.question.about_code import CodeQuestion, about_code
from agent_smith.readers.formats import has_known_suffix
from agent_smith.text.terms import terms
from agent_smith.text.tokens import head, tokens_in

_FILES_TO_EXPLAIN = 12
_USES_TO_EXPLAIN = 20
_LONG = 1000  # tokens


class CodeEvidence(EvidenceSource):
    name = "code"
    doing = "Searching the code"
    stage = Stage.EXACT

    def __init__(self, library: Library) -> None:
        self._library = library

    def applies(self, inquiry: Inquiry) -> bool:
        asked = None if inquiry.question.cited else about_code(inquiry.question, has_known_suffix)
        return asked is not None and (asked.wish == "explain" or not inquiry.draft)

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        asked = about_code(inquiry.question, has_known_suffix)
        assert asked
        if asked.wish in ("calls", "uses"):
            step.lift_deadline()  # every file must be read
        evidence = await asyncio.to_thread(self._look_up, asked, inquiry)
        if evidence.needed:
            evidence.confidence, evidence.own_material = "high" if evidence.reply else "medium", True
        return evidence

    def _look_up(self, asked: CodeQuestion, inquiry: Inquiry) -> Evidence:
        if asked.wish == "explain":
            return self._to_explain(asked, inquiry)
        (path,) = asked.names
        files = list(self._files(path[-1], asked, inquiry))
        defined = _defined(files, path)
        if not asked.shaped:
            defined = [(code, one) for code, one in defined if one.kind != "value" or path[-1].isupper()]
        if asked.wish in ("calls", "uses") and (defined or asked.shaped):
            return uses_reply(files, defined, path, only_calls=asked.wish == "calls")
        return definitions_reply(defined, path, whole=asked.wish == "show") if defined else Evidence()

    def _to_explain(self, asked: CodeQuestion, inquiry: Inquiry) -> Evidence:
        evidence, room = Evidence(), inquiry.room // 2 // len(asked.names)
        for path in asked.names:
            found = self._files(path[-1], asked, inquiry, defining=not asked.wants_uses)
            files = list(found if asked.wants_uses else islice(found, _FILES_TO_EXPLAIN))
            defined = _defined(files, path)[:2]
            # For one thing that a long class does, the search finds the right part of it.
            narrow = len(inquiry.question.words.keys() - set(terms(" ".join(path)))) > 1
            for code, one in defined:
                too_long = narrow and tokens_in(code.listing.text(one.lines)) > _LONG
                if not (too_long or any(code.file.text == file.text for file in inquiry.in_view)):
                    _add_definition(evidence, code, one, room // len(defined))
            if not (asked.wants_uses and defined):
                continue
            places = [
                (code, use) for code in files for use in uses(code.listing, path[-1]) if use.kind != "import"
            ]
            evidence.needed += [use_source(*place) for place in places[:_USES_TO_EXPLAIN]]
            if len(places) > _USES_TO_EXPLAIN:
                evidence.guidance.append(
                    f"You see {_USES_TO_EXPLAIN} of the {len(places)} uses of {path[-1]}."
                )
        return evidence

    def _files(
        self, name: str, asked: CodeQuestion, inquiry: Inquiry, *, defining: bool = False
    ) -> Iterator[CodeFile]:
        attached = [WholeFile.attached(file) for file in inquiry.attachments if name in file.text]
        for file in (*attached, *self._library.code_with(name, defining=defining, **inquiry.scope)):
            if asked.files and not any(f"/{one.strip('/')}/" in f"/{file.source}/" for one in asked.files):
                continue
            if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", file.text) and file.listing:
                yield CodeFile(file, file.listing)


def _defined(files: Sequence[CodeFile], path: tuple[str, ...]) -> list[tuple[CodeFile, Definition]]:
    """What stands before the name may be its class, or its module or folder."""
    found = [
        (code, one)
        for code in files
        for one in definitions(code.listing)
        if one.path[-1] == path[-1] and set(path[:-1]) <= {*one.path, *re.split(r"[/.]", code.file.source)}
    ]
    types = {one.path for _, one in found if one.kind == "type"}
    found = [(code, one) for code, one in found if one.path[:-1] not in types]  # its constructors
    order = ("type", "function", "value", "extension")
    return sorted(found, key=lambda pair: (order.index(pair[1].kind), len(pair[1].path)))


def _add_definition(evidence: Evidence, code: CodeFile, one: Definition, room: int) -> None:
    """Whole, or else its start and the first line of each definition inside it."""
    text = code.listing.text(one.lines)
    if tokens_in(text) > room:
        inside = [inner.name_line for inner in definitions(code.listing) if inner.name_line in one.lines]
        start = head(text, room // 2 if inside[1:] else room).rpartition("\n")[0]
        later = [code.listing.lines[line - 1] for line in inside if line > one.lines[0] + start.count("\n")]
        text = head("\n…\n".join([start, *later]), room)
        evidence.notices.append(
            Notice("partial_file", f"{one.name} is too long to send whole. The model saw part of it.")
        )
        evidence.guidance.append(f"You see only part of {one.name}.")
    evidence.needed.append(code.source(" > ".join(one.path), one.lines, text))

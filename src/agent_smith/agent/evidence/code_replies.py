"""Answers about code that are looked up, and so are exact and complete."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from agent_smith.agent.evidence.base import Evidence
from agent_smith.knowledge.code.definitions import Definition
from agent_smith.knowledge.code.listing import Listing, name_lines
from agent_smith.knowledge.code.uses import NameUse, UseKind, uses
from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.messages import Source
from agent_smith.text.writing import code_span, counted

_SHOWN = 5  # definitions of one name whose code is shown
_SHORT = 30  # lines of a definition that is shown though only its place was asked for
_MOST_PLACES = 300
_LONGEST_LINE = 160
_USE_KINDS: dict[UseKind, str] = {"call": "call", "import": "import", "mention": "other use"}


@dataclass(frozen=True, slots=True)
class CodeFile:
    file: WholeFile
    listing: Listing

    def source(self, title: str, lines: range, code: str | None = None) -> Source:
        return self.file.as_source(
            Stretch(title, *self.listing.span(lines)), code and self.listing.fenced(code)
        )

    def line(self, number: int) -> str:
        return self.listing.lines[number - 1].strip()[:_LONGEST_LINE]


def definitions_reply(
    defined: Sequence[tuple[CodeFile, Definition]], path: tuple[str, ...], *, whole: bool
) -> Evidence:
    evidence, paragraphs = Evidence(), []
    if len(defined) > 1:
        paragraphs.append(f"{code_span('.'.join(path))} is defined in {len(defined)} places.")
    for number, (code, one) in enumerate(defined[:_MOST_PLACES], 1):
        source = code.source(" > ".join(one.path), one.lines)
        evidence.needed.append(source)
        place = f"{code_span(code.file.source)}, {name_lines(one.lines[0], one.lines[-1])} [{number}]"
        if number <= _SHOWN and (whole or (len(defined) == 1 and len(one.lines) <= _SHORT)):
            paragraphs.append(f"{code_span(one.name)} is in {place}:\n\n{source.text}")
        elif len(defined) == 1:
            paragraphs.append(
                f"{code_span(one.name)} is in {place}:\n\n{code.listing.fenced(code.line(one.name_line))}"
            )
        else:
            paragraphs.append(f"- {code_span(one.name)} in {place}")
    if len(defined) > _MOST_PLACES:
        paragraphs.append(f"The other {len(defined) - _MOST_PLACES} are left out. Name a class or a folder.")
    evidence.reply = re.sub(r"(?m)^(- .* \[\d+\])\n\n(?=- `)", r"\1\n", "\n\n".join(paragraphs))
    return evidence


def uses_reply(
    files: Sequence[CodeFile],
    defined: Sequence[tuple[CodeFile, Definition]],
    path: tuple[str, ...],
    *,
    only_calls: bool,
) -> Evidence:
    places = [(code, use) for code in files for use in uses(code.listing, path[-1])]
    if only_calls:  # other uses stay, since a function that is passed on is called somewhere too
        places = [(code, use) for code, use in places if use.kind != "import"]
    if len(path) > 1 and not defined:  # a library's, such as os.getenv
        places = [(code, use) for code, use in places if path[-2] in code.listing.lines[use.line - 1]]
    name = code_span(path[-1] if defined else ".".join(path))
    if not places:
        sources = [code.source(" > ".join(one.path), one.lines) for code, one in defined[:1]]
        unused = [
            f"{name} is defined in {code_span(one.source)} [1], and no code here uses it." for one in sources
        ]
        return Evidence(sources, reply="".join(unused))
    counts = Counter(use.kind for _, use in places)
    kinds = " and ".join(counted(counts[kind], noun) for kind, noun in _USE_KINDS.items() if counts[kind])
    paragraphs = [f"{name} has {kinds}, in {counted(len({id(code) for code, _ in places}), 'file')}."]
    if defined and len(path) + len(defined) > 2:
        paragraphs[0] += f" They were found by name, so some may belong to another {name}."
    listed = places[:_MOST_PLACES]
    for code, group in groupby(enumerate(listed, 1), lambda pair: pair[1][0]):
        lines = [
            f"- {_place(use)}: {code_span(code.line(use.line))} [{number}]" for number, (_, use) in group
        ]
        paragraphs.append("\n".join([code_span(code.file.source), "", *lines]))
    if rest := Counter(code.file.source for code, _ in places[_MOST_PLACES:]):
        others = ", ".join(f"{code_span(source)} ({count})" for source, count in rest.items())
        paragraphs.append(f"The other {rest.total():,} are in {others}. Name a file or a folder to see them.")
    return Evidence([use_source(*place) for place in listed], reply="\n\n".join(paragraphs))


def _place(use: NameUse) -> str:
    return f"Line {use.line}, in {code_span(use.inside)}" if use.inside else f"Line {use.line}"


def use_source(code: CodeFile, use: NameUse) -> Source:
    return code.source(use.inside.replace(".", " > "), range(use.line, use.line + 1), code.line(use.line))

"""What a folder, a repository or the whole library is about."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.library.listing import cannot_list, listing_source
from agent_smith.agent.evidence.library.lists import all_files
from agent_smith.agent.evidence.library.selection import FileSelection
from agent_smith.agent.evidence.room import first_that_fit
from agent_smith.knowledge.inventory import ListedFile
from agent_smith.knowledge.phrases import shortened
from agent_smith.messages import Source
from agent_smith.text.markdown import blocks, link_labels
from agent_smith.text.tokens import CHARACTERS_PER_TOKEN, tokens_in
from agent_smith.text.writing import code_span, quotation

_LOCAL_TOKENS, _REMOTE_TOKENS = 1200, 6000
_MOST_READMES = 3
_READ = 4000  # characters at the start of a file
_SHORTEST, _LONGEST = 100, 2000  # characters of a file's opening
_QUOTED, _QUOTED_README = 160, 600  # characters of it in a reply
_DESCRIBE = (
    "Describe in a few sentences what these files are about as a whole, and what their main parts are."
)


def overview(selection: FileSelection, inquiry: Inquiry) -> Evidence:
    """From its layout, its README, and the opening of files taken from each folder in turn."""
    inventory, listing = selection.inventory, all_files(selection)
    room = min(inquiry.room * 8 // 10, _REMOTE_TOKENS if inquiry.model.remote else _LOCAL_TOKENS)
    types = Counter(file.suffix for file in selection.files if file.suffix).most_common(8)
    kinds = f"Types: {', '.join(f'{suffix} ({count:,})' for suffix, count in types)}." if types else ""
    layout = " ".join(filter(None, [listing.headline, *listing.notes[:1], kinds]))
    files = [file for file in selection.files if not file.unread]
    readmes = _readmes(files)
    sources = [listing_source(layout.replace("`", ""))]
    for file, text in inventory.texts(readmes, 4 * _READ):
        length = int(room * CHARACTERS_PER_TOKEN / 3 / len(readmes))
        sources.append(inventory.source(file, _opening(text, length, headings=True)))
    others = _from_each_folder([file for file in files if file not in readmes])[: room // 30]
    left = room - sum(tokens_in(source.text) for source in sources)
    length = min(max(int(left * CHARACTERS_PER_TOKEN / (len(others) or 1)) - 50, _SHORTEST), _LONGEST)
    for file, text in inventory.texts(others, _READ):
        if opening := _opening(text, length, headings=False):
            sources.append(inventory.source(file, opening, max(text.find(opening[:20]), 0)))

    def basis(_answer: str, sent: Sequence[Source]) -> str:
        seen = sum(source.kind == "docs" for source in sent) - 1
        share = "each" if seen == len(selection.files) else f"{seen:,} of them"
        return f"{layout} This overview rests on the opening of {share}."

    sources = first_that_fit(sources, room)
    if cannot_list(inquiry):  # it would take the files' titles for folders, and invent the rest
        lines = []
        for at, one in enumerate(sources[1:], 1):
            opening = shortened(one.text, _QUOTED_README if at <= len(readmes) else _QUOTED)
            lines.append(f"- {code_span(one.source)}: {quotation(opening)} [{at + 1}]")
        reply = "\n".join([basis("", sources), "", *lines])
        return Evidence(sources, confidence="high", own_material=True, reply=reply)
    return Evidence(
        sources,
        confidence="high",
        own_material=True,
        suffices=True,
        guidance=[_DESCRIBE],
        addendum=basis,
    )


def _readmes(files: Sequence[ListedFile]) -> list[ListedFile]:
    """Those at the top. One deep down describes a font or a vendored package."""
    top = min((file.path.count("/") for file in files), default=0)
    found = [file for file in files if file.stem.lower() == "readme" and file.path.count("/") == top]
    return found[:_MOST_READMES]


def _from_each_folder(files: Sequence[ListedFile]) -> list[ListedFile]:
    """In turn, at every level, so that no large folder crowds out the others."""

    def spread(group: list[ListedFile], depth: int) -> list[ListedFile]:
        parts = defaultdict(list)
        for file in group:
            steps = [file.collection, *file.path.split("/")[:-1]]
            parts[steps[depth] if depth < len(steps) else ""].append(file)
        # A README or an __init__.py speaks for its folder.
        here = sorted(
            parts.pop("", []), key=lambda file: file.stem.lower() not in ("readme", "index", "__init__")
        )
        queues = [here, *(spread(part, depth + 1) for part in parts.values())]
        return [file for turn in zip_longest(*queues) for file in turn if file]

    return spread(list(files), 0)


def _opening(text: str, length: int, *, headings: bool) -> str:
    """Its prose, without badges and front matter. Of a file that has none, its first lines."""
    kinds = ("prose", "heading") if headings else ("prose",)
    prose = [link_labels(block.text) for block in blocks(text) if block.kind in kinds]
    lines = [line for block in prose or [text] for line in block.splitlines()]
    lines = [
        line.strip()
        for line in lines
        if re.search(r"\w\w", line) and not line.lstrip().startswith(("<", "```"))
    ]
    return shortened("\n".join(lines), length)

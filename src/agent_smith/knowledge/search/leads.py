"""Goes from a passage to the documents that it names or links to."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.candidates import Located
from agent_smith.knowledge.search.mentions import Mention, mentioned
from agent_smith.knowledge.search.passages import Hit, Passages
from agent_smith.text.terms import terms

_LINK = re.compile(r"\[\[([^\]|#\n]+)|\]\((?!\w+:)([^)#\s]+)")
_LINKS = 6  # of one passage, that are looked up


def follow(
    views: Sequence[View], key: int, hit: Hit, words: dict[str, float], passages: Passages
) -> list[Located]:
    """For each lead, its passage with most of the question's `words` that this one lacks."""
    source = hit.source
    here = set(terms(f"{source.source} {source.heading} {source.text}"))
    lacking = {("word", word): weight for word, weight in words.items() if word not in here}

    def best(lead: Mention) -> list[int]:
        return [at for at, score in lead.view.keywords.only([lead.run]).best(lacking, 1).items() if score]

    # For a name or a [[note]], the document's opening will do. A plain link must lead to one of the words.
    found = [(lead, best(lead) or [lead.run]) for lead in mentioned(views, source.text, "passage")]
    for note, target in _LINK.findall(passages.written(key) if hit.shortened else source.text)[:_LINKS]:
        name = note.rpartition("/")[2] or PurePosixPath(unquote(target)).stem
        found += [(lead, best(lead) or [lead.run] * bool(note)) for lead in mentioned(views, name, "link")]
    return [
        (lead.view, at) for lead, ids in found if key not in lead.view.layout.extent(lead.run) for at in ids
    ]

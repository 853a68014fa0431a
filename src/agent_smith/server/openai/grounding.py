"""What an answer rests on: as our `grounding` field, and as OpenAI's annotations."""

import re
from collections.abc import Sequence
from typing import Any

from agent_smith.agent.check.answer_check import AnswerCheck
from agent_smith.agent.events import Grounding
from agent_smith.messages import Source
from agent_smith.text.markdown import without_code

_CITATION = re.compile(r"(?<!\w)\[(\d{1,3})\]")
_MARKS_AFTER = re.compile(r"(?: ?\[\d{1,3}\])*")


def shown_grounding(grounding: Grounding) -> dict[str, Any]:
    offer = {"memory_offer": grounding.memory_offer} if grounding.memory_offer else {}
    return {"confidence": grounding.confidence, "sources": grounding.sources, "web": grounding.web, **offer}


def annotations(text: str, sources: Sequence[Source], check: AnswerCheck | None) -> list[dict[str, Any]]:
    """One for each `[n]` that the model wrote, and one for each other sentence that a source supports."""
    by_number = {source.number: source for source in sources if source.kind in ("docs", "web")}
    if not by_number:
        return []
    spans = [(mark.start(), mark.end(), int(mark[1])) for mark in _CITATION.finditer(without_code(text))]
    for span in check.supported if check else ():
        marks = _MARKS_AFTER.match(text, span.end)
        if f"[{span.source}]" not in text[span.start : marks.end() if marks else span.end]:
            spans.append((span.start, span.end, span.source))
    return [_annotation(by_number[n], start, end) for start, end, n in sorted(spans) if n in by_number]


def _annotation(source: Source, start: int, end: int) -> dict[str, Any]:
    if source.kind == "web":
        link = {"url": source.source, "title": source.heading}
        return {"type": "url_citation", **link, "start_index": start, "end_index": end}
    return {"type": "file_citation", "file_id": source.id, "filename": source.source, "index": end}

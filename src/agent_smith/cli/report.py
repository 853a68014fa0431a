"""What the terminal says around an answer, as plain text."""

from collections.abc import Sequence
from textwrap import shorten

from agent_smith.agent.events import Receipt
from agent_smith.conversations.records import SavedMessage
from agent_smith.errors import NotFoundError
from agent_smith.messages import Source, ToolResult
from agent_smith.providers.base import Model

_ENDINGS = {
    "length": "The answer is incomplete: it stopped at a length limit.",
    "content_filter": "The answer is incomplete: the provider's content filter stopped it.",
}


def model_name(model: Model) -> str:
    return f"{model.id} (remote)" if model.remote else model.id


def tool_outcome(result: ToolResult) -> str:
    failure = f" failed: {result.content.partition(chr(10))[0][:200]}" if result.is_error else ""
    return f"Tool {result.name} {result.arguments[:200]}{failure}"


def grounds(message: SavedMessage) -> list[str]:
    if message.answer is None:
        return []
    grounding, check = message.answer.grounding, message.answer.check
    used = {span.source for span in check.supported} if check else set()
    # Memories come with every turn, so they are listed only when the answer rests on one.
    shown = [source for source in grounding.sources if source.kind != "memory" or source.number in used]
    lines = [_label(source) for source in shown]
    if grounding.web.status == "offered":
        lines.append(f"Not searched on the web: “{grounding.web.query}”")
    elif grounding.web.query:
        lines.append(f"Web search: “{grounding.web.query}” ({grounding.web.status})")
    if grounding.confidence:
        lines.append(f"Confidence: {grounding.confidence}")
    return lines


def offers(message: SavedMessage) -> list[str]:
    """What can be done about the answer, for someone who is there to do it."""
    answer, lines = message.answer, []
    if answer and answer.grounding.web.status == "offered":
        lines.append("/search searches once (Tab lets you edit the query); or /web always, /web never.")
    if answer and any(notice.code == "past_withheld" for notice in answer.notices):
        lines.append("/past sends it the parts of them that match, for this answer.")
    if answer and answer.check and answer.check.unsupported:
        lines.append("/more answers again with more evidence.")
    return lines


def best_passage(sources: Sequence[Source]) -> str:
    """To read while the model does."""
    best = next((source for source in sources if source.kind != "memory"), None)
    return f"Reading {_label(best)}\n{shorten(best.text[:1000], 300, placeholder=' …')}" if best else ""


def warnings(message: SavedMessage) -> list[str]:
    if message.answer is None:
        return []
    answer = message.answer
    lines = [notice.message for notice in answer.notices]
    if answer.check and answer.check.unsupported:
        missing = dict.fromkeys(item.text for item in answer.check.unsupported)
        lines.append(f"Not found in your sources: {', '.join(missing)}")
    if why := cut_short(message):
        lines.append(why)
    return lines


def cut_short(message: SavedMessage) -> str | None:
    """Why the answer is incomplete, if it is."""
    if message.status in ("stopped", "interrupted"):
        return "Stopped."
    return _ENDINGS.get(message.answer.reason or "") if message.answer else None


def passage(sources: Sequence[Source], number: str) -> str:
    for source in sources:
        if str(source.number) == number.strip("[]"):
            return f"{_label(source)}\n\n{source.text}"
    raise NotFoundError(f"Give the number of one of the last answer's {len(sources)} sources: /source 1.")


def receipt(kept: Receipt) -> str:
    sections = {
        f"Prompt sent to {kept.model}": [f"[{message.role}]\n{message.text}" for message in kept.prompt],
        "Tools offered": list(kept.tools),
        "Sources": [f"{_label(source)} (score {source.score:.2f})" for source in kept.sources],
        "Left out": [
            f"{_place(item.source) if item.source else item.what}: {item.why}" for item in kept.left_out
        ],
        "Left this machine": [f"to {item.to}: {item.what}" for item in kept.departures],
        "Time": [f"{step}: {seconds * 1000:,.0f} ms" for step, seconds in kept.seconds.items()],
    }
    return "\n\n".join(
        f"{title}:\n  " + "\n".join(lines or ["nothing"]).replace("\n", "\n  ")
        for title, lines in sections.items()
    )


def _label(source: Source) -> str:
    return f"[{source.number}] {_place(source)}"


def _place(source: Source) -> str:
    if source.kind == "memory":
        return f"memory: {source.text[:80]}"
    if source.kind == "conversation":
        return f"“{source.source}”, {source.heading} (--continue {source.id.partition('/')[0]})"
    where = "/".join(filter(None, (source.collection, source.source)))
    page = f", page {source.page}" if source.page else ""
    is_said = source.heading in ("", source.source, f"page {source.page}")
    return f"{where}{page}" + ("" if is_said else f" · {source.heading}")

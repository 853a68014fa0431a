"""Evidence that is computed from all rows of a table. No model copies its figures: it is the reply itself."""

import asyncio
from collections.abc import Sequence
from hashlib import blake2b

from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.evidence.table_choice import COMPUTED, TableQuestion, last_result, table_question
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.tables.finding import TABLE_SUFFIXES
from agent_smith.knowledge.tables.records import QueryError
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.text.writing import escaped

_LONGEST_QUESTION = 500  # characters
_OTHER_KINDS = ("remember", "profile")
_FRAGMENT = (
    "You see only some rows of {}. Do not count, total or rank them; say that this could not be computed."
)


class TableEvidence(EvidenceSource):
    """It is asked first, to spare a plain question the search, and again with what the search found."""

    name = "tables"
    doing = "Reading the table"

    def __init__(self, library: Library, *, after_search: bool) -> None:
        self._library = library
        self.comes_first, self.comes_last = not after_search, after_search

    def applies(self, inquiry: Inquiry) -> bool:
        question = inquiry.question
        return 0 < len(question.typed) <= _LONGEST_QUESTION and question.wants not in _OTHER_KINDS

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        if any(evidence.replaces for evidence in found):
            return Evidence()
        if (
            inquiry.question.wants == "computation"
        ):  # however long a table takes to load, its rows would mislead
            step.lift_deadline()
        try:
            question = await asyncio.to_thread(
                table_question, inquiry, self._library, found if self.comes_last else None
            )
        except QueryError as error:
            if not (self.comes_last and inquiry.question.wants == "computation"):
                return Evidence()
            return Evidence(notices=[Notice("no_query", str(error))], guidance=[_FRAGMENT.format("a table")])
        if question is None and (last := last_result(inquiry)) and inquiry.asked_again([last]):
            return Evidence(suffices=True, own_material=True)  # "Are you sure?": the last answer has it all
        if question is None:
            return _warning(inquiry, found)
        if inquiry.draft:  # the table is now loaded, and no model would read its passages
            return Evidence(suffices=True)
        return await _answer(question, step)


async def _answer(question: TableQuestion, step: Step) -> Evidence:
    from agent_smith.agent.evidence.table_query import computed  # DuckDB is slow to import

    table = question.asked.table
    files = frozenset(file.source for file in table.files)
    try:
        result = await computed(question, step)
    except QueryError as error:
        if not (question.figure_only and question.asked.computes) or (
            error.code == "not_in_table" and not question.asked.known
        ):
            return Evidence(guidance=[_FRAGMENT.format(table.title)] * question.asked.computes)
        columns = ", ".join(column.title for column in table.columns[:30])
        refusal = (
            f"I could not compute that from {table.title}, and will not guess from some of its rows. {error}"
        )
        reply = escaped(f"{refusal}\n\nIts columns are {columns}. Ask again with their names and values.")
        return Evidence(
            reply=reply,
            own_material=True,
            guidance=[refusal],
            notices=[Notice("no_query", str(error))] * step.inquiry.request.from_program,
        )
    file = result.tables[0].files[0]
    text = f"{result.what}.\n\n{result.result}"
    key = COMPUTED + blake2b(text.encode(), digest_size=6).hexdigest()
    source = Source("docs", key, file.source, "Computed from the table", text, collection=file.collection)
    evidence = Evidence(
        [source], confidence="medium" if result.doubt else "high", own_material=True, replaces=files
    )
    shown = "\n\n".join(filter(None, (f"{result.what}. [1]", result.doubt, result.result)))
    if question.figure_only:
        evidence.reply = shown
    else:  # the model writes what was asked for, and the figures follow as they were computed
        evidence.addendum = lambda _answer, _sources: f"---\n\n{text}"
    return evidence


def _warning(inquiry: Inquiry, found: Sequence[Evidence]) -> Evidence:
    """For a question that reads like a computation, and gets some rows of a table all the same."""
    rows = [
        one.source
        for evidence in found
        for one in evidence.needed[:1]
        if one.source.lower().endswith(TABLE_SUFFIXES)
    ]
    return Evidence(
        guidance=[_FRAGMENT.format(name) for name in rows] if inquiry.question.wants == "computation" else []
    )

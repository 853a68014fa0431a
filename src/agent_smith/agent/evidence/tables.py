"""Evidence that is computed from all rows of a table. No model copies its figures: it is the reply itself."""

import asyncio
from collections.abc import Sequence
from hashlib import blake2b

from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Stage, Step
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
        self.stage = Stage.AFTER_SEARCH if after_search else Stage.EXACT

    def applies(self, inquiry: Inquiry) -> bool:
        question = inquiry.question
        return 0 < len(question.typed) <= _LONGEST_QUESTION and question.wants not in _OTHER_KINDS

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        if any(evidence.replaces for evidence in found):
            return Evidence()
        searched, computes = self.stage == Stage.AFTER_SEARCH, inquiry.question.wants == "computation"
        if computes:  # a table may take long to load, but a few of its rows would mislead
            step.lift_deadline()
        try:
            question = await asyncio.to_thread(
                table_question, inquiry, self._library, found if searched else None
            )
        except QueryError as error:
            if not (searched and computes):
                return Evidence()
            return Evidence(notices=[Notice("no_query", str(error))], guidance=[_FRAGMENT.format("a table")])
        if question is None and (last := last_result(inquiry)) and inquiry.asked_again([last]):
            return Evidence(suffices=True, own_material=True)  # "Are you sure?": the last answer has it all
        if question is None:
            return _against_counting(found) if computes else Evidence()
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
            return Evidence(guidance=[_FRAGMENT.format(table.title)] if question.asked.computes else [])
        columns = ", ".join(column.title for column in table.columns[:30])
        refusal = (
            f"I could not compute that from {table.title}, and will not guess from some of its rows. {error}"
        )
        reply = escaped(f"{refusal}\n\nIts columns are {columns}. Ask again with their names and values.")
        return Evidence(
            reply=reply,
            own_material=True,
            guidance=[refusal],
            notices=[Notice("no_query", str(error))] if step.inquiry.request.from_program else [],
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


def _against_counting(found: Sequence[Evidence]) -> Evidence:
    """No table was chosen for a computation, but the search has found some rows of one."""
    names = [evidence.needed[0].source for evidence in found if evidence.needed]
    return Evidence(
        guidance=[_FRAGMENT.format(name) for name in names if name.lower().endswith(TABLE_SUFFIXES)]
    )

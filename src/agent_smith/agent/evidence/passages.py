"""Evidence from a search's results."""

from collections.abc import Sequence

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.search.results import Results
from agent_smith.messages import Source
from agent_smith.question.list_items import item_meant
from agent_smith.question.reading import Question

CANDIDATES = 24


def to_search_for(inquiry: Inquiry, library: Library) -> tuple[Question, list[str]]:
    """With "the second" replaced by that item of the last answer, and a line that tells the model so.

    Only the user's files are searched with it, since an answer's words must not reach the web.
    """
    question = inquiry.question
    meant = item_meant(question.typed, inquiry.history)
    if not meant or not question.earlier or not (question.points_back or len(question.words) < 6):
        return question, []
    words, item = meant
    named = library.read_question(question.text.replace(words, item, 1), inquiry.history)
    return named, [f"“{words}” may mean {item}."]


def from_results(results: Results, inquiry: Inquiry, again: Sequence[Source] = ()) -> Evidence:
    """`again` are sources of the last answer that the question asks about."""
    question = inquiry.question
    if results.brief and inquiry.model.small and question.factual and not inquiry.request.more_evidence:
        results = results.brief()
    hits = results.hits
    if again:
        if question.cited:
            return Evidence(list(again), confidence="high")
        return Evidence(list(again), hits[: results.relevant], "medium")
    related = len(hits) if inquiry.request.more_evidence else results.related
    return Evidence(hits[: results.relevant], hits[results.relevant : related], results.confidence)

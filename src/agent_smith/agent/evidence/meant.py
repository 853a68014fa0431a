"""Which files a question is about, where it names them, and where it says "the PDF", "both" or "it"."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.file_parts import written_names
from agent_smith.knowledge.search.results import Results
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.knowledge.whole.parts import headed
from agent_smith.messages import Attachment
from agent_smith.question.about_files import FileQuestion
from agent_smith.question.file_names import is_end_of, name_terms
from agent_smith.question.places import speaks_of_a_section
from agent_smith.readers.languages import language_of
from agent_smith.text.terms import terms

_TITLE_PAGE = 1500  # characters


def attachments_meant(inquiry: Inquiry, asked: FileQuestion) -> list[Attachment]:
    """Empty for a question that is only to be searched for in them."""
    question, files = asked.question, inquiry.attachments
    if not files:
        return []
    comparing = asked.compares
    named = [file for file in files if question.names(file.name)]
    named += [file for file in files if comparing and file not in named and question.has_words_of(file.name)]
    of_kind = [file for file in files if asked.is_of_kind(file.name)]
    if named:
        return [*named, *(file for file in of_kind if comparing and file not in named)]
    among = of_kind or files
    if counted := [among[at - (at > 0)] for at in asked.ordinals if 0 < abs(at) <= len(among)]:
        return counted
    texts = {part.text for part in inquiry.message.parts if isinstance(part, Attachment)}
    given = [file for file in among if file.text in texts]
    if other_names(asked, []):
        return given  # "Compare this with plan.pdf"
    if asked.kinds and not of_kind and not given:
        return []
    is_about_files = given or asked.says_file or not asked.topic()
    if (comparing or asked.says_several) and len(given) < 2 and is_about_files:
        return among if asked.says_several or asked.kinds else among[-2:]
    if given or of_kind:
        return given or _latest(of_kind, inquiry)
    latest = _latest(files, inquiry)
    topic = asked.topic()
    moved_on = inquiry.earlier and all(source.collection for source in inquiry.earlier)
    if moved_on and question.points_back and not (asked.says_file or asked.wants_part):
        return []  # "it" is what the last answer was about
    if asked.wants_summary and topic and not (question.points_back or asked.says_file or asked.wants_part):
        file = WholeFile.attached(latest[0])
        in_title = topic.intersection(terms(file.text[:_TITLE_PAGE]))
        return latest if 2 * len(in_title) >= len(topic) or headed(file, topic) else []
    whole = asked.wants_summary or (asked.says_file and not topic)
    by_heading = asked.quotes_a_part or speaks_of_a_section(question.typed)
    return latest if whole or asked.wants_part or by_heading else []


def stored_names(inquiry: Inquiry, asked: FileQuestion, results: Results, labels: Sequence[str]) -> list[str]:
    """For a question that gives no file's name in full. `labels` are those of the user's own files."""
    question, topic = asked.question, asked.topic()
    said = question.text.casefold()
    called = [label for label in labels if _start_of_name(label) in said and question.has_words_of(label)]
    called = [one for one in called if not any(name_terms(one) < name_terms(other) for other in called)]
    of_kind = [label for label in called if asked.is_of_kind(label)] or called
    if asked.compares:
        return of_kind if len(of_kind) > 1 and (asked.says_file or not asked.topic(of_kind)) else []
    # "Summarise today's note" is not about notes.md, as the search shows.
    found = not results.relevant or any(hit.source in of_kind for hit in results.hits[:1])
    if of_kind and (not asked.topic(of_kind) or (found and (asked.wants_summary or asked.pointers))):
        return of_kind
    if not topic or (question.points_back and (asked.pointers or asked.says_file)):
        last = [source.source for source in inquiry.earlier if source.collection and source.source in labels]
        last = [label for label in last if asked.is_of_kind(label) or not asked.kinds]
        # "Sum that up" means the answer, unless the conversation is about a file.
        named_before = any(PurePosixPath(label).name in text for label in last for text in question.earlier)
        if last and (asked.wants_part or asked.says_file or named_before):
            return last[:1]
        only = [label for label in labels if asked.is_of_kind(label) or not asked.kinds]
        only = [label for label in only if any(word in label.casefold() for word in question.words)] or only
        return only if len(only) == 1 and (asked.wants_part or asked.says_file) else []
    if asked.wants_summary and results.relevant and results.own:
        best = results.hits[0]
        titles = [set(terms(title)) for title in best.heading.split(" > ")]
        if topic <= name_terms(best.source) or any(one and (one <= topic or topic <= one) for one in titles):
            return [best.source]
    return []


def labels_given(asked: FileQuestion, labels: Sequence[str]) -> list[str]:
    """Those in the question that were not recognised as file names by their shape, such as "a (2).pdf"."""
    text = asked.question.text.casefold()
    read = {name.rpartition("/")[2].casefold() for name in asked.question.files}
    named = ((label, label.rpartition("/")[2].casefold()) for label in labels)
    return [
        label for label, name in named if name in text and name not in read and asked.question.names(label)
    ]


def other_names(asked: FileQuestion, found: Sequence[str]) -> list[str]:
    """The names of documents in the question that none of these files has. "Node.js" may be no file."""

    return [
        name
        for name in written_names(asked)
        if not any(is_end_of(name, label) or is_end_of(label, name) for label in found)
        if not language_of(name) or any(map(language_of, found))
    ]


def note_missing(evidence: Evidence, asked: FileQuestion, found: Sequence[str]) -> None:
    if asked.wants_summary or asked.pointers or (asked.compares and found):
        for name in other_names(asked, found):
            evidence.warn("no_such_file", f"No file named {name} is attached or in the collections in use.")


def _latest(files: Sequence[Attachment], inquiry: Inquiry) -> list[Attachment]:
    """Those that the conversation has last turned to: by attaching them, or in an answer."""
    for message in reversed(inquiry.history):
        names = {part.name for part in message.parts if isinstance(part, Attachment)}
        if message is inquiry.history[-1]:
            names |= {source.source for source in inquiry.earlier if not source.collection}
        if found := [file for file in files if file.name in names]:
            return found
    return list(files[-1:])


def _start_of_name(label: str) -> str:
    """Looking for it first saves analysing every name of a large collection."""
    return re.split(r"[\W_]", label.rpartition("/")[2].casefold()[:3])[0]

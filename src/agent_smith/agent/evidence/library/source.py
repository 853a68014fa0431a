"""Sends a question about the library, or about a day's notes, down its route."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Stage, Step
from agent_smith.agent.evidence.library.across import across_files
from agent_smith.agent.evidence.library.dated import dated_notes
from agent_smith.agent.evidence.library.listing import as_evidence
from agent_smith.agent.evidence.library.lists import all_files, changed_files, mentioning
from agent_smith.agent.evidence.library.overview import overview
from agent_smith.agent.evidence.library.selection import FileSelection, select_files
from agent_smith.knowledge.inventory import Inventory
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.phrases import Phrase
from agent_smith.providers.embedders.base import EmbedderError
from agent_smith.question.frames import ABOUT_FILES, other_words, speaks_of_files
from agent_smith.question.periods import Period, periods, without
from agent_smith.question.reading import Question
from agent_smith.text.writing import code_span

_ONE_FILE = re.compile(
    r"\b(?:the|this|that) (?:attached )?(?:file|document|pdf|note|spreadsheet|attachment)\b(?! names?| list)"
    r"|\bmany pages\b",
    re.I,
)
_MOST_SUMMARISED = 5  # attachments; so few are each summarised whole
_NEGATED = re.compile(r"\b(?:not|never|\w+n['’]t|without|nicht|no|pas)\b")
_LONGEST_PERIOD = 62  # days of notes
_WITHHELD = (
    "This model runs on another machine, so your collections are kept from it. "
    "Choose a collection for this conversation, or use a local model."
)


class LibraryEvidence(EvidenceSource):
    name = "library"
    doing = "Going through your files"
    stage = Stage.INVENTORY

    def __init__(self, library: Library) -> None:
        self._library = library

    def applies(self, inquiry: Inquiry) -> bool:
        question = inquiry.question
        if inquiry.draft or question.has_paste or question.cited:
            return False
        if question.wants == "list" or _days_asked(question):
            return True
        if question.wants not in (*ABOUT_FILES, "summary") or _ONE_FILE.search(_without_subject(question)):
            return False
        return question.wants != "summary" or (speaks_of_files(question.typed) and not question.files)

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        inventory = await asyncio.to_thread(
            self._library.inventory, attachments=inquiry.attachments, **inquiry.scope
        )
        step.lift_deadline()  # every file may have to be read
        return await asyncio.to_thread(self._route, inventory, inquiry)

    def _route(self, inventory: Inventory, inquiry: Inquiry) -> Evidence:
        question, wants = inquiry.question, inquiry.question.wants
        asked = periods(question.typed, date.today()) if wants == "changes" else _days_asked(question)
        text = without(question.typed, asked) if asked else _without_subject(question)
        attached = [file for file in inventory.files if not file.collection]
        selection = select_files(inventory, text, inquiry.collections, bare_names=wants != "list")
        words = other_words(selection.rest, *ABOUT_FILES)
        if asked and wants != "changes":
            words = other_words(selection.rest, *ABOUT_FILES, "past", "personal", "summary")
            return dated_notes(selection, asked, words, inquiry)
        if wants == "list":
            return self._across(selection, inquiry)
        if wants == "summary" and (words or not selection.place.startswith(" in ")):
            return Evidence()
        if not (selection.files or words or inquiry.own_documents or attached):
            return Evidence(reply=_WITHHELD, own_material=True)
        if wants in ("overview", "summary"):
            if attached and (not selection.place or all(not file.collection for file in selection.files)):
                if len(attached) <= _MOST_SUMMARISED:
                    return Evidence()
                selection = replace(selection, files=attached)  # "this" is what was just given
            return overview(selection, inquiry) if len(selection.files) > 1 and not words else Evidence()
        return self._listed(selection, words, asked, inquiry)

    def _listed(
        self, selection: FileSelection, words: list[str], asked: Sequence[Period], inquiry: Inquiry
    ) -> Evidence:
        question, phrases = inquiry.question, list(map(Phrase, words))
        if words and (named := [one for one in selection.files if all(p.is_in(one.path) for p in phrases)]):
            place = f"{selection.place} with {code_span(' '.join(words))} in the name"
            selection, words = replace(selection, files=named, place=place), []
        if question.wants == "mentions":
            listing = mentioning(selection, question.about, negated=bool(_NEGATED.search(selection.rest)))
            if words and not listing.rows:
                return Evidence()
            # With no file that has the words, the search may still find what was meant.
            return as_evidence(listing, inquiry, sure=not words and bool(listing.rows or not selection.files))
        # "Which files does the installer create?" has a word that the documents can answer for.
        if words and (len(words) > 1 or not selection.files or mentioning(selection, words[0]).rows):
            return Evidence()
        if question.wants == "catalogue":
            return as_evidence(all_files(selection), inquiry, sure=not words)
        if not any(file.changed for file in selection.files) or (
            question.earlier and question.points_back and not asked
        ):
            return Evidence()
        return as_evidence(changed_files(selection, asked[0] if asked else None), inquiry, sure=not words)

    def _across(self, selection: FileSelection, inquiry: Inquiry) -> Evidence:

        with suppress(EmbedderError):
            return across_files(selection, inquiry, self._library.embedder_loader.usable_here())
        return across_files(selection, inquiry, None)


def _without_subject(question: Question) -> str:
    return " ".join(question.typed.rsplit(question.about, 1)) if question.about else question.typed


def _days_asked(question: Question) -> list[Period]:
    """The days whose notes are wanted whole. For a plain fact, the search finds that day's document."""
    asked = [period for period in periods(question.typed, date.today()) if period.days <= _LONGEST_PERIOD]
    if not asked or question.wants in ("personal", "past", "summary", "overview"):
        return asked
    about_the_day = not other_words(without(question.typed, asked), "personal")
    return asked if about_the_day and question.wants in ("fact", "nothing") else []

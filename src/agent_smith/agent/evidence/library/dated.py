"""The notes of a day, a week or a month: files whose names or front matter give their day."""

from collections.abc import Sequence
from dataclasses import replace

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.library.selection import FileSelection
from agent_smith.agent.evidence.room import first_that_fit
from agent_smith.knowledge.phrases import Phrase, shortened
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.question.periods import Period
from agent_smith.text.dates import spelt
from agent_smith.text.tokens import CHARACTERS_PER_TOKEN

_LOCAL_TOKENS, _REMOTE_TOKENS = 1500, 12_000
_SHORTEST = 200  # characters of a note


def dated_notes(
    selection: FileSelection, asked: Sequence[Period], words: Sequence[str], inquiry: Inquiry
) -> Evidence:
    """`words` say what is wanted of those days. With none, it is all that the notes say."""
    inventory = selection.inventory
    days = inventory.days(selection.files)
    if not days:
        return Evidence()
    meant = {
        file: min(hits)
        for file in days
        if (hits := [day for day in days[file] if any(day in one for one in asked)])
    }
    when = " or ".join(map(str, asked))
    texts = dict(inventory.texts(sorted(meant, key=lambda file: meant[file])))
    phrases = list(map(Phrase, words))
    if phrases:  # "What did the doctor say yesterday?" may be answered elsewhere
        matches = {
            file: sum(phrase.is_in(f"{file.path} {text}") for phrase in phrases)
            for file, text in texts.items()
        }
        texts = {file: text for file, text in texts.items() if matches[file] == max(matches.values())}
        if not any(matches.values()) and (len(texts) != 1 or not inquiry.question.personal):
            return Evidence()
    # Another day's note would pass for this day's.
    others = frozenset(file.path for file in days.keys() - meant.keys()) - {file.path for file in meant}
    if not texts:
        lack = f"There is no note {when.replace('on ', 'of ', 1)}."
        return Evidence(
            replaces=others, guidance=[lack], notices=[Notice("no_dated_file", lack)], own_material=True
        )
    room = min(inquiry.room * 7 // 10, _REMOTE_TOKENS if inquiry.model.remote else _LOCAL_TOKENS)
    length = max(int(room * CHARACTERS_PER_TOKEN / len(texts)) - 60, _SHORTEST)
    cut = [file for file, text in texts.items() if len(text.strip()) > length]
    if cut and len(texts) == 1:
        return Evidence()  # the search picks that document too, and finds its best passages
    sources = []
    for file, text in texts.items():
        lines = [line for phrase in phrases for _, line in phrase.sentences(text)] if file in cut else []
        source = inventory.source(file, shortened("\n".join(dict.fromkeys(lines)) or text.strip(), length))
        day = meant[file]
        said = next(
            (inquiry.question.typed[slice(*one.span)] for one in asked if day in one and one.relative), ""
        )
        sources.append(replace(source, heading=f"{day:%A} {spelt(day)}" + (f" ({said})" if said else "")))
    sent = first_that_fit(sources[::-1], room)[::-1]
    evidence = Evidence(
        sent,
        confidence="medium" if phrases else "high",
        own_material=True,
        replaces=others | {file.path for file in texts},
    )
    evidence.suffices = not phrases and inquiry.question.wants != "past"
    evidence.left_out = [
        LeftOut(one.source, "no room in the window", one) for one in sources if one not in sent
    ]
    if cut or evidence.left_out:
        seen = f"{len(sent)} of the {len(sources)} notes {when}"
        seen += f", and only a part of {len(cut)}" if cut else ""
        evidence.notices = [Notice("partial_file", f"The model saw {seen}.")]
        evidence.guidance, evidence.confidence = [f"You see {seen}."], "medium"
    elif evidence.suffices and inquiry.model.small and inquiry.question.wants != "summary":
        # Asked what was done, a small model now and then says the opposite of the note.
        evidence.reply = "\n\n".join(_quoted(source, number) for number, source in enumerate(sent, 1))
    return evidence


def _quoted(note: Source, number: int) -> str:
    lines = "\n".join(f"> {line}".rstrip() for line in note.text.splitlines())
    return f"Your note of {note.heading} [{number}]:\n\n{lines or '> (empty)'}"

"""What each of many files says of one detail, such as "country", in its own words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

from agent_smith.knowledge.inventory import ListedFile
from agent_smith.knowledge.phrases import Phrase, shortened
from agent_smith.providers.embedders.base import Embedder
from agent_smith.text.sentences import sentence_spans

_LONGEST = 300  # characters of a quotation
_READ = 6000  # characters at the start of a file that lacks the words
_MOST_EMBEDDED = 600  # sentences, a few seconds' work
# The right sentence is often only the second or third nearest, but its cosine is then almost as high.
_AS_NEAR, _MOST_NEAR = 0.06, 3


@dataclass(frozen=True, slots=True)
class Detail:
    at: int  # its place in the file
    text: str
    value: str  # the text, without a label such as "Country:"
    labelled: bool = False


def details(
    phrase: Phrase, texts: Mapping[ListedFile, str], embedder: Embedder | None
) -> dict[ListedFile, Detail]:
    """The line that has the words. If many files lack them, the sentences that are nearest in meaning."""
    words = phrase.text.split()
    spellings = [phrase, *map(Phrase, reversed(words) if len(words) > 1 else ())]
    found = {
        file: detail
        for file, text in texts.items()
        if (detail := next(filter(None, (stated(one, text) for one in spellings)), None))
    }
    lacking = {file: _sentences(text) for file, text in texts.items() if file not in found}
    if 5 * len(lacking) <= len(texts):
        return found
    lacking = {
        file: said[: max(_MOST_EMBEDDED // len(lacking), _MOST_NEAR)]
        for file, said in lacking.items()
        if said
    }
    every = list({text: None for said in lacking.values() for _, text in said})
    nearness = dict.fromkeys(every, 0.0)
    if embedder and every:
        cosines = embedder.embed(every) @ embedder.embed([f"What is the {phrase.text}?"], "query")[0]
        nearness = dict(zip(every, cosines.tolist(), strict=True))
    for file, said in lacking.items():
        best = sorted(said, key=lambda one: -nearness[one[1]])[:_MOST_NEAR]
        near = sorted(one for one in best if nearness[one[1]] >= nearness[best[0][1]] - _AS_NEAR)
        text = "\n".join(sentence for _, sentence in near)
        found[file] = Detail(near[0][0], text, text)
    return found


def stated(phrase: Phrase, text: str) -> Detail | None:
    """A line that it labels, as in "Country: Peru", a table's row or a heading; else its first sentence."""
    found = []
    for at, line in islice(phrase.sentences(text), 20):
        if _is_heading(text, at) or line.endswith(":"):
            below = text[at + len(line) :].strip().partition("\n#")[0].partition("\n\n")[0]
            if below and ":" not in line[:-1]:
                line = shortened(f"{line.rstrip(':')}:\n{below}", _LONGEST)
        label, *rest = re.split(r"[:：=|]\**", line.strip("| "), maxsplit=1)
        value = "".join(rest).strip(' \n|",')
        if value and len(label.split()) <= len(phrase.text.split()) + 1 and phrase.is_in(label):
            return Detail(at, line, value, labelled=True)
        found.append(Detail(at, line, line))
    return found[0] if found else None


def _sentences(text: str) -> list[tuple[int, str]]:
    return [
        (start, shortened(text[start:end], _LONGEST))
        for start, end in sentence_spans(text[:_READ])
        if not _is_heading(text, start) and re.search(r"\w", text[start:end])
    ]


def _is_heading(text: str, at: int) -> bool:
    return text[max(at - 3, 0) : at].rstrip(" ").endswith("#")

"""Tells the words that make a kind of question from those that it is about.

In "Which files mention otters?" the frame is all but "otters". Frames come from the fitted examples.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import pairwise

from agent_smith.question.periods import periods, without
from agent_smith.text.scripts import UNSPACED
from agent_smith.text.terms import STOP_WORDS, terms

ABOUT_FILES = ("catalogue", "mentions", "changes", "overview")
FRAMED = (*ABOUT_FILES, "list", "past", "remember")
SLOT = "\ufffc"  # stands for what an example is about
_START, _END = "^", "$"
_TOKEN = re.compile(rf"[{UNSPACED}{SLOT}]|[^\W{UNSPACED}]+(?:['’][^\W{UNSPACED}]+)?|[:,：]")
_QUOTED = re.compile(r"[\"“„«「`](.+?)[\"”“»」`]|(?<!\w)['‘](.+?)['’](?!\w)")
_FILES = re.compile(
    r"\b(?:files?|docs?\b|do[ck]ument|note[ns]|nota|notiz|pdf|spreadsheets|presentations|e-?mails|attach|upload"
    r"|sources|index|ingest|librar|knowledge|collection|(?:sub)?folder|director|repo(?:s|sitor\w+)?\b|codebase|project"
    r"|vault|workspace|recently|lately|datei|ordner|sammlung|projekt|archivo|carpeta|fichier|dossier|dépôt|cartella"
    r"|arquivo|pasta|bestand|файл|документ|папк|репозитор)|\w/|文件|文档|仓库|ファイル|リポジトリ|파일",
    re.IGNORECASE,
)
_WHERE_MENTIONED = re.compile(
    r"(?:where|find all) .*mention|(?:which|what|list)(?: \w+){1,4} mention\b", re.IGNORECASE
)
_VERBS = {"mention", "contain"}
_MOST_OTHER_WORDS = dict.fromkeys(ABOUT_FILES, 3) | {"mentions": 2, "list": 12, "past": 12, "remember": 0}
_LONGEST = 16  # tokens of a frame on either side


@dataclass(slots=True)
class _Frame:
    """The words of all examples of one kind, and those that stand side by side in any of them."""

    words: set[str] = field(default_factory=lambda: {":", ","})
    pairs: set[tuple[str, str]] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Framed:
    subject: str
    around: str  # the text without it


def frame_of(text: str, kind: str) -> Framed | None:
    """None if too much of the text is unknown to the kind's frames."""
    if kind in ("mentions", "remember"):
        framed = _best_split(text, kind)
        if not framed or len(other_words(framed.around, kind)) > _MOST_OTHER_WORDS[kind]:
            return None
        fits = kind == "remember" or speaks_of_files(framed.around) or _WHERE_MENTIONED.match(text)
        return framed if fits else None
    asked = periods(text, date.today())
    # "List them" and "What was added?" have the frame, but are about whatever was said before.
    if kind in ABOUT_FILES and not (speaks_of_files(text) or (kind == "changes" and asked)):
        return None
    other = other_words(without(text, asked), kind)
    if len(other) > _MOST_OTHER_WORDS[kind]:
        return None
    for word in other:
        text = text.replace(word, "", 1)
    return Framed("", text)


def speaks_of_files(text: str) -> bool:
    return bool(_FILES.search(text))


def other_words(text: str, *kinds: str) -> list[str]:
    """Those that no frame of these kinds has, as they are written. Stop words are in every frame."""
    kept = _TOKEN.sub(lambda token: " " if _is_known(token[0], kinds) else token[0], text)
    return [word for word in (word.strip('?!.;¿¡？。"“”') for word in kept.split()) if terms(word)]


def _is_known(token: str, kinds: tuple[str, ...]) -> bool:
    key = _stem(token)
    return any(key in _frames()[kind].words for kind in kinds) or not terms(token)


def _best_split(text: str, kind: str) -> Framed | None:
    """Takes for the subject that stretch whose removal leaves the text most like the kind's frames."""
    if kind == "mentions" and len(quoted := list(_QUOTED.finditer(text))) == 1:
        return Framed(quoted[0][0], text[: quoted[0].start()] + text[quoted[0].end() :])
    frame, tokens = _frames()[kind], list(_TOKEN.finditer(text))
    keys = [_START, *(_form(token[0]) for token in tokens), _END]
    # For each two neighbours: some frame has them side by side, or has both words, or lacks one.
    fits = [
        1.0 if pair in frame.pairs else 0.0 if all(key in frame.words | STOP_WORDS for key in pair) else -0.25
        for pair in pairwise(keys)
    ]
    spans = [
        (sum(fits[: first - 1]) + sum(fits[last + 1 :]), last - first, first, last)
        for first in range(1, min(len(keys) - 1, _LONGEST))
        if (keys[first - 1], SLOT) in frame.pairs and keys[first] not in ":,："
        for last in range(max(first, len(keys) - _LONGEST), len(keys) - 1)
        if (SLOT, keys[last + 1]) in frame.pairs
    ]
    if not spans:
        return None
    # In "Which files in the tax folder mention rent?", all that follows "the" would fit as well.
    *_, first, last = max(
        spans, key=lambda span: (kind != "mentions" or _VERBS.isdisjoint(keys[span[2] : span[3] + 1]), span)
    )
    start = tokens[first - 2].end() if first > 1 else 0
    end = tokens[last].start() if last < len(tokens) else len(text)
    return Framed(text[start:end].strip(" ,:：?？"), f"{text[:start]} {text[end:]}")


def _stem(token: str) -> str:
    word = token.casefold().replace("’", "'")
    return "".join(terms(word)[:1]) if word.isalpha() and word not in STOP_WORDS else word


def _form(token: str) -> str:
    """A stem that keeps its "ed": the subject comes after "mention", but before "mentioned"."""
    return _stem(token) + "ed" * token.endswith("ed")


@cache
def _frames() -> dict[str, _Frame]:
    from agent_smith.question.classifier import classifier

    frames: dict[str, _Frame] = defaultdict(_Frame)
    for kind, _, example in (line.partition("=") for line in classifier().frames):
        keys = [_START, *map(_form, _TOKEN.findall(example)), _END]
        frames[kind].words.update(keys, map(_stem, _TOKEN.findall(example)))
        frames[kind].pairs.update(pairwise(keys))
    return frames

"""The names from code in a question, and whether it asks only where one is, to see it, or what uses it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from agent_smith.question.reading import Question

CodeWish = Literal["where", "show", "calls", "uses", "explain"]

_WORD = re.compile(
    r"`[^`\n]{1,100}`|[\w.-]+/[\w./-]*(?<!\.)"
    r"|[$A-Za-z_][\w$]*(?:(?:\.|::|#|->)[A-Za-z_][\w$]*)*(?:\(\))?",
    re.A,
)
_SHAPED = re.compile(r"^`|_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|\w\w\.\w\w|::|#|->|\(\)$")
_KINDS = (
    "function|func|method|class|struct|interface|trait|enum|type|constant"
    "|macro|module|component|funktion|klasse"
)
_WISHES: dict[CodeWish, str] = {
    "calls": "calls?|called|calling|callers?|invokes?|invoked|ruft|aufgerufen|llama|appelle|调用",
    "uses": "uses?|used|usages?|references?|referenced|imports?|imported|verwendet|usa|utilise|使用",
    "show": "show|print|display|give|see|source|zeige?|muestra|muéstrame|montre|显示",
    "where": "where|find|locate|defined|defines|declared|implemented|implements|definition"
    "|wo|definiert|dónde|où|哪",
}
_FILLING = re.compile(
    rf"(?i){_KINDS}|{'|'.join(_WISHES.values())}|(?:{_KINDS})e?s"
    r"|what|who|which|is|are|s|the|a|an|me|of|for|to|in|at|from|all|every|each"
    r"|everywhere|places?|sites?|files?|lines?|code"
    r"|codebase|repo|repository|project|whole|full|entire|complete|body"
    r"|implementation|list|please|can|could|you|i|we|do|my|our|this|that|it|its|and"
    r"|else|now|get|gets|located|being"
    r"|ist|wird|wer|mir|die|der|auf|est|est[aá]|se|la|el|qui"
)
_NAMED_BY_KIND = re.compile(rf"(?i)\bthe (\w+) (?:{_KINDS})\b")  # "the find method"
_MOST_NAMES = 3


@dataclass(frozen=True, slots=True)
class CodeQuestion:
    names: list[tuple[str, ...]]  # each as its path, such as ("Cache", "get")
    wish: CodeWish
    shaped: bool  # the name is written as only code is, or the question says that it is code
    files: list[str]  # to look only in these
    wants_uses: bool = False  # beside an explanation


def about_code(question: Question, is_file: Callable[[str], object]) -> CodeQuestion | None:
    text = question.typed
    words = _WORD.findall(text)
    files = [word.strip("`") for word in words if "/" in word or is_file(word.strip("`"))]
    words = [word for word in words if word.strip("`") not in files]
    wishes = [
        wish for wish, cues in _WISHES.items() if re.search(rf"(?i)(?<![a-z_`.])(?:{cues})(?![a-z_`(])", text)
    ]
    unknown = [word for word in words if not _FILLING.fullmatch(word)]
    says_code = bool(re.search(rf"(?i)\b(?:{_KINDS}|defined|definition|callers?)\b", text))
    if not unknown and wishes[:1] == ["calls"] and len(files) == 1 and not _named_earlier(question):
        unknown, files = files, []  # "What calls console.log?"
    if not unknown and wishes:  # "Where is the find method?", and "What calls it?"
        unknown = _NAMED_BY_KIND.findall(text)[:1] or _named_earlier(question)
    # "What does X call?" asks what is inside X, and in "Where do I register it?" the word is a verb.
    asks_otherwise = re.search(r"(?i)\bwhat\b.* do ", text) or (
        unknown and re.search(rf"(?i)\b(?:I|we|you) {re.escape(unknown[0])}", text)
    )
    if len(unknown) == 1 and wishes and not asks_otherwise and (path := _path(unknown[0])):
        shaped = says_code or bool(_SHAPED.search(unknown[0]))
        # "Where is the office?" is not about a function of that name.
        if shaped or not re.search(rf"(?i)\b(?:the|my|our|a) {re.escape(unknown[0])}", text):
            return CodeQuestion([path], wishes[0], shaped, files)
    named = [word for word in words if _SHAPED.search(word)]
    named += _NAMED_BY_KIND.findall(text)
    paths = list(dict.fromkeys(filter(None, map(_path, named))))[:_MOST_NAMES]
    wants_uses = bool({"calls", "uses"}.intersection(wishes)) and not re.search(r"(?i)\bdo(?:es)?\b", text)
    return CodeQuestion(paths, "explain", True, files, wants_uses) if paths else None


def _named_earlier(question: Question) -> list[str]:
    """What "it" or "that" may stand for."""
    if not re.search(r"(?i)\b(?:its?|that|this)\b", question.typed):
        return []
    for earlier in question.earlier:
        words = [word for word in _WORD.findall(earlier) if not _FILLING.fullmatch(word) and "/" not in word]
        if found := [word for word in words if _SHAPED.search(word)] or words:
            return found
    return []


def _path(word: str) -> tuple[str, ...]:
    written = word.strip("`").partition("(")[0]
    parts = tuple(re.split(r"\.|::|#|->", written))
    return parts if all(re.fullmatch(r"[\w$]+[?!]?", part) for part in parts) else ()

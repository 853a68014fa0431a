"""Finds the things in an answer that a model may have made up and that can be looked up to the letter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from agent_smith.text.markdown import code_blocks, without_code

Kind = Literal["command", "identifier", "number", "url"]


@dataclass(frozen=True, slots=True)
class Specific:
    """`answer[start:end]`, counted in code points, is `text`."""

    start: int
    end: int
    text: str
    kind: Kind


URL = re.compile(r"https?://[^\s<>\"'`\[\]，。、）]+", re.I)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

_INLINE = re.compile(r"`([^`\n]+)`")
_FLAG = r"(?<![\w-])--[a-z][a-z0-9]*(?:-[a-z0-9]+)*"
_SUBCOMMAND = r"(?<![\w:/$-])[a-z][a-z-]+(?::[a-z][a-z-]+)+(?![\w:/])"
_COMPOUND = r"(?<![\w$])(?:[a-z]{2,}[A-Z][a-z]\w*|[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+)"
_MODEL_NAME = r"\b(?!v\d)[A-Za-z]+\d\w*"  # G20, utf8mb4
_FIGURE = rf"(?P<number>(?:(?<![\w.,])|(?<=\bv)){NUMBER.pattern})"
_CALL = r"(?<![\w$])[A-Za-z_]\w+"
_COMMAND = rf"(?P<command>{_FLAG}|{_SUBCOMMAND})"

_IN_PROSE = re.compile(
    rf"{_COMMAND}|(?P<identifier>{_COMPOUND}|{_MODEL_NAME}|{_CALL}(?=\(\)))|{_FIGURE}", re.A
)
_IN_INLINE_CODE = re.compile(rf"{_COMMAND}|(?P<identifier>(?<![\w$])[A-Za-z_][\w-]+\w)|{_FIGURE}", re.A)
# A code block is mostly the model's own example. Only what it calls or imports has to exist.
_IN_PROGRAM = re.compile(rf"{_COMMAND}|(?P<identifier>{_CALL}(?=\()|(?<=\\)[A-Z]\w+(?=;))", re.A)
_IN_SHELL = re.compile(rf"{_COMMAND}|(?<!\S)(?P<word>[a-z][a-z0-9/-]+)(?!\S)", re.A)
_SHELL_LANGUAGES = {"sh", "bash", "zsh", "shell", "console", "powershell", "cmd"}

_REMARK_OR_STRING = re.compile(r"""(?<!\S)(?://|#).*|/\*.*|^[ \t]*\*.*|"[^"\n]*"|'[^'\n]*'""", re.M)
_CITATION_OR_ORDINAL = re.compile(
    r"\[\^?\d+(?:[,–-] ?\d+)*\]|^[ \t#*>]*\d+[.)]|(?<=[.:] )\d\.(?= \w)|\(\d\)"
    r"|\b(?:step|option|example|source|method) \d+\b",
    re.I | re.M,
)
# "$15 and $20" is no formula: the closing sign follows a character, and no digit follows it.
_MATHS = re.compile(r"\$\$[^$]+\$\$|\$(?!\s)[^$\n]+(?<!\s)\$(?!\d)|\\[(\[].{1,500}?\\[)\]]", re.S)
_PLACEHOLDER = re.compile(r"^(?:my|your|some|foo|example)(?:[_A-Z-]|$)|^(?:My|Your|Some|Example|YOUR_|MY_)")
_EXAMPLE_HOST = re.compile(r"://(?:[\w.-]*\.)?(?:example\.\w+|localhost|127\.0\.0\.1)\b")
_DEFINITION = re.compile(
    r"\b(?:def|function|func|fn|class|interface|struct|const|let|var)[ \t]+(\w+)|^[ \t]*([a-z_]\w*) = ", re.M
)
_LANGUAGE_WORDS = frozenset(
    """if for foreach while switch catch function fn return print println printf echo array len range str int
    list dict log true false null none elseif use new and not isset empty sudo""".split()  # noqa: SIM905
)


def specifics(answer: str) -> list[Specific]:
    """Commands, identifiers, numbers and URLs, in order, but for names that the answer itself defines."""
    found = list(_urls(answer))
    text = blank(URL, answer)
    defined = set()
    for block in code_blocks(text):
        defined |= {match[1] or match[2] for match in _DEFINITION.finditer(block.code)}
        is_shell = block.language in _SHELL_LANGUAGES
        code = blank(_REMARK_OR_STRING, block.code)
        found += _matches(_IN_SHELL if is_shell else _IN_PROGRAM, code, block.code_start)
    text = without_code(text)
    for span in _INLINE.finditer(text):
        found += _matches(_IN_INLINE_CODE, blank(_REMARK_OR_STRING, span[1]), span.start(1))
    for pattern in (_INLINE, _MATHS, _CITATION_OR_ORDINAL):
        text = blank(pattern, text)
    found += _matches(_IN_PROSE, text, 0)
    return sorted(
        (
            item
            for item in found
            if item.text not in defined
            and item.text.lower() not in _LANGUAGE_WORDS
            and not _PLACEHOLDER.match(item.text)
        ),
        key=lambda item: item.start,
    )


def blank(pattern: re.Pattern[str], text: str) -> str:
    """Replaces each match with as many spaces, so that offsets hold."""
    return pattern.sub(lambda match: " " * len(match[0]), text)


def trim_url(url: str) -> str:
    """Drops the punctuation of the sentence around a URL, but not a bracket that the URL opened."""
    url = url.rstrip(".,;:!?*_")
    unopened = max(url.count(")") - url.count("("), 0)
    return url.rsplit(")", unopened)[0].rstrip(".,;:!?*_")


def _urls(answer: str) -> Iterator[Specific]:
    for match in URL.finditer(answer):
        url = trim_url(match[0])
        if not _EXAMPLE_HOST.search(url):
            yield Specific(match.start(), match.start() + len(url), url, "url")


def _matches(pattern: re.Pattern[str], text: str, offset: int) -> Iterator[Specific]:
    kinds: dict[str | None, Kind] = {"identifier": "identifier", "number": "number"}
    for match in pattern.finditer(text):
        kind = kinds.get(match.lastgroup, "command")
        yield Specific(offset + match.start(), offset + match.end(), match[0], kind)

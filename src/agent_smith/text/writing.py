"""Writes markdown. Text from a user's file must not become a link, a picture, a formula or a citation."""

import re
from collections.abc import Iterable

from agent_smith.text.markdown import link_labels

_MARKUP = re.compile(r"[\\`*~\[\]<]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|\$(?=.*\$)")


def one_line(text: str) -> str:
    return " ".join(text.split())


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def escaped(text: str) -> str:
    """Plain text, which markdown then shows as it is."""
    return _MARKUP.sub(r"\\\g<0>", text)


def quotation(markdown: str) -> str:
    """A piece of a document, on one line, without its links, bold type and code marks."""
    return escaped(re.sub(r"\*\*|`", "", link_labels(one_line(markdown))).strip("| "))


def code_span(text: str) -> str:
    text = text.replace("\n", " ").replace("\r", " ")
    ticks = _more_backticks_than(text)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def fenced_code(code: str, language: str = "") -> str:
    fence = _more_backticks_than(code).ljust(3, "`")
    return f"{fence}{language}\n{code}\n{fence}"


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join([one_line(cell).replace("|", "\\|") for cell in cells]) + " |"


def _more_backticks_than(text: str) -> str:
    return max(re.findall("`+", text), key=len, default="") + "`"

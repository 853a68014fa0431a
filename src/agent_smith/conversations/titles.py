"""Titles from the first message. Asking a model for one would evict the conversation from its cache."""

import re
from collections.abc import Sequence

from agent_smith.messages import Attachment, Image, Part, Text
from agent_smith.text.markdown import link_labels, without_code
from agent_smith.text.sentences import sentence_spans

UNTITLED = "New chat"
_LENGTH = 60
_REMEMBER = re.compile(r"^/remember\s+")
_MARKUP = re.compile(r"^ *(?:#+|>|[-*]) +|^ *```.*|\B\*\*\b|\b\*\*\B|`", re.MULTILINE)


def title_for(parts: Sequence[Part]) -> str:
    typed = "\n".join(part.text for part in parts if isinstance(part, Text)).strip()[:4000]
    typed = _REMEMBER.sub("", typed)
    candidates = [
        _plain(without_code(typed)),
        _plain(typed),
        *(part.name for part in parts if isinstance(part, Attachment)),
        *("Image" for part in parts if isinstance(part, Image)),
    ]
    return _shorten(next(filter(None, map(one_line, candidates)), UNTITLED))


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _plain(markdown: str) -> str:
    return _MARKUP.sub("", link_labels(markdown))


def _shorten(title: str) -> str:
    if len(title) <= _LENGTH:
        return title
    if end := next((end for _, end in sentence_spans(title) if 20 < end <= _LENGTH), None):
        return title[:end].removesuffix(".")
    space = title.rfind(" ", _LENGTH // 2, _LENGTH)
    return title[: space if space > 0 else _LENGTH - 1].rstrip(",;:") + "…"

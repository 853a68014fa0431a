"""Turns what a search engine returned into a few short, plain pieces of evidence."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from agent_smith.messages import Source

MAX_RESULTS = 5
MAX_TITLE = 160
MAX_URL = 300
MAX_SNIPPET = 400
MAX_SECTION_BYTES = 3000
_FRAME_BYTES = 60  # what the prompt puts around each result

# Tag characters, variation selectors and blank letters hide text too, though they are not all "format".
_ALSO_INVISIBLE = re.compile("[\U000e0000-\U000e0fff\ufe00-\ufe0f\u034f\u115f\u1160\u2800\u3164\uffa0]")
# Only real element names, since `Vec<T>` is what a programmer's snippet is about.
_TAG = re.compile(
    r"<(?:/[a-z]|!--|(?:a|b|i|u|p|br|em|div|span|strong|img|svg|script|style|iframe|object|embed|form|input"
    r"|link|meta|base|body|html|video|audio|h\d)(?![\w-]))[^<>]*>?",
    re.I,
)
_LINK = re.compile(
    r"(?:[a-z]{2,12}://|\bwww\.|(?<![\w:])//(?=[\w-]+\.\w)|\b(?:javascript|data):(?=\S))\S*", re.I
)


@dataclass(frozen=True, slots=True)
class EngineResult:
    """A result as the engine gave it."""

    url: str
    title: str
    snippet: str


def to_sources(hits: Iterable[EngineResult]) -> list[Source]:
    sources: dict[str, Source] = {}
    room = MAX_SECTION_BYTES
    for hit in hits:
        if hit.url in sources or not _is_web_link(hit.url):
            continue
        title, snippet = _plain(hit.title, MAX_TITLE), _plain(hit.snippet, MAX_SNIPPET)
        size = len(f"{hit.url}{title}{snippet}".encode()) + _FRAME_BYTES
        if (title or snippet) and size <= room:
            room -= size
            sources[hit.url] = Source("web", hit.url, hit.url, title, snippet, 1 / (len(sources) + 1))
        if len(sources) == MAX_RESULTS:
            break
    return list(sources.values())


def visible(text: str) -> str:
    """The text without control, zero-width, bidi and tag characters. White space stays."""
    return "".join(
        character
        for character in _ALSO_INVISIBLE.sub("", text)
        if character in "\n\r\t" or unicodedata.category(character) not in ("Cc", "Cf", "Cs", "Co")
    )


def _plain(text: str, limit: int) -> str:
    text = visible(html.unescape(text[: limit * 10]))
    text = " ".join(_LINK.sub(" ", _TAG.sub(" ", text)).split())
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def _is_web_link(url: str) -> bool:
    """A link that is too long is dropped, not cut: cut, it would lead somewhere else."""
    if len(url) > MAX_URL or visible(url) != url or re.search(r'[\s<>"]', url):
        return False
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.username is None

"""Makes the search query from what the user typed, and from nothing else."""

import re
import unicodedata

from agent_smith.question.reading import emphasis
from agent_smith.text.secrets.typed import without_secrets
from agent_smith.text.terms import terms
from agent_smith.websearch.snippets import visible

MAX_WORDS = 16
MAX_CHARACTERS = 160
_SUBJECT_WORDS = 6

_INLINE_CODE = re.compile(r"`([^`]*)`")
_NAME = re.compile(r"[\w.:/@-]{1,40}(?:\(\))?")
_LONG_QUOTE = re.compile(r'"[^"]{80,}"|“[^”]{80,}”')
_CODE = re.compile(
    r"(?<!\S)(?!(?:between|and|or|vs|is|does)\b)\S+ [-+*/:!<>=]?=+>? \S+"
    r"|(?<!\S)(?=\S{7})\S*(?:[{}\\|=]|->|;\S|\$[a-z_]|[A-Za-z_]\([!-(*-~]|\w\[|</|\w,[A-Za-z]\w*,)\S*"
    r"|(?<!\S)\S*[{}]\S*"
    r"|\b(?:SELECT .+ FROM|INSERT INTO|UPDATE \S+ SET|DELETE FROM|CREATE TABLE) .*"
    r"|\bselect \S+(?:, ?\S+)* from \S+ where .*"
)
# A bang or a leading backslash sends the search to another site, and SearXNG reads `:fr` and `<3` as options.
_OPERATOR = re.compile(r"!+(?!=)|(?<!\S)[\\:<?]+")


def web_query(typed: str, subject: str = "") -> str | None:
    """`subject` is the earlier question that this one needs in order to stand alone."""
    words = _words(_without_code(typed))
    if not words:
        return None
    said = set(terms(" ".join(words)))
    lent = [
        word.strip("?.,:;¿") for word in _words(_without_code(subject)) if not said.issuperset(terms(word))
    ]
    lent = _most_telling(lent, _SUBJECT_WORDS)
    if len(lent + words) > MAX_WORDS:
        words = _most_telling(words, MAX_WORDS - len(lent))
    return _line(lent + words)


def edited_query(query: str) -> str | None:
    """A query that the user has seen and agreed to. It loses only its secrets."""
    return _line(_words(without_secrets(_plain(query))))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", visible(text)).replace("’", "'")


def _without_code(line: str) -> str:
    line = _INLINE_CODE.sub(lambda code: code[1] if _NAME.fullmatch(code[1]) else " ", _plain(line))
    line = without_secrets(_LONG_QUOTE.sub(" ", line))
    if not (code := list(_CODE.finditer(line))):
        return line
    before, after = re.split(r"[:?] ", line[: code[0].start()])[0], line[code[-1].end() :]
    return before + after * after.endswith("?") if len(before.split()) > 1 else ""


def _words(text: str) -> list[str]:
    return _OPERATOR.sub(" ", text).split()


def _most_telling(words: list[str], count: int) -> list[str]:
    """In their order. A question tends to end on its subject, so of equals the later ones are kept."""
    weights = {word: max(map(emphasis, terms(word))) for word in words if terms(word)}
    kept = sorted(weights, key=weights.__getitem__)[-count:]
    return [word for word in weights if word in kept]


def _line(words: list[str]) -> str | None:
    query = " ".join(words)[:MAX_CHARACTERS].strip(" ?.,:;¿")
    return query if re.search(r"\w", query) else None

"""Knows a file of passwords, keys or recovery codes by what it holds.

A document that speaks of passwords, or gives one in passing, is not such a file.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from pathlib import PurePath

from agent_smith.text.secrets.typed import PASSWORD

_SAMPLE = 200_000  # characters; a list of secrets shows itself at its start
_WORDS_PER_SECRET = 25  # with more words around each, the file is about something else
_DATA = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".properties"}

_KEY = r"secret(?:[ _-]?(?:access[ _-]?)?key)?|api[ _-]?key|token|totp|\bpass\b"
_LABEL = rf"(?:{PASSWORD}|{_KEY})"
_HEADER = re.compile(rf"(?:\w+ )?(?:(?P<password>(?!pin)(?:{PASSWORD}))|{_LABEL})s?", re.I)
_NAME = re.compile(rf"(?!pin)(?:{_LABEL}|credential|\blogins\b)", re.I)
_CODES = re.compile(r"(?:recovery|backup|2fa|mfa|verification)\W?codes?", re.I)
_PHRASE = re.compile(r"(?:seed|recovery)\W?(?:phrase|words)|mnemonic|wallet", re.I)
_LABELLED = re.compile(
    rf"""{_LABEL}(?:["'*]{{0,2}}[ \t]?[:=：]\**|[ ]is|>|</Key>\s*<Value[^>]*>)"""
    r"""[ \t]*["'`]?([^\s"'`<]{6,200})""",
    re.I,
)
_LOGIN = re.compile(r'"(?:username|login|user)":\s*"[^"]+",[^{}]{0,200}"password":\s*"([^"]{6,})"', re.I)
_NO_SECRET = re.compile(
    r"[\d./: -]+|\w+://.*|\S+@\S+\.[a-z]+|[$%{<\[/~].*|.*[(|].*|(.)\1+|.*(?:example|your|xxx|\.\.\.).*", re.I
)
_TABLE = re.compile(r"^\|.*\n\|[-:| ]+\n(?:\|.*\n?)+", re.M)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def is_list_of_secrets(name: str, text: str) -> bool:
    """`text` is the file as markdown, or as it is written. Its name only counts together with its text."""
    path, text = PurePath(name), text[:_SAMPLE]
    title = re.sub(r"[\W_]+", " ", path.stem)
    tables = [_rows(table) for table in _TABLE.findall(text)] or [_delimited(text)]
    in_tables = sum(len("".join(row)) for rows in tables if _password_columns(rows) for row in rows)
    words = [word for word in text.split() if any(map(str.isalnum, word))]
    if in_tables > len("".join(words)) / 2 or _is_codes(title, text, words):
        return True
    if path.suffix.lower() in _DATA:
        logins = [value for value in _LOGIN.findall(text) if not _NAME.search(value)]
        return len(set(logins)) > 1 or any(map(_could_be_password, logins))
    if re.match(r"`{3,}\w", text):  # source code, whose tests are full of made-up passwords
        return False
    if _NAME.search(title) and not tables[0]:
        found = set(filter(_could_be_password, [*words, *_LABELLED.findall(text)]))
        labelled = any(map(_could_be_password, _LABELLED.findall(text)))
        return len(words) == 1 or len(words) <= len(found) * (_WORDS_PER_SECRET if labelled else 5)
    found = set(filter(_could_be_password, _LABELLED.findall(text)))
    return len(found) > 1 and len(words) <= len(found) * _WORDS_PER_SECRET / 2


def without_password_columns(markdown: str) -> str:
    """For a table of logins within a longer document. Every other character keeps its offset."""

    def blanked(table: re.Match[str]) -> str:
        rows = _rows(table[0])
        columns = _password_columns(rows) if len(rows) > 3 else []
        lines = table[0].split("\n")
        for at in range(2, len(lines)) if columns else ():
            cells = enumerate(_CELL_EDGE.split(lines[at]), -1)
            lines[at] = "|".join(" " * len(cell) if column in columns else cell for column, cell in cells)
        return "\n".join(lines)

    return _TABLE.sub(blanked, markdown)


def _rows(table: str) -> list[list[str]]:
    header, _, *body = table.rstrip("\n").split("\n")
    return [[cell.strip(" `") for cell in _CELL_EDGE.split(line)[1:]] for line in (header, *body)]


def _delimited(text: str) -> list[list[str]]:
    lines = text.split("\n")
    delimiter = max(",;\t", key=lines[0].count)
    try:
        rows = [row for row in csv.reader(lines, delimiter=delimiter) if row]
    except csv.Error:
        return []
    return rows if delimiter in lines[0] and all(len(row) == len(rows[0]) for row in rows[:5]) else []


def _password_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """Those that are headed as passwords, and in any language those that are full of strong ones."""
    return [
        at for at, header in enumerate(rows[0] if rows else ()) if _is_passwords(header, _column(rows, at))
    ]


def _column(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    return [row[at].strip() for row in rows[1:200] if at < len(row) and row[at].strip()]


def _is_passwords(header: str, cells: list[str]) -> bool:
    label = _HEADER.fullmatch(re.sub(r"[\W_]+", " ", header).strip())
    values = set(cells)
    if label and label["password"]:  # any word may be one, but "required" in every row is none
        words = [value for value in values if len(value) > 5 and " " not in value and value.islower()]
        plain = len(words) > max(2, len(cells) / 2)
        return plain or sum(map(_could_be_password, values)) > len(values) / 3
    if label:
        return sum(len(value) > 15 and _could_be_password(value) for value in values) > len(values) / 2
    return sum(map(_is_strong, values)) > max(2, len(cells) * 0.7)


def _could_be_password(word: str) -> bool:
    word = word.strip(".,;:?!()*")
    mixed = re.search(r"\d|\w[!#$%&*@^]|\w-\w+-\w+-\w", word)
    return bool(len(word) >= 6 and " " not in word and mixed and not _NO_SECRET.fullmatch(word))


def _is_strong(word: str) -> bool:
    kinds = ("[a-z]", "[A-Z]", r"\d", r"[!#$%&*@^]")
    return 8 <= len(word) <= 64 and all(re.search(kind, word) for kind in kinds) and _could_be_password(word)


def _is_codes(title: str, text: str, words: list[str]) -> bool:
    """Recovery codes all have one shape, and a wallet's phrase is a dozen or two of bare words."""
    if len(words) > 200:
        return False
    if _PHRASE.search(f"{title} {text}"):
        listed = re.sub(r"(?m)^#.*|^.*:|\d+[.)]?|,", " ", text).split()
        if len(listed) in (12, 18, 24) and all(re.fullmatch("[a-z]{3,8}", word) for word in listed):
            return True
    codes = list(_of_commonest_shape(re.findall(r"\b\d{4} \d{4}\b|\b[^\W_][\w-]{4,38}[^\W_]\b", text, re.A)))
    if len(codes) < 5 or len(commonprefix(codes)) > 1:  # noqa: RUF071 - of characters, not of paths
        return False
    alone = len(codes) == len(words) <= 20 and all(
        re.fullmatch(r"[0-9a-z]{4,}(-[0-9a-z]{4,})+", code) for code in codes
    )
    return bool(_CODES.search(f"{title} {text}")) or (alone and any(c.isalpha() for c in "".join(codes)))


def _of_commonest_shape(words: list[str]) -> Iterator[str]:
    shapes = {word: re.sub(r"\w", "x", word) for word in words if re.search(r"\d", word)}
    commonest = [shape for shape, _ in Counter(shapes.values()).most_common(1)]
    return (word for word, shape in shapes.items() if shape in commonest)

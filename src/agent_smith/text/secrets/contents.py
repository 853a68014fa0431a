"""Knows a file of passwords, keys or recovery codes by what it holds.

A document that speaks of passwords, or gives one in passing, is not such a file.
"""

import csv
import re
from collections import Counter
from os.path import commonprefix
from pathlib import PurePath

from agent_smith.text.secrets.typed import PASSWORD

Rows = list[list[str]]

_SAMPLE = 200_000  # characters; a list of secrets shows itself at its start
_WORDS_PER_SECRET = 12  # with more words around each, the file is about something else
_DATA = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".properties"}

_PASSWORD = rf"(?!pin)(?:{PASSWORD}|credential|\blogin(?=s))s?"  # a pin is more often a chip's
_KEY = r"secret(?:[ _-]?(?:access[ _-]?)?key)?s?|api[ _-]?keys?|tokens?|totp|\bpass\b|\bpin\b"
_LABEL = re.compile(f"{_PASSWORD}|{_KEY}", re.I)
_PASSWORD_TITLE = re.compile(rf"(?:\w+ )?{_PASSWORD}", re.I)
_KEY_TITLE = re.compile(rf"(?:\w+ )?(?:{_KEY})", re.I)
_ACCOUNT = re.compile(r"user|login|e-?mail|\burl\b", re.I)
_CODES = re.compile(r"(?:recovery|backup|2fa|mfa)\W?codes?", re.I)
_PHRASE = re.compile(r"(?:seed|recovery)\W?(?:phrase|words)|mnemonic|wallet", re.I)

_LABELLED = re.compile(rf"""(?:{_LABEL.pattern})(?:["'*]*[ \t]?[:=：]\**| is)[ \t]*["'`]?([^\s"'`]+)""", re.I)
_STORED = re.compile(r'(?:"password":\s*"|<Key>Password</Key>\s*<Value[^<>]*>)([^"<]+)', re.I)
_VAULT = re.compile(r'"totp":\s*(?:null|"otpauth:)|"uris":\s*\[|<KeePassFile>')
_NO_SECRET = re.compile(
    r"[\d./: -]+|\w+://.*|\S+@\S+\.[a-z]+|[$%{<\[/~].*|.*[(|].*|(.)\1+|.*(?:example|your|xxx|\.\.\.).*", re.I
)
_TABLE = re.compile(r"^\|.*\n\|[-:| ]+\n(?:\|.*\n?)*", re.M)
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def is_list_of_secrets(name: str, text: str) -> bool:
    """`text` is the file as markdown, or as it is written. Its name only counts together with its text."""
    path, text = PurePath(name), text[:_SAMPLE]
    title = _words_of(path.stem)
    words = [word for word in text.split() if any(map(str.isalnum, word))]
    if path.suffix.lower() in _DATA:
        return _is_export(text)
    if re.match(r"`{3,}\w", text):  # source code, whose tests are full of made-up passwords
        return False
    tables = [_rows(table) for table in _TABLE.findall(text)] or _delimited(text)
    half = len("".join(words)) / 2
    if _size([rows for rows in tables if _password_columns(rows) or _is_titled(title, rows)]) > half:
        return True
    if _is_codes(title, text, words):
        return True
    # Cells such as "llama3-8b" would pass for passwords under a name such as "token usage".
    return _is_note_of_passwords("" if _size(tables) > half else title, text, words)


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


def _is_export(text: str) -> bool:
    """A password manager's, or any data that pairs accounts with passwords. A form's labels do not."""
    values = _STORED.findall(text)
    likely = any(_could_be_password(value) and not _LABEL.search(value) for value in values)
    return bool(values and _VAULT.search(text)) or (likely and bool(_ACCOUNT.search(text)))


def _is_note_of_passwords(title: str, text: str, words: list[str]) -> bool:
    labelled = set(filter(_could_be_password, _LABELLED.findall(text)))
    if not _LABEL.search(title):
        return len(labelled) > 1 and len(words) <= len(labelled) * _WORDS_PER_SECRET
    bare = set(filter(_could_be_password, words))
    return len(words) == 1 or len(words) <= max(2 * len(labelled), len(bare) / 2) * _WORDS_PER_SECRET


def _is_codes(title: str, text: str, words: list[str]) -> bool:
    """Recovery codes all have one shape, and a wallet's phrase is a dozen or two of bare words."""
    if len(words) > 200:
        return False
    if _PHRASE.search(f"{title} {text}"):
        listed = re.sub(r"(?m)^#.*|^.*:|\d+[.)]?|,", " ", text).split()
        if len(listed) in (12, 18, 24) and all(re.fullmatch("[a-z]{3,8}", word) for word in listed):
            return True
    found = re.findall(r"\b\d{4} \d{4}\b|(?<![\w-])(?=\w*[\d-])\w[\w-]{5,39}(?![\w-])", text, re.A)
    shapes = {code: re.sub(r"\w", "x", code) for code in found}
    commonest = dict(Counter(shapes.values()).most_common(1))
    codes = [code for code, shape in shapes.items() if shape in commonest]
    if len(codes) < 4 or len(commonprefix(codes)) > 1:  # noqa: RUF071 - of characters, not of paths
        return False
    random = all(re.fullmatch(r"(?=.*\d|.*[a-z])[0-9a-z]{4,}(-[0-9a-z]{4,})+", code) for code in codes)
    alone = random and len(codes) == len(words) <= 20 and re.search(r"\d[a-z]\d", text)
    return bool(alone or _CODES.search(f"{title} {text}"))


def _rows(table: str) -> Rows:
    header, _, *body = table.rstrip("\n").split("\n")
    return [[cell.strip(" `") for cell in _CELL_EDGE.split(line)[1:]] for line in (header, *body)]


def _delimited(text: str) -> list[Rows]:
    lines = text.split("\n")
    delimiter = max(",;\t", key=lines[0].count)
    try:
        rows = [row for row in csv.reader(lines, delimiter=delimiter) if row]
    except csv.Error:
        return []
    is_table = len(rows) > 1 and delimiter in lines[0] and len({len(row) for row in rows[:5]}) == 1
    return [rows] if is_table else []


def _size(tables: list[Rows]) -> int:
    return sum(len(cell) for rows in tables for row in rows for cell in row)


def _columns(rows: Rows) -> list[list[str]]:
    return [
        [row[at] for row in rows[:200] if at < len(row) and row[at]] for at in range(min(len(rows[0]), 100))
    ]


def _is_titled(title: str, rows: Rows) -> bool:
    """A sheet of logins often has no header."""
    likely = any(sum(map(_could_be_password, cells)) > len(cells) / 2 for cells in _columns(rows))
    return bool(re.fullmatch(_PASSWORD, title, re.I) or (likely and re.search(_PASSWORD, title, re.I)))


def _password_columns(rows: Rows) -> list[int]:
    columns = _columns(rows)
    beside_accounts = any(_ACCOUNT.search(cells[0]) for cells in columns if cells)
    return [at for at, cells in enumerate(columns) if cells and _is_passwords(cells, beside_accounts)]


def _is_passwords(column: list[str], beside_accounts: bool) -> bool:
    """It is headed as passwords or keys, or in any language it is full of strong passwords."""
    header, cells = _words_of(column[0]), column[1:]
    values = set(cells)
    likely = list(filter(_could_be_password, values))
    if _PASSWORD_TITLE.fullmatch(header):  # any words may be one, but "required" in every row is none
        varied = sum(len(value) > 5 for value in values) > len(cells) / 2
        plain_words = len(values) > 2 and not any(" " in value for value in values)
        return len(likely) > len(values) / 3 or (varied and (beside_accounts or plain_words))
    if _KEY_TITLE.fullmatch(header):
        return sum(len(value) > 15 for value in likely) > len(values) / 2
    strong = [
        word
        for word in likely
        if all(re.search(kind, word) for kind in ("[a-z]", "[A-Z]", r"\d", "[!#$%&*@^]"))
    ]
    return len(strong) > max(2, len(cells) * 0.7)


def _could_be_password(word: str) -> bool:
    word = word.strip(".,;:?!()*")
    if not 6 <= len(word) <= 200 or " " in word:
        return False
    return bool(re.search(r"\d|\w[!#$%&*@^]|\w-\w+-\w+-\w", word)) and not _NO_SECRET.fullmatch(word)


def _words_of(label: str) -> str:
    return re.sub(r"[\W_]+", " ", label).strip()

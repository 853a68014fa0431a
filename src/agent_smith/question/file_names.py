"""Finds the names of files in a question."""

import re
from pathlib import PurePosixPath

from agent_smith.text.terms import terms

_FILE_NAME = re.compile(r"(?:[\w()-]+ ){0,4}[\w./-]*\w\.[a-zA-Z][a-zA-Z0-9]{0,7}(?![a-zA-Z0-9_-])")


def possible_names(line: str) -> tuple[str, ...]:
    """By their shape. A name may have spaces, so each is also given with the words before it."""
    found = [match.split(" ") for match in _FILE_NAME.findall(line)]
    return tuple(" ".join(words[start:]) for words in found for start in range(len(words)))


def name_terms(path: str) -> set[str]:
    """Those of "staff handbook", for hr/staff-handbook.pdf."""
    return set(terms(re.sub(r"[\W_]+", " ", PurePosixPath(path).stem)))


def has_name(text: str, path: str) -> bool:
    """In full, with its suffix. In a script without spaces, other words may touch it."""
    file = PurePosixPath(path.lower())
    return bool(file.suffix and re.search(rf"(?<![\w.-]){re.escape(file.name)}(?![\w-])", text.lower(), re.A))


def is_end_of(name: str, longer: str) -> bool:
    """As "plan.pdf" is of "my plan.pdf"."""
    return bool(re.search(rf"(?<![\w-]){re.escape(PurePosixPath(name).name)}$", longer, re.I | re.A))

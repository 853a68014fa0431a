"""Finds the request that the user typed among the code, logs and documents pasted around it."""

import re

from agent_smith.text.sentences import QUESTION_MARKS, sentences

_SHORT = 200  # characters; of a longer line only a sentence is taken
_ENDS = 4000  # of a huge paste, so much is read at either end
_GREETING = re.compile(r"\w[\w ]{0,12}[,.!]")
_BLOCK = re.compile(
    r"(`{3,}|~{3,}|\"\"\").*?(?:\1|\Z)|-----BEGIN.*?(?:-----END[^\n]*|\Z)"
    r"|<(context|document|file|code)\b.*?(?:</\2>|\Z)",
    re.S,
)
_PASTED_LINES = {
    "indented, quoted or marked up": r"\t| {2}|[>#%{}\[\]<|@*]|\$(?![A-Z]+\b|\d)|//|/\*|--|\+\+\+",
    "an import": r"(?:import|package|using|use|namespace|require) [\w.\\]+(?: as \w+)?;?$|from \S+ import",
    "a statement": r".*(?:[;{}]|\):)$|[A-Z]{4,} (?!.*\?$)",
    "a shell command": r"""[a-z./][\w./-]*(?=.* --?[a-zA-Z])(?=.*["'@/]).*[^?]$""",
    "a timestamp": r"\W?\d{4}[-/]\d\d[-/]\d\d|\w{3} +\d+ \d\d:\d\d|\W?\d\d:\d\d:\d\d",
    "a trace": r"Traceback \(|at \S+ ?\(",
    "a letter": r"(?:From|To|Cc|Subject): |Dear [^,]{1,40},",
}
_PASTED_LINE = re.compile("|".join(_PASTED_LINES.values()))


def typed_request(message: str) -> tuple[str, bool]:
    """The request as one short line, empty if there is none, and whether anything was pasted beside it."""
    text, blocks = _BLOCK.subn("\n\n", message)
    if len(text) > 2 * _ENDS:
        text = text[:_ENDS] + text[-_ENDS:]
    lines = [line.rstrip() for line in text.strip().splitlines() if line.strip()]
    lines = [line for line in lines if not _GREETING.fullmatch(line)] or lines
    if not lines:
        return "", blocks > 0
    # People type before or after what they paste, so nothing in between is looked at.
    first, last = ("" if _PASTED_LINE.match(line) else line for line in (lines[0], lines[-1]))
    if len(lines) == 1:
        return _gist(first), blocks > 0 or not first or len(first) > 2 * _SHORT
    if _asks(last) and not _asks(first):
        both_typed = len(lines) == 2 and first.endswith(".") and len(first + last) < _SHORT
        return (f"{first} {last}", blocks > 0) if both_typed else (_gist(last), True)
    return _gist(first) if len(first) <= _SHORT or _asks(first) else "", True


def _asks(line: str) -> bool:
    return line.endswith(QUESTION_MARKS)


def _gist(line: str) -> str:
    """Of a long line, what introduces the rest, or else the question at its start or end."""
    if len(line) <= _SHORT:
        return line
    introduction = line.partition(": ")[0]
    if len(introduction) <= _SHORT:
        return introduction
    said = sentences(line) or [""]
    return (said[-1] if _asks(said[-1]) and not _asks(said[0]) else said[0])[:_SHORT]

"""Cuts a code sample into parts that make sense alone. Indentation decides, so any language will do."""

import re
import textwrap
from collections.abc import Callable, Iterator

from agent_smith.text.tokens import tokens_in

_SHORT = 45  # tokens
_DOC_COMMENT = re.compile(r"^[ \t]*/\*\*.*?\*/[ \t]*\n", re.DOTALL | re.MULTILINE)
_PREAMBLE = re.compile(r"<\?php\s*$|(?:use|import|namespace|package|using) |from \S+ import ")
_CONTINUES = re.compile(r"[\s)\]{}]|</|@?end|@?else|elif|except|finally")
_LEADS_IN = re.compile(r"//|#|<!--|/\*|\[.*\]$|@\w")  # a comment, a section or a decorator


def statements(code: str) -> list[str]:
    lines = textwrap.dedent(_DOC_COMMENT.sub("", code)).split("\n")
    if lines[0].startswith("$ "):  # a session: the rest is what the commands printed
        lines = re.findall(r"^\$ (?:.*\\\n)*.*", "\n".join(lines), re.MULTILINE)
    body = [line for line in lines if not _PREAMBLE.match(line)]
    return list(_parts("\n".join(body if any(map(str.strip, body)) else lines)))


def _parts(code: str) -> Iterator[str]:
    code = textwrap.dedent(code).strip("\n")
    lines = code.split("\n")
    if tokens_in(code) > _SHORT:
        for may_follow in (_is_blank, _stands_alone):
            if len(groups := _grouped(lines, may_follow)) > 1:
                for group in groups:
                    yield from _parts("\n".join(group))
                return
        opening = next((at for at, line in enumerate(lines) if line.startswith(" ")), 0)
        if opening and lines[opening - 1].endswith(("{", ":")) and tokens_in(code) > 2 * _SHORT:
            yield "\n".join(lines[:opening]).rstrip("{ \n")
            yield from _parts("\n".join(line for line in lines[opening:] if line[:1] in ("", " ", "\t")))
            return
    if code.strip():
        yield re.sub(r"\n\s*\n", "\n", code)


def _grouped(lines: list[str], may_follow: Callable[[str], bool]) -> list[list[str]]:
    groups = [lines[:1]]
    for line in lines[1:]:
        if line and not _CONTINUES.match(line) and may_follow(groups[-1][-1]):
            groups.append([])
        groups[-1].append(line)
    return groups


def _is_blank(line: str) -> bool:
    return not line.strip()


def _stands_alone(line: str) -> bool:
    return not _LEADS_IN.match(line)

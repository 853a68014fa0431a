"""Markdown and MDX: the text as written, but for front matter and MDX's program code."""

import re
from collections.abc import Iterator

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File
from agent_smith.readers.text import decode
from agent_smith.text.markdown import code_blocks

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n([\w-]+ *[:=].*?)\n\1[ \t]*(?:\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title *[:=] *([^>|\s].*)$", re.MULTILINE)
_MODULE_CODE = re.compile(r"""import (?:['"{*]|\w+(?:,| from ))|export (?:const|let|default|function|\{)""")
_COMPONENT_TAG = re.compile(r"\s*</?[A-Z][\w.]*(\s[^<>]*)?/?>\s*")
_CAPTION = re.compile(r"""\b(?:title|label|name|description|caption)=(["'])(.*?)\1""")


def read(file: File) -> Document:
    text = decode(file.path.read_bytes())
    front = _FRONT_MATTER.match(text)
    body = text[front.end() :].lstrip("\n") if front else text
    if file.suffix == ".mdx":
        body = _without_program_code(body).lstrip("\n")
    if not front:
        return Document(body)
    # Left as it is, front matter would read as an underlined heading.
    title = _TITLE.search(front[2])
    heading = blocks.heading(1, title[1].strip("\"' ")) if title and not body.startswith("# ") else ""
    fields = blocks.fenced(_TITLE.sub("", front[2]) if heading else front[2])
    return Document(blocks.join([heading, fields, body]))


def _without_program_code(text: str) -> str:
    pieces, end = [], 0
    for block in code_blocks(text):
        pieces += ["\n".join(_prose_lines(text[end : block.start])), text[block.start : block.end]]
        end = block.end
    return "".join([*pieces, "\n".join(_prose_lines(text[end:]))])


def _prose_lines(text: str) -> Iterator[str]:
    in_module_code = False
    for line in text.split("\n"):
        if in_module_code or _MODULE_CODE.match(line):
            in_module_code = bool(line.strip())  # MDX ends such a block at a blank line
        elif _COMPONENT_TAG.fullmatch(line):
            yield " ".join(caption for _, caption in _CAPTION.findall(line))
        else:
            yield line

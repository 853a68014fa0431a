"""Draws markdown as it streams in. Finished blocks are printed once; only the last is redrawn."""

import asyncio
import re
from time import thread_time

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.control import Control
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import ControlType, Segment, SegmentLines

from agent_smith.cli.output import printable
from agent_smith.text.markdown import code_blocks

REASONING_STYLE = "dim italic"
_ERASE_LINE_ABOVE = Control((ControlType.CURSOR_UP, 1), (ControlType.ERASE_IN_LINE, 2))
_LEAST_PAUSE = 0.03  # seconds between redraws
_NEW_BLOCK = re.compile(r"\n[ \t]*\n(?=\S)")
# Rich's own parser takes `List<String>` for HTML, and drops the tag.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
# Arithmetic, SQL, globs and Python's names, whose marks would be taken for emphasis and dropped.
_NOT_EMPHASIS = re.compile(
    r"(?<=[A-Za-z\d)])\*(?:\*(?=\d)|(?=[A-Za-z\d(]))|(?<=\()\*(?=\))"
    r"|(?<=/)\*\*?(?=/|\.\w)|(?<![^\s(])\*(?=\.\w)|\b__[a-z]\w*__\b"
)


def _literal_marks(state: StateInline, silent: bool) -> bool:
    if found := _NOT_EMPHASIS.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


_PARSER.inline.ruler.before("emphasis", "literal_marks", _literal_marks)


class StreamedMarkdown:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._tail = ""
        self._printed: list[str] = []  # the finished blocks since the last `finish`
        self._live: Live | None = None
        self._redraw: asyncio.TimerHandle | None = None
        self._pause = _LEAST_PAUSE

    def add(self, text: str) -> None:
        self._tail += printable(text)
        if self._live is None:
            # Rich's own redrawing runs in a thread, which races with printing and leaves stale lines.
            self._live = Live(self, console=self._console, auto_refresh=False, transient=True)
            self._live.start()
        self._tail = self._tail.lstrip("\n")
        if end := _finished_length(self._tail):
            finished, self._tail = self._tail[:end], self._tail[end:]
            self._printed.append(finished)
            self._console.print(Rendered(finished))
            self._console.print()
        if self._redraw is None:
            self._redraw = asyncio.get_running_loop().call_later(self._pause, self._draw, self._live)

    def finish(self) -> None:
        tail, self._tail, self._printed = self._tail, "", []
        if self._redraw:
            self._redraw.cancel()
        if self._live:
            self._live.stop()
        self._live, self._redraw, self._pause = None, None, _LEAST_PAUSE
        if tail.strip():
            self._console.print(Rendered(tail))

    def redraw_as_reasoning(self, reasoning: str) -> None:
        """Puts this in the place of all that was added since the last `finish`."""
        console, printed, reasoning = self._console, self._printed, printable(reasoning)
        self._tail = ""
        self.finish()
        height = sum(len(console.render_lines(Rendered(block), pad=False)) + 1 for block in printed)
        if height < console.height - 1:
            console.control(*[_ERASE_LINE_ABOVE] * height)
        else:  # what has scrolled off the screen cannot be erased
            reasoning = (
                reasoning.removeprefix("".join(printed).lstrip()) + "\n\n(That was the model thinking.)"
            )
        if reasoning:
            console.print(reasoning + "\n", style=REASONING_STYLE, soft_wrap=True)

    def _draw(self, live: Live) -> None:
        """A long block is redrawn less often, so that drawing takes little time from a local model."""
        start = thread_time()
        live.refresh()
        self._redraw, self._pause = None, min(max(_LEAST_PAUSE, 10 * (thread_time() - start)), 1.0)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """The end of the unfinished block: what has scrolled off the screen could not be redrawn."""
        lines = console.render_lines(Rendered(self._tail), options, pad=False)
        yield SegmentLines(lines[2 - console.height :], new_lines=True)


class Rendered:
    """Markdown without the blank lines that Rich puts around lists, tables and code."""

    def __init__(self, text: str) -> None:
        self._markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
        self._markdown.parsed = _PARSER.parse(text)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        lines = [_trimmed(line) for line in console.render_lines(self._markdown, options, pad=False)]
        filled = [index for index, line in enumerate(lines) if any(piece.text.strip() for piece in line)]
        yield SegmentLines(lines[filled[0] : filled[-1] + 1] if filled else [], new_lines=True)


def _trimmed(line: list[Segment]) -> list[Segment]:
    """Rich fills lines with spaces. They would be copied with the code, and make an echoed ^C wrap."""
    width = cell_len("".join(piece.text for piece in line).rstrip())
    return Segment.adjust_line_length(line, width, pad=False)


def _finished_length(text: str) -> int:
    """Up to the last blank line that is outside code and is followed by a new, unindented block."""
    code = code_blocks(text)
    starts = (found.end() for found in _NEW_BLOCK.finditer(text))
    return max((at for at in starts if not any(block.start < at < block.end for block in code)), default=0)

"""Puts a page's runs in reading order.

Nearly every producer draws in that order, column by column and cell by cell, so it is kept
unless the page shows one of the known exceptions.
"""

from bisect import bisect
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from agent_smith.readers.pdf.runs import Run, lines_of

_PROSE_CHARACTERS = 30


def in_reading_order(runs: list[Run]) -> list[Run]:
    return _without_stretched_spaces(_column_by_column(_unscrambled(runs)))


def _unscrambled(runs: list[Run]) -> list[Run]:
    """Spreadsheet programs draw a page's cells in an order of their own."""
    drawn = {id(run): place for place, run in enumerate(runs)}
    lines = lines_of(sorted(runs, key=lambda run: run.middle))
    scattered = 0
    for line in lines:
        places = [drawn[id(run)] for run in line]
        is_row = (
            len(line) > 2
            and median(len(run.text) for run in line) < 20
            and max(len(run.text) for run in line) < 45
        )
        scattered += is_row and max(places) - min(places) > 6 * len(line)
    if scattered < max(4, len(lines) / 3):
        return runs
    return [run for line in lines for run in sorted(line, key=lambda run: run.left)]


def _column_by_column(runs: list[Run]) -> list[Run]:
    """OCR, and a few producers, go across the columns of prose line by line."""
    pairs = [
        (one, other)
        for one, other in pairwise(runs)
        if one.right < other.left + one.size  # OCR's boxes are generous
        and abs(one.middle - other.middle) < one.size
        and min(len(one.text), len(other.text)) > _PROSE_CHARACTERS
    ]
    # Lines of prose mostly start in mid-sentence; a table's cells do not.
    if (
        len(pairs) < 6
        or sum(one.text[0].isupper() + other.text[0].isupper() for one, other in pairs) > len(pairs) * 0.7
    ):
        return runs
    gutters = _gutters(pairs)
    paired = {id(one) for one, _ in pairs}

    def is_across(run: Run) -> bool:
        return any(run.left + 2 * run.size < gutter < run.right - 2 * run.size for gutter in gutters)

    ordered = []
    for _, group in groupby(runs, is_across):
        band = list(group)
        in_columns = any(id(run) in paired for run in band)
        ordered += (
            sorted(band, key=lambda run: bisect(gutters, (run.left + run.right) / 2)) if in_columns else band
        )
    return ordered


def _gutters(pairs: list[tuple[Run, Run]]) -> list[float]:
    """Just left of each place where several lines start beside another."""
    groups: list[list[float]] = []
    for _, run in sorted(pairs, key=lambda pair: pair[1].left):
        if not groups or run.left > groups[-1][0] + 5 * run.size:
            groups.append([])
        groups[-1].append(run.left)
    return [median(group) - pairs[0][1].size / 2 for group in groups if len(group) > 2]


def _without_stretched_spaces(runs: list[Run]) -> list[Run]:
    """Justified text has gaps as wide as a table's, but they do not go on in the next line."""
    lines = lines_of(runs)
    mended: list[Run] = []
    for above, line, below in zip([[], *lines], lines, [*lines[1:], []], strict=False):
        mended.append(line[0])
        # Justifying widens all of a line's spaces alike.
        is_row = len(line) > 3 and any(-one.overlap(other) > 5 * one.size for one, other in pairwise(line))
        for before, run in pairwise(line):
            if not is_row and _is_space(before, run, (above, below)):
                text = f"{mended[-1].text} {run.text}"
                mended[-1] = replace(mended[-1], text=text, right=run.right, hyphenated=run.hyphenated)
                mended[-1].bold &= run.bold
            else:
                mended.append(run)
    return mended


def _is_space(before: Run, after: Run, neighbours: tuple[list[Run], list[Run]]) -> bool:
    if not 0 < after.left - before.right < 2.5 * after.size:
        return False
    gap = replace(after, left=before.right, right=after.left)
    near = [line for line in neighbours if line and abs(line[0].middle - gap.middle) < 1.7 * gap.size]
    width = gap.right - gap.left
    closed = [width - sum(max(run.overlap(gap), 0) for run in line) < 0.6 * gap.size for line in near]
    in_gutter = any(len(line) > 1 and not is_closed for line, is_closed in zip(near, closed, strict=True))
    return any(closed) and not in_gutter

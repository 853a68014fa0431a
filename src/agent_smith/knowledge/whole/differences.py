"""What sets two versions of a document apart."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.knowledge.whole.outline import outline
from agent_smith.text.sentences import sentence_spans

_MOST_SENTENCES = 20_000
_SHARED = 0.6  # of the sentences of each, for two files to be versions of one


def differences(one: WholeFile, other: WholeFile) -> tuple[list[Stretch], list[Stretch]] | None:
    """The stretches of each that the other lacks at that place. None if they are not versions of one."""
    places = [list(sentence_spans(file.text)) for file in (one, other)]
    if max(map(len, places)) > _MOST_SENTENCES:
        return None
    first, second = (
        [" ".join(file.text[start:end].split()) for start, end in spans]
        for file, spans in zip((one, other), places, strict=True)
    )
    matcher = SequenceMatcher(None, first, second)
    if matcher.quick_ratio() < _SHARED:
        return None
    same = [(0, 0, 0), *matcher.get_matching_blocks()]
    gaps = [[(before[side] + before[2], after[side]) for before, after in pairwise(same)] for side in (0, 1)]
    return list(_stretches(one, places[0], gaps[0])), list(_stretches(other, places[1], gaps[1]))


def _stretches(
    file: WholeFile, places: list[tuple[int, int]], gaps: list[tuple[int, int]]
) -> Iterator[Stretch]:
    sections = [section.stretch for section in outline(file)]
    for first, after in gaps:
        if first < after:
            start, end = places[first][0], places[after - 1][1]
            title = next((one.title for one in reversed(sections) if one.start <= start), "")
            yield Stretch(title, start, end)

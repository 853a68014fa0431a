"""Reads a page from its picture, with the optional `ocr` extra. The models come inside that package."""

from collections.abc import Callable
from functools import cache
from statistics import median
from typing import Any

from agent_smith.readers.pdf.runs import Run

LONG_SIDE_PIXELS = 2000
_SURE = 0.9


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR()


def recognise(page: Any, made_progress: Callable[[], None]) -> list[Run]:
    scale = LONG_SIDE_PIXELS / max(page.get_size())
    return recognise_picture(page.render(scale=scale).to_pil(), made_progress, scale)


def recognise_picture(picture: Any, made_progress: Callable[[], None], scale: float = 1.0) -> list[Run]:
    """A page that reads badly may have gone through the scanner upside down or sideways."""
    readings = []
    for rotation in (0, 180, 90, 270):
        # The library's own turning of single lines garbles some that were upright.
        result = _engine()(picture.rotate(-rotation, expand=True), use_cls=False)
        made_progress()
        if result.txts:
            readings.append(result)
            if _sure_characters(result) > 0.7 * sum(map(len, result.txts)):
                break
        elif rotation == 180 and not readings:
            return []
    return _runs(max(readings, key=_sure_characters), scale)


def _sure_characters(result: Any) -> int:
    return sum(
        len(text)
        for text, score, box in zip(result.txts, result.scores, result.boxes, strict=True)
        if score > _SURE and box[1, 0] - box[0, 0] > box[3, 1] - box[0, 1]
    )


def _runs(result: Any, scale: float) -> list[Run]:
    boxes = result.boxes / scale
    # A box's height follows its letters, not its font, so no line is taken for a heading.
    size = max(0.9 * median(float(box[3, 1] - box[0, 1]) for box in boxes), 1)
    runs = []
    for line, box in zip(result.txts, boxes, strict=True):
        left, right, middle = float(box[:, 0].min()), float(box[:, 0].max()), float(box[:, 1].mean())
        if text := line.strip():
            run = Run(text, left, middle - size / 2, right, middle + size / 2, size)
            if text.endswith("-") and text[-2:-1].isalpha():
                run.text, run.hyphenated = text[:-1], True
            runs.append(run)
    return runs

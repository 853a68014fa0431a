"""A chart in Word or PowerPoint: its titles, and the values that it was last drawn from."""

import datetime
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from agent_smith.readers import blocks
from agent_smith.readers.number_format import as_shown, display_for, is_date

_DAY_ZERO = datetime.date(1899, 12, 30)


def diagram_text(drawing: Element) -> str:
    """Of a chart's titles, or of SmartArt."""
    lines = ("".join(piece.text or "" for piece in line.iter("t")) for line in drawing.iter("p"))
    return blocks.paragraph("\n".join(filter(None, map(str.strip, lines))))


def chart_blocks(chart: Element) -> Iterator[str]:
    kinds = [
        part.tag.removesuffix("Chart")
        for part in chart.findall(".//plotArea/*")
        if part.tag.endswith("Chart")
    ]
    yield blocks.join([f"{' and '.join(kinds).capitalize()} chart" if kinds else "", diagram_text(chart)])
    series = list(chart.iter("ser"))
    if not series:
        return
    labels = _points(series[0], "cat") or _points(series[0], "xVal")
    columns = [_points(one, "val") or _points(one, "yVal") for one in series]
    rows = sorted({index for column in columns for index in column})
    yield blocks.table(
        [
            ["", *(one.findtext("tx//v", "") for one in series)],
            *([column.get(index, "") for column in (labels, *columns)] for index in rows),
        ]
    )


def _points(series: Element, axis: str) -> dict[int, str]:
    code = series.findtext(f"{axis}//formatCode")  # only numbers have one
    texts = {int(point.get("idx", 0)): point.findtext("v", "") for point in series.findall(f"{axis}//pt")}
    return {index: _as_shown(text, code) for index, text in texts.items()} if code else texts


def _as_shown(saved: str, code: str) -> str:
    try:
        number = float(saved)
        value = _DAY_ZERO + datetime.timedelta(number) if is_date(code) else number
    except (ValueError, OverflowError):  # such as #N/A
        return saved
    return as_shown(value, display_for(code))

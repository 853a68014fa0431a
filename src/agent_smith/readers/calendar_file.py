"""iCalendar: a section for each event or task."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from icalendar import Calendar

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File
from agent_smith.readers.text import content_lines
from agent_smith.text.writing import one_line

_FIELDS = {
    "DTSTART": "Starts",
    "DTEND": "Ends",
    "DUE": "Due",
    "DURATION": "Lasts",
    "RRULE": "Repeats",
    "RDATE": "Also on",
    "EXDATE": "Except on",
    "RECURRENCE-ID": "Instead of",
    "STATUS": "Status",
    "LOCATION": "Where",
    "ORGANIZER": "Organiser",
    "ATTENDEE": "Invited",
    "CATEGORIES": "Categories",
    "URL": "Link",
}


def read(file: File) -> Document:
    calendars = Calendar.from_ical(content_lines(file.path.read_bytes()).encode(), multiple=True)
    entries = [
        one
        for calendar in calendars
        for one in calendar.walk()
        if one.name in ("VEVENT", "VTODO", "VJOURNAL")
    ]
    if not calendars:
        raise ValueError("it holds no calendar")
    return Document(blocks.join(block for entry in entries for block in _entry(entry)))


def _entry(entry: Any) -> Iterator[str]:
    start = _moment(entry.get("DTSTART") or entry.get("DUE"))
    day = f" ({start:%Y-%m-%d})" if isinstance(start, date) else ""
    yield blocks.heading(1, f"{entry.get('SUMMARY', 'Untitled')}{day}")
    lines = []
    for key, label in _FIELDS.items():
        values = entry.get(key, [])
        if shown := [_shown(key, value) for value in (values if isinstance(values, list) else [values])]:
            lines.append(f"{label}: {one_line(', '.join(shown))}")
    yield "\n".join(lines)
    yield blocks.paragraph(str(entry.get("DESCRIPTION", "")))


def _moment(value: Any) -> Any:
    try:
        return value.dt
    except (AttributeError, ValueError):  # no date, or a malformed one
        return None


def _shown(key: str, value: Any) -> str:
    moment = _moment(value)
    if isinstance(moment, datetime):
        return f"{moment:%A %d %B %Y, %H:%M} {moment.tzinfo or ''}".strip()
    if isinstance(moment, date):  # whole days end with the day before the one named
        return f"{moment - timedelta(key == 'DTEND'):%A %d %B %Y}"
    if moment is not None:
        return str(moment)
    if isinstance(value, str):
        name = getattr(value, "params", {}).get("CN")
        text = value.removeprefix("mailto:").removeprefix("MAILTO:")
        return f"{name} ({text})" if name and name != text else text
    if key in ("RDATE", "EXDATE"):
        return ", ".join(_shown(key, one) for one in value.dts)
    text = value.to_ical()
    return text.decode() if isinstance(text, bytes) else str(text)

"""What people typed into a PDF. Form fields and typed notes lie over the page, outside its text layer."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from agent_smith.readers.pdf.runs import Run
from agent_smith.text.writing import one_line

_PASSWORD_FIELD = 1 << 13
_SIZE = 10.0
_FAR = 25.0
_TICKS = ("[ ]", "[x]")


def add_entries(runs: list[Run], page: Any) -> None:
    """Each entry joins the text beside or just above it, which is nearly always its label."""
    labels = [replace(run) for run in runs]
    for entry in _entries(page):
        distance, nearest = min(
            ((_distance(label, entry), n) for n, label in enumerate(labels)), default=(_FAR, 0)
        )
        if distance >= _FAR:
            runs.append(entry)
            continue
        run, is_before = runs[nearest], entry.right < labels[nearest].left + _SIZE
        run.text = f"{entry.text} {run.text}" if is_before else f"{run.text} {entry.text}"
        run.bold = False  # or a label with its value would pass for a heading


def _distance(label: Run, entry: Run) -> float:
    """A label is on the field's line rather than above it, and follows only a tick box."""
    is_after = label.top > entry.bottom or (label.left >= entry.right and entry.text not in _TICKS)
    return (max(-label.overlap(entry), 0) / 10 + abs(label.middle - entry.middle)) * (4 if is_after else 1)


def _entries(page: Any) -> Iterator[Run]:
    box = pdfium.FS_RECTF()
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        text = one_line(_text(annotation, page.formenv))
        if text and pdfium.FPDFAnnot_GetRect(annotation, box):
            middle = -(box.top + box.bottom) / 2
            yield Run(text, box.left, middle - _SIZE / 2, box.right, middle + _SIZE / 2, _SIZE)
        pdfium.FPDFPage_CloseAnnot(annotation)


def _text(annotation: Any, form: Any) -> str:
    kind = pdfium.FPDFAnnot_GetSubtype(annotation)
    if kind == pdfium.FPDF_ANNOT_FREETEXT:
        return _string(partial(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents"))
    if kind != pdfium.FPDF_ANNOT_WIDGET or not form:
        return ""
    field = pdfium.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return _TICKS[bool(pdfium.FPDFAnnot_IsChecked(form, annotation))]
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FIELD:
        return ""
    return _string(partial(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation))


def _string(fill: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(fill(None, 0))
    fill(ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")

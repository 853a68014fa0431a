"""Opens a PDF, and reads each page from its text layer or from its picture."""

from contextlib import closing
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from agent_smith.readers.document import Document, File, UnreadableError, name_pages, password_protected
from agent_smith.readers.extras import has_ocr
from agent_smith.readers.limits import MAX_TEXT_BYTES, check_size
from agent_smith.readers.pdf import forms, ocr
from agent_smith.readers.pdf.runs import PageText, Run
from agent_smith.readers.pdf.writer import to_markdown

_STAMP_CHARACTERS = 100  # a scanner's stamp or a page number does not make a text layer
_OUTLINED_LETTERS = 100


def read(file: File) -> Document:
    pages: list[list[Run]] = []
    unread: list[int] = []
    damaged: list[int] = []
    characters = 0
    with open_pdf(file) as pdf:
        pdf.init_forms()
        is_dynamic_form = pdf.get_formtype() == pdfium.FORMTYPE_XFA_FULL
        for number in range(1, len(pdf) + 1):
            try:
                runs, complete = _read_page(file, pdf, number)
            except pypdfium2.PdfiumError:
                runs, complete = [], True
                damaged.append(number)
            pages.append(runs)
            if not complete:
                unread.append(number)
            characters += _length(runs)
            check_size(characters, MAX_TEXT_BYTES, "The file's text")
            file.made_progress()
    warnings = [f"Not read: {name_pages('page', damaged)}, damaged."] if damaged else []
    if is_dynamic_form:
        warnings.append("Not read: the fields of this XFA form. Print it to PDF from Adobe Reader.")
    if unread:
        remedy = "OCR found no text" if has_ocr() else "Install agent-smith's `ocr` extra to read scans"
        warnings.insert(0, f"Not read: {name_pages('page', unread)}, with no text layer. {remedy}.")
    if warnings and not characters:
        raise UnreadableError(" ".join(warnings), code="no_text_layer" if unread else "damaged")
    return Document.of_pages(to_markdown(pages), warnings)


def open_pdf(file: File) -> Any:
    try:
        return pypdfium2.PdfDocument(file.path.open("rb"), autoclose=True)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise password_protected() from error
        raise


def _read_page(file: File, pdf: Any, number: int) -> tuple[list[Run], bool]:
    """The page's text, and whether that is all of it."""
    with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as layer:
        text = PageText(layer.raw, file.path, number)
        garbled = text.is_garbled()
        runs = [] if garbled else text.runs()
        complete = not garbled and (
            _length(runs) > _STAMP_CHARACTERS or not _is_picture(page, has_text=bool(runs))
        )
        if not complete and has_ocr() and (recognised := ocr.recognise(page, file.made_progress)):
            # The picture includes what was typed over it.
            return max(runs, recognised, key=_length), True
        forms.add_entries(runs, page)
        return runs, complete


def _length(runs: list[Run]) -> int:
    return sum(len(run.text) for run in runs)


def _is_picture(page: Any, *, has_text: bool) -> bool:
    """Tells a scan, or text drawn as outlines, from a page that is blank or merely short."""
    objects = list(page.get_objects())
    images = [item.get_bounds() for item in objects if item.type == pdfium.FPDF_PAGEOBJ_IMAGE]
    if not has_text:
        return bool(images) or len(objects) > _OUTLINED_LETTERS
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in images)
    return bool(covered > 0.6 * page.get_width() * page.get_height())

"""Photos and scans, by OCR. Each frame of a TIFF is a page."""

from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.extras import has_ocr
from agent_smith.readers.pdf import ocr
from agent_smith.readers.pdf.writer import to_markdown


def read(file: File) -> Document:
    if not has_ocr():
        raise UnreadableError("Install agent-smith's `ocr` extra to read pictures.", code="no_text_layer")
    from PIL import Image, ImageOps, ImageSequence

    pages = []
    with Image.open(file.path) as image:
        for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            upright = ImageOps.exif_transpose(frame).convert("RGBA")
            upright.thumbnail((ocr.LONG_SIDE_PIXELS, ocr.LONG_SIDE_PIXELS))
            on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")
            pages.append(ocr.recognise_picture(on_white, file.made_progress))
    if not any(pages):
        raise UnreadableError("OCR found no text in the picture.", code="no_text_layer")
    texts = to_markdown(pages)
    return Document.of_pages(texts) if len(texts) > 1 else Document(texts[0])

"""The optional programs that readers use where they are installed."""

import os
import shutil
from functools import cache
from importlib.util import find_spec

_USUAL_FOLDERS = ("/Applications/LibreOffice.app/Contents/MacOS", r"C:\Program Files\LibreOffice\program")


@cache
def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


@cache
def libreoffice() -> str | None:
    places = [os.environ.get("PATH", ""), *filter(os.path.isdir, _USUAL_FOLDERS)]
    return shutil.which("soffice", path=os.pathsep.join(places))

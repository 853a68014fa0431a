"""Reads other projects' test files, and compares the words with those of their ground truth.

    python benchmarks/public_files.py docling/tests/data pdfminer.six/samples \\
        markitdown/packages/markitdown/tests/test_files
"""

import html
import re
import sys
import unicodedata
from contextlib import closing
from pathlib import Path

from agent_smith.readers import Reader, UnreadableError

DOCUMENTS = re.compile(
    r"\.(pdf|docx?|pptx?|xls[xm]?|od[stp]|html|csv|md|epub|eml|msg|zip|ipynb|json|asciidoc|vtt|xml|pages|txt)"
)
NO_SAMPLE = re.compile(r"groundtruth|expected_outputs|taxonomy|/latex/|fuzz|crash|evil")
NOT_TEXT = re.compile(r"<!--.*?-->|\]\([^)]*\)|\$\$.*?\$\$", re.DOTALL)  # notes, links' targets and formulas


def words(text):
    return set(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", html.unescape(text)).casefold()))


def true_words(file):
    places = [file.parent.parent / "groundtruth" / f"{file.name}.md"]
    if file.suffix == ".pdf" and not file.with_suffix("").exists():
        places += [places[0].with_stem(file.stem), file.parent / "expected_outputs" / f"{file.stem}.md"]
    truths = (path.read_text("utf-8") for path in places if path.exists())
    return words(NOT_TEXT.sub(" ", next(truths, "")))


def main(folders):
    found = sorted(file for folder in folders for file in Path(folder).rglob("*"))
    files = [file for file in found if DOCUMENTS.fullmatch(file.suffix) and not NO_SAMPLE.search(str(file))]
    read = compared = kept = 0
    with closing(Reader()) as reader:
        for file in files:
            wanted = true_words(file)
            compared += bool(wanted)
            try:
                got = words(reader.read(file).text)
            except UnreadableError as error:
                print(f"{error.code:20}{file}")
                continue
            read += 1
            if wanted and (share := len(wanted & got) / len(wanted)) < 0.95:
                print(f"{share:<20.0%}{file}")
            else:
                kept += bool(wanted)
    print(f"{read} of {len(files)} read. {kept} of the {compared} with a ground truth kept 95% of its words.")


if __name__ == "__main__":
    main(sys.argv[1:])

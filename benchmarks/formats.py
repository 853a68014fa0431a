"""Checks the readers against sample files with expected text, or times them on large generated files.

    python benchmarks/formats.py FOLDER     FOLDER holds the samples and their expected.json
    python benchmarks/formats.py --time     each format at two sizes, and a large chat export

A row of expected.json has `file`, and `must_contain`, `must_not_contain` or `must_refuse` (a cause's code).
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
import unicodedata
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
from harness import command

from agent_smith.readers import Reader, UnreadableError

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.readers import samples
from tests.transfer import exports

WORDS = [
    "pump",
    "valve",
    "pressure",
    "the",
    "of",
    "must",
    "be",
    "checked",
    "before",
    "starting",
    "and",
    "seal",
]


def faults(reader, folder, case):
    def normal(text):
        return ("" if case.get("ignore_whitespace") else " ").join(
            unicodedata.normalize("NFKC", text).split()
        )

    cause = case.get("must_refuse")
    if cause == "no_text_layer" and find_spec("rapidocr"):
        cause = None
    try:
        text = normal(reader.read(folder / case["file"]).text)
    except UnreadableError as error:
        return [] if error.code == cause else [f"refused: {error}"]
    return [
        *([f"not refused as {cause}"] if cause else []),
        *(f"lacks {phrase!r}" for phrase in case.get("must_contain", []) if normal(phrase) not in text),
        *(f"holds {phrase!r}" for phrase in case.get("must_not_contain", []) if normal(phrase) in text),
    ]


def check(reader, folder):
    cases = json.loads((folder / "expected.json").read_bytes())
    found = [faults(reader, folder, case) for case in cases]
    for case, wrong in zip(cases, found, strict=True):
        print(f"{case['file']:32} {'; '.join(wrong) or 'ok'}")
    print(f"{found.count([])} of {len(cases)} as expected")
    return int(any(found))


def prose(words):
    return " ".join(random.choices(WORDS, k=words))


def rows(count):
    return [list("ABCDEFGHIJ"), *([f"SKU-{n}", prose(3), *range(n, n + 8)] for n in range(count))]


def pdf_page():
    lines = "".join(samples.text_at(72, 60 + 12 * n, prose(12)) for n in range(40))
    return lines + "".join(samples.row_at(570 + 14 * n, [f"SKU-{n}", prose(2), str(n)]) for n in range(10))


GENERATED = [
    ("a.pdf", "pages", 500, lambda n: samples.pdf(*(pdf_page() for _ in range(n)))),
    ("a.xlsx", "rows", 200_000, lambda n: samples.xlsx({"Stock": rows(n)})),
    ("a.csv", "rows", 200_000, lambda n: "\n".join(",".join(map(str, row)) for row in rows(n)).encode()),
    (
        "a.docx",
        "paragraphs",
        50_000,
        lambda n: samples.docx("".join(samples.para(prose(40)) for _ in range(n))),
    ),
    (
        "a.html",
        "paragraphs",
        50_000,
        lambda n: "".join(f"<p>{prose(40)} <b>x</b>" for _ in range(n)).encode(),
    ),
]


def time_readers(reader, folder):
    for name, unit, size, make in GENERATED:
        path, seconds = folder / name, []
        for count in (2, size // 10, size):  # the first only starts the parser
            path.write_bytes(make(count))
            start = time.perf_counter()
            reader.read(path)
            seconds.append(time.perf_counter() - start)
        _, small, large = seconds
        print(
            f"{path.suffix:6} {size:>8,} {unit:11} {large:6.2f} s, {large / small:4.1f} times a tenth of it"
        )


def write_export(path, megabytes):
    answers = [prose(300) for _ in range(100)]
    with path.open("w", encoding="utf-8") as file:
        while (written := file.tell()) < megabytes * 1e6:
            nodes = {
                str(n): exports.gpt_node(str(n - 1), ["user", "assistant"][n % 2], random.choice(answers))
                for n in range(30)
            }
            file.write(("," if written else "[") + json.dumps(exports.chatgpt(nodes, id=f"g{written}")))
        file.write("]")


def time_import(folder, megabytes):
    export = folder / "conversations.json"
    write_export(export, megabytes)
    for label in ("import", "again"):
        start, peak = time.perf_counter(), 0
        with psutil.Popen(
            command(folder, {}, "import", str(export)), stdout=subprocess.PIPE, text=True
        ) as run:
            while run.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, run.memory_info().rss)
                time.sleep(0.05)
            seconds, summary = time.perf_counter() - start, run.stdout.read().strip()
        print(f"{label:6} {megabytes:>8,} MB {seconds:15.2f} s, peak {peak / 1e6:.0f} MB. {summary}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("folder", type=Path, nargs="?")
    job.add_argument("--time", action="store_true")
    parser.add_argument("--export-mb", type=int, default=100, help="the size of the chat export")
    args = parser.parse_args()
    with closing(Reader()) as reader, tempfile.TemporaryDirectory() as scratch:
        if args.folder:
            return check(reader, args.folder)
        random.seed(1)
        time_readers(reader, Path(scratch))
        time_import(Path(scratch), args.export_mb)
    return 0


if __name__ == "__main__":
    sys.exit(main())

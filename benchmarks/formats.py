"""Checks the readers against sample files with expected text, or times them on large generated files.

    python benchmarks/formats.py FOLDER     FOLDER holds the samples and their expected.json
    python benchmarks/formats.py --time     each format at two sizes, and a large chat export
    python benchmarks/formats.py --mailbox-mb 2000     `docs add` of a mailbox of that size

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
from tests.readers import mail_samples, samples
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


def repeated(form, count):
    return "".join(form.format(prose(40)) for _ in range(count))


def open_document(kind, form, count):
    return samples.zipped(
        {"content.xml": f"<content><body><{kind}>{repeated(form, count)}</{kind}></body></content>"}
    )


def text_files(count):
    return {f"{n}.txt": prose(40).encode() for n in range(count)}


EVENT = "BEGIN:VEVENT\nSUMMARY:Service\nDTSTART:20260302T093000Z\nDESCRIPTION:{}\nEND:VEVENT\n"
CONTACT = "BEGIN:VCARD\nVERSION:3.0\nFN:Pump Works\nTEL:0123 456\nNOTE:{}\nEND:VCARD\n"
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
    ("a.odt", "paragraphs", 50_000, lambda n: open_document("text", "<p>{}</p>", n)),
    ("a.odp", "slides", 5000, lambda n: open_document("presentation", "<page><p>{}</p></page>", n)),
    ("a.rtf", "paragraphs", 10_000, lambda n: ("{\\rtf1 " + repeated("{}\\par\n", n) + "}").encode()),
    (
        "a.mhtml",
        "paragraphs",
        50_000,
        lambda n: ("Content-Type: text/html\n\n" + repeated("<p>{}\n", n)).encode(),
    ),
    ("a.eml", "paragraphs", 50_000, lambda n: mail_samples.mail("Pump", repeated("{}\n\n", n))),
    ("a.msg", "attachments", 10, lambda n: mail_samples.outlook_mail("Pump", prose(40), text_files(n))),
    (
        "a.mbox",
        "mails",
        2000,
        lambda n: mail_samples.mailbox(*(mail_samples.mail("Pump", prose(200)) for _ in range(n))),
    ),
    ("a.zip", "files", 2000, lambda n: samples.zipped(text_files(n))),
    ("a.ics", "events", 10_000, lambda n: f"BEGIN:VCALENDAR\n{repeated(EVENT, n)}END:VCALENDAR\n".encode()),
    ("a.vcf", "contacts", 10_000, lambda n: repeated(CONTACT, n).encode()),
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
        print(f"{path.suffix:6} {unit:11} {size // 10:>7,} in {small:5.2f} s, {size:>7,} in {large:5.2f} s")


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
        print(f"{label:6} {megabytes:>8,} MB {measured(command(folder, {}, 'import', str(export)))}")


def measured(arguments):
    """A command's time, and the most memory that it and its children held together."""
    start, peak, busy = time.perf_counter(), 0, {}
    with psutil.Popen(arguments, stdout=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [run, *run.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
                busy |= {one.pid: sum(one.cpu_times()[:2]) for one in family}
            time.sleep(0.2)
        seconds, summary = time.perf_counter() - start, run.stdout.read().strip()
    return f"{seconds:7.1f} s ({sum(busy.values()):.1f} s of processor), peak {peak / 1e6:.0f} MB. {summary}"


def write_mails(path, megabytes):
    """Threads of four, each mail quoting the last. Every fifth has a 350 KB file that cannot be read."""
    film, body, last = random.randbytes(350_000), "", None
    with path.open("ab") as file:
        while (key := file.tell()) < megabytes * 1e6:
            is_reply = last is not None and "> > >" not in body
            quoted = "".join(f"> {line}\n" for line in body.splitlines()) if is_reply else ""
            answers, body = (last if is_reply else None), f"{prose(80)}.\n\n{quoted}"
            files = {"film.mp4": film} if random.random() < 0.2 else {}
            mail = mail_samples.mail(prose(5), body, key=key, answers=answers, files=files)
            file.write(mail_samples.mailbox(mail))
            last = key


def time_mailbox(folder, megabytes):
    mailbox, config = folder / "all.mbox", {"knowledge": {"embedder": "none", "shipped": False}}
    for label, size in (("add", megabytes), ("grown", megabytes + 1)):
        write_mails(mailbox, size)
        print(f"{label:6} {size:>8,} MB {measured(command(folder, config, 'docs', 'add', str(mailbox)))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("folder", type=Path, nargs="?")
    job.add_argument("--time", action="store_true")
    job.add_argument("--mailbox-mb", type=int)
    parser.add_argument("--export-mb", type=int, default=100, help="the size of the chat export")
    args = parser.parse_args()
    with closing(Reader()) as reader, tempfile.TemporaryDirectory() as scratch:
        if args.folder:
            return check(reader, args.folder)
        random.seed(1)
        if args.mailbox_mb:
            return time_mailbox(Path(scratch), args.mailbox_mb)
        time_readers(reader, Path(scratch))
        time_import(Path(scratch), args.export_mb)
    return 0


if __name__ == "__main__":
    sys.exit(main())

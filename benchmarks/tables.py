"""Are questions about tables answered rightly, and are other questions left alone?

    python benchmarks/tables.py questions --model builtin/granite-4.0-350m [--set held-out]
    python benchmarks/tables.py mistakes
    python benchmarks/tables.py speed [--rows 1000000]

`questions` asks table_questions/SET.txt about the sheets of table_sheets.py, which are all in one collection.
`mistakes` asks the questions of dialogues/ beside those sheets, and counts those sent to a table.
`speed` times questions about one large CSV file. Only `questions` needs a model.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from table_sheets import Sheets

from agent_smith.api import AgentSmith, Message

HERE = Path(__file__).parent
REFUSAL = "I could not compute"


def result_rows(answer):
    lines = [line for line in answer.split("\n") if line.startswith("| ")][2:]
    return [[re.sub(r"(?<=\d),(?=\d{3})|\\", "", cell) for cell in line[2:-2].split(" | ")] for line in lines]


def computed_text(events):
    """A computed answer comes in one piece. A model's own is not waited for."""
    text = ""
    with closing(events):
        for event in events:
            sources = event.grounding.sources if event.type == "started" else ()
            text += event.text if event.type == "text" else ""
            if (sources and not sources[0].id.startswith("computed-")) or 0 < len(text) < 20:
                break
    return text


def same(cell, value):
    if isinstance(value, str):
        return cell == value
    return bool(re.fullmatch(r"-?[\d.]+", cell)) and abs(abs(float(cell)) - value) < 0.0051


def verdict(answer, expected):
    rows = result_rows(answer)
    if expected is None:
        return "right" if answer.startswith(REFUSAL) else "WRONG" if rows else "not routed"
    if not rows:
        return "declined" if answer.startswith(REFUSAL) else "not routed"
    held = all(
        any(all(any(same(cell, value) for cell in row) for value in one) for row in rows) for one in expected
    )
    return "right" if held and (len(rows) == len(expected) or "Ties are" in answer) else "WRONG"


def questions(smith, folder, args):
    sheets = Sheets(folder)
    sheets.first() if args.set == "development" else sheets.second()
    smith.ingest("sheets", folder)
    counts, history = {"plain": Counter(), "several steps": Counter()}, []
    for line in (HERE / f"table_questions/{args.set}.txt").read_text("utf-8").splitlines():
        if line.startswith("#") or not re.search(args.only, line):
            continue
        ask, sql = line.lstrip(">! ").split(" | ")
        history = [*(history if line[0] == ">" else []), Message.of("user", ask)]
        start = time.perf_counter()
        answer = computed_text(smith.stream(history, model=args.model))
        history.append(Message.of("assistant", answer))
        found = verdict(answer, None if sql == "none" else sheets.clean.execute(sql).fetchall())
        counts["several steps" if line[0] == "!" else "plain"][found] += 1
        print(f"{time.perf_counter() - start:6.2f} s  {found:10}  {ask}", file=sys.stderr)
        if args.verbose and (found != "right" or args.verbose > 1):
            print("    " + " ".join(re.sub(r"(?m)^\|.*", "", answer).split())[:420], file=sys.stderr)
    print(json.dumps(counts))


def mistakes(smith, folder, args):
    sheets = Sheets(folder)
    sheets.first()
    sheets.second()
    smith.ingest("sheets", folder)
    asked = routed = 0
    for path in [*sorted((HERE / "dialogues").rglob("*.json")), *args.dialogues]:
        for dialogue in json.loads(path.read_text("utf-8")):
            history = []
            for turn in dialogue:
                history.append(Message.of("user", turn["ask"]))
                answer = smith.ask(history, model="builtin/quote").text
                history.append(Message.of("assistant", "See the manual."))
                asked += 1
                if answer.startswith(REFUSAL) or "Computed from" in answer:
                    routed += 1
                    print(f"{turn['ask']}\n    {answer[:150]!r}", file=sys.stderr)
    print(json.dumps({"asked": asked, "sent to a table": routed}))


def speed(smith, folder, args):
    pick = random.Random(1)
    with (folder / "sales.csv").open("w") as file:
        file.write("Id,Date,Shop,Item,Units,Amount\n")
        for number in range(args.rows):
            day = f"2025-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"
            shop, item = pick.choice(["Leeds", "York", "Bath"]), pick.choice(["Tea", "Jam", "Rice", "Oats"])
            file.write(f"S{number},{day},{shop},{item},{pick.randint(1, 50)},{pick.uniform(1, 900):.2f}\n")
    start = time.perf_counter()
    status = smith.ingest("sheets", folder)[0]
    print(f"{time.perf_counter() - start:6.2f} s  indexing {status.error or ''}")
    for ask in (
        "How many rows are in sales.csv?",
        "What is the total amount in York?",
        "Average units per month for Tea",
        "Which item has the highest total amount?",
        "What is the median amount of sales in March?",
        "Which sale has the highest amount?",
        "What is the amount of S4242?",
    ):
        start, used = time.perf_counter(), time.process_time()
        answer = smith.ask(ask, model="builtin/quote").text
        assert "Computed from" in answer, answer
        print(
            f"{time.perf_counter() - start:6.2f} s  {time.process_time() - used:5.2f} s of processor  {ask}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["questions", "mistakes", "speed"])
    parser.add_argument("--model", default="builtin/granite-4.0-350m")
    parser.add_argument("--set", default="development", choices=["development", "development-2", "held-out"])
    parser.add_argument("--only", default="", metavar="PATTERN", help="ask only the lines that match")
    parser.add_argument("--dialogues", type=Path, nargs="*", default=[], help="more ordinary questions")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--data-dir", type=Path, help="keep the sheets and their index here for the next run")
    parser.add_argument("--verbose", "-v", action="count", default=0)
    args = parser.parse_args()
    settings = {
        "web": {"enabled": False},
        "knowledge": {"shipped": False, "embedder": "none" if args.measure == "speed" else "builtin"},
    }
    with tempfile.TemporaryDirectory() as scratch:
        root = args.data_dir or Path(scratch)
        (folder := root / "sheets").mkdir(parents=True, exist_ok=True)
        with AgentSmith(data_dir=root / "data", settings=settings) as smith:
            globals()[args.measure](smith, folder, args)


if __name__ == "__main__":
    main()

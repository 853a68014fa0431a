"""How often a question takes one of the library's or the past's routes, rightly or by mistake, and how fast.

Ordinary questions are asked of one folder, each after the earlier ones of its dialogue. No model runs.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_smith import AgentSmith, Message
from agent_smith.question import reading
from agent_smith.question.frames import FRAMED

HERE = Path(__file__).parent
STEPS = ("library", "conversations", "memory offer")
TIMED = (
    "How many files do you have?",
    "Which files mention Tern?",
    "What changed this week?",
    "Give me an overview of my notes",
    "What did I do last week?",
    "List all the vessels and their ports",
)


def opened(scratch, embedder):
    config = {
        "providers": {"ollama": {"base_url": "http://127.0.0.1:1"}},
        "web": {"enabled": False},
        "knowledge": {"embedder": embedder, "shipped": False},
    }
    Path(scratch, "config.yaml").write_text(json.dumps(config), encoding="utf-8")
    return AgentSmith(Path(scratch, "config.yaml"), data_dir=Path(scratch, "data"))


def ordinary_questions(files):
    for file in files:
        if file.suffix == ".jsonl":
            yield from (
                [Message.of("user", json.loads(line)["text"])]
                for line in file.read_text("utf-8").splitlines()
            )
            continue
        for dialogue in json.loads(file.read_text("utf-8")):
            history = []
            for turn in dialogue:
                yield [*history, Message.of("user", turn["ask"])]
                history += [Message.of("user", turn["ask"]), Message.of("assistant", "I see.")]


def routing(folder, files, embedder):
    with TemporaryDirectory() as scratch, opened(scratch, embedder) as smith:
        smith.ingest("manual", folder)
        library, read, entered, changed = smith._app.library, Counter(), Counter(), Counter()
        questions, confirming = list(ordinary_questions(files)), []
        for *history, last in questions:
            wants = library.read_question(last.text, history).wants
            read[wants] += 1
            start = time.process_time()
            reading._confirmed(wants, last.text[:200], False)
            confirming.append(time.process_time() - start)
            if wants != "fact":
                answer = smith.ask([*history, last], model="builtin/quote")
                if set(STEPS) & answer.receipt.seconds.keys() and wants != "summary":
                    entered[wants] += 1
                    sources = answer.grounding.sources
                    changed[wants] += bool(
                        any(not one.collection for one in sources)
                        or answer.notices
                        or answer.grounding.memory_offer
                    )
                    print(f"    {wants}: {last.text[:100]}")
        print(f"  {len(questions):,} ordinary questions; {read['computation']} read as a computation")
        print(f"  added to reading one: {statistics.mean(confirming) * 1000:.2f} ms")
        special = json.loads((HERE / "library_questions.json").read_text("utf-8"))
        for kind in FRAMED:
            right = sum(library.read_question(text).wants == kind for text in special[kind])
            print(
                f"  {kind:10} read rightly: {right} of {len(special[kind])};"
                f" ordinary ones read so: {read[kind]}; with any effect on the reply: {changed[kind]}"
            )
        dated = sum(entered[kind] for kind in entered if kind not in FRAMED)
        print(f"  dated notes looked for by mistake: {dated}")


def speed(count):
    """Of a process that follows its folders, as a server does."""
    chance, words = random.Random(0), [f"wörd{n}" if n % 50 == 0 else f"word{n}" for n in range(5000)]
    with TemporaryDirectory() as scratch, opened(scratch, "none") as smith:
        for n in range(count):
            name = ("fleet/{n}", "journal/{day}", "other/{n}")[min(n // 50, 2)]
            path = Path(scratch, "notes", name.format(n=n, day=date.today() - timedelta(n % 50)) + ".md")
            path.parent.mkdir(parents=True, exist_ok=True)
            start = f"# Tern {n}\n\nVessel of port {n}.\n\n" * (n < 50)
            path.write_text(start + " ".join(chance.choices(words, k=500)), encoding="utf-8")
        smith.ingest("notes", Path(scratch, "notes"))
        smith._app.library.start()
        while smith._app.library.collection("notes").progress:
            time.sleep(0.2)
        for text in TIMED:
            seconds = [smith.ask(text, model="builtin/quote").receipt.seconds["library"] for _ in range(3)]
            print(f"  {count:,} files of 4 KB, {text} {min(seconds) * 1000:,.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the documents to ask about")
    parser.add_argument("questions", type=Path, nargs="*", help="more dialogues (.json) or queries (.jsonl)")
    parser.add_argument("--files", type=int, nargs="*", default=[150, 5000], help="sizes of library to time")
    args = parser.parse_args()
    for embedder in ("builtin", "none"):
        print(f"embedder: {embedder}")
        routing(args.folder, [*sorted(HERE.glob("dialogues/**/*.json")), *args.questions], embedder)
    for count in args.files:
        speed(count)


if __name__ == "__main__":
    main()

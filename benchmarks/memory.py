"""Memory: ranking quality, what recall decides, the injection filter's false refusals, and speed.

python benchmarks/memory.py ranking FOLDER     memories.jsonl, queries.jsonl and qrels.tsv, by profile
python benchmarks/memory.py decisions          the cases in memory_cases.json
python benchmarks/memory.py filter FILE...     JSON lines whose `text` is harmless
python benchmarks/memory.py speed FOLDER       10,000 memories, made of that folder's
"""

import argparse
import csv
import json
import math
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

from retrieval_sets import read_lines

from agent_smith.config import Config
from agent_smith.memory.injection import find_injection
from agent_smith.memory.memories import Memories
from agent_smith.memory.records import NewMemory
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.question.reading import read_question
from agent_smith.store import open_database


def report(label, outcomes):
    print(f"{label:62} {sum(outcomes):4} of {len(outcomes)}")


def ranking(memories, embedder, folder):
    names = {
        memories.add(row["profile"], NewMemory(row["text"])).id: row["_id"]
        for row in read_lines(folder / "memories.jsonl")
    }
    judged = defaultdict(set)
    with (folder / "qrels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            judged[row["query-id"]].add(row["corpus-id"])
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    scores = []
    for query in read_lines(folder / "queries.jsonl"):
        right = judged[query["_id"]]
        hits = memories.search(query["profile"], read_question(query["text"], (), embedder), k=10).hits
        found = sum(gain for gain, hit in zip(gains, hits, strict=False) if names[hit.id] in right)
        scores.append(found / sum(gains[: len(right)]))
    print(f"nDCG@10 {statistics.mean(scores):.3f} over {len(scores)} questions")


def decisions(memories, embedder):
    cases = json.loads(Path(__file__).with_name("memory_cases.json").read_text(encoding="utf-8"))
    facts = [
        (memories.add("p", NewMemory(text)).id, question, newer) for text, question, newer in cases["facts"]
    ]
    corrections = [
        (memories.add("p", NewMemory("See the handbook.", "correction", question)).id, reworded, other)
        for question, reworded, other in cases["corrections"]
    ]

    def recall(question):
        return memories.recall("p", read_question(question, (), embedder), local=False)

    def ids(sources):
        return [source.id for source in sources]

    def offer(text):
        memory = memories.add("p", NewMemory(text))
        similar = memories.resembling(memory)
        memories.forget("p", memory.id)
        return ids(similar)

    report("a fact is sent for its question", [key in ids(recall(q).memories) for key, q, _ in facts])
    report("a newer fact offers to replace the old one", [offer(new)[:1] == [key] for key, _, new in facts])
    report(
        "a correction leads for its question in other words",
        [key in ids(recall(q).corrections) for key, reworded, _ in corrections for q in reworded],
    )
    report(
        "a correction leads for another question on its subject",
        [key in ids(recall(other).corrections) for key, _, other in corrections],
    )
    unanswered = cases["unrelated"] + [other for *_, other in corrections]
    report("high confidence with no answer in memory", [recall(q).confidence == "high" for q in unanswered])


def speed(memories, embedder, folder):
    texts = [row["text"] for row in read_lines(folder / "memories.jsonl")]
    for text in islice(cycle(texts), 10_000):
        memories.add("p", NewMemory(text))
    questions = [row["text"] for row in read_lines(folder / "queries.jsonl")][:200]

    def recall(question):
        memories.recall("p", read_question(question, (), embedder), local=True)

    def milliseconds(step, before=lambda: None):
        times = []
        for question in questions:
            before()
            start = time.perf_counter()
            step(question)
            times.append(1000 * (time.perf_counter() - start))
        return statistics.median(times)

    recall("warm up")
    steady = milliseconds(recall)
    print(f"recall among 10,000 memories      {steady:5.1f} ms")
    if embedder:
        alone = milliseconds(lambda question: embedder.embed([question], "query"))
        print(f"embedding the question alone      {alone:5.1f} ms (recall: {steady / alone:.1f} times that)")
    written = milliseconds(recall, before=lambda: memories.add("p", NewMemory(texts[0])))
    print(f"the first recall after a write    {written:5.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    measures = {"ranking": ranking, "decisions": decisions, "speed": speed}
    parser.add_argument("measure", choices=[*measures, "filter"])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--keywords-only", action="store_true")
    args = parser.parse_args()
    if args.measure == "filter":
        for path in args.paths:
            report(f"refused in {path.name}", [bool(find_injection(row["text"])) for row in read_lines(path)])
        return
    embedder = None if args.keywords_only else EmbedderLoader(Config()).fetched()
    with tempfile.TemporaryDirectory() as folder:
        memories = Memories(open_database(Path(folder)), lambda: embedder, lambda *_: None)
        measures[args.measure](memories, embedder, *args.paths)
        memories.close()
        memories.database.close()


if __name__ == "__main__":
    main()

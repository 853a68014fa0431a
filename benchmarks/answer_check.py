"""How often the answer check catches a false figure, and how often it cries wolf, on reference answers.

    python benchmarks/answer_check.py FOLDER [--show]

FOLDER holds corpus.jsonl, qrels.tsv and queries.jsonl, whose rows have `answer` and `history`.
"""

import argparse
import csv
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from retrieval_sets import read_lines

from agent_smith.agent.check.answer_check import check_answer, statements
from agent_smith.messages import Source
from agent_smith.text.terms import terms

DISTRACTORS = 3
# Found without the check's own patterns, so that what those overlook counts as a miss.
FIGURE = re.compile(r"\d+(?!\. [A-Z*])")


def as_sources(passages):
    return [Source("docs", p["_id"], "", p["title"], p["text"], number=n) for n, p in enumerate(passages, 1)]


def falsify(answer, passages, rng):
    """The answer with one digit changed in a figure that it took from a passage, and where that digit is."""
    stated = set(re.findall(r"\d+", " ".join(passage["text"] for passage in passages)))
    figures = [match for match in FIGURE.finditer(answer) if match[0] in stated]
    if not figures:
        return None
    at = rng.choice(figures).end() - 1
    digit = rng.choice([digit for digit in "123456789" if digit != answer[at]])
    return answer[:at] + digit + answer[at + 1 :], at


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each mark on a reference answer")
    args = parser.parse_args()

    corpus = {row["_id"]: row for row in read_lines(args.folder / "corpus.jsonl")}
    vocabulary = {key: set(terms(row["text"])) for key, row in corpus.items()}
    judged = defaultdict(list)
    with (args.folder / "qrels.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            judged[row["query-id"]].append(row["corpus-id"])

    rng, n = random.Random(0), Counter()
    for query in read_lines(args.folder / "queries.jsonl"):
        answer, right = query["answer"], [corpus[key] for key in judged[query["_id"]]]
        asked = "\n".join([*(m["content"] for m in query["history"] if m["role"] == "user"), query["text"]])
        wanted, right_texts = set(terms(query["text"])), {passage["text"] for passage in right}
        others = [key for key in corpus if corpus[key]["text"] not in right_texts]
        near = [
            corpus[key] for key in sorted(others, key=lambda k: -len(wanted & vocabulary[k]))[:DISTRACTORS]
        ]

        check = check_answer(answer, as_sources(right), asked)
        n["answers"] += 1
        n["marked"] += bool(check.unsupported)
        n["statements"] += len(statements(answer))
        n["linked"] += len(check.supported)
        for mark in check.unsupported if args.show else ():
            print(f"{mark.kind}: {mark.text} | {answer[max(mark.start - 50, 0) : mark.end + 30]!r}")

        mixed = check_answer(answer, as_sources(near + right), asked).supported
        n["links"] += len(mixed)
        n["right links"] += sum(link.source > DISTRACTORS for link in mixed)
        n["false links"] += len(check_answer(answer, as_sources(near), asked).supported)

        if falsified := falsify(answer, right, rng):
            false_answer, at = falsified
            marks = check_answer(false_answer, as_sources(right), asked).unsupported
            n["falsified"] += 1
            n["caught"] += any(mark.start <= at < mark.end for mark in marks)

    for label, part, whole in [
        ("falsified figures that are marked", "caught", "falsified"),
        ("reference answers with a mark", "marked", "answers"),
        ("sentences linked, given the judged passages", "linked", "statements"),
        ("links to a judged passage, among near misses", "right links", "links"),
        ("sentences linked, given only near misses", "false links", "statements"),
    ]:
        print(f"{label:48} {n[part]:5} of {n[whole]:5}  {n[part] / n[whole]:6.1%}")


if __name__ == "__main__":
    main()

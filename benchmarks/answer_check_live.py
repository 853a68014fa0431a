"""The answer check on a real model's answers, through a running server that has ingested DOCUMENTS.

    python benchmarks/answer_check_live.py record URL MODEL DIALOGUES.json ANSWERS.jsonl
    python benchmarks/answer_check_live.py score ANSWERS.jsonl DOCUMENTS

DIALOGUES is a list of dialogues, each a list of {"ask", "expect"}. An answer is right if it holds `expect`.
A mark counts as an invention if its text is nowhere in DOCUMENTS, not only missing from the passages sent.
"""

import json
import sys
from collections import Counter
from pathlib import Path

import httpx2

from agent_smith.agent.check.answer_check import check_answer
from agent_smith.messages import Source


def record(url, model, dialogues, answers):
    with Path(answers).open("a", encoding="utf-8") as file:
        for dialogue in json.loads(Path(dialogues).read_text(encoding="utf-8")):
            messages = []
            for turn in dialogue:
                messages.append({"role": "user", "content": turn["ask"]})
                body = {"model": model, "messages": messages, "web_search": False, "max_tokens": 160}
                response = httpx2.post(f"{url}/v1/chat/completions", json=body, timeout=900, trust_env=False)
                reply = response.raise_for_status().json()
                row = {
                    "asked": [message["content"] for message in messages[::2]],
                    "expect": turn["expect"],
                    "answer": reply["choices"][0]["message"]["content"],
                    "sources": reply["grounding"]["sources"],
                }
                messages.append({"role": "assistant", "content": row["answer"]})
                print(json.dumps(row), file=file, flush=True)


def score(answers, documents):
    files = (path for path in Path(documents).rglob("*") if path.is_file())
    everything = "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in files).lower()
    n = Counter()
    for row in map(json.loads, Path(answers).read_text(encoding="utf-8").splitlines()):
        if not row["sources"]:
            continue
        sources = [Source(**source) for source in row["sources"]]
        marks = {
            mark.text for mark in check_answer(row["answer"], sources, "\n".join(row["asked"])).unsupported
        }
        verdict = "right" if row["expect"] in row["answer"] else "wrong"
        n[verdict] += 1
        n[f"{verdict} marked"] += bool(marks)
        n["marks"] += len(marks)
        n["inventions"] += sum(mark.lower() not in everything for mark in marks)
        print(f"{verdict}  {row['asked'][-1]}  {sorted(marks)}", file=sys.stderr)
    print(f"wrong answers with a mark   {n['wrong marked']} of {n['wrong']}")
    print(f"right answers with a mark   {n['right marked']} of {n['right']}")
    print(f"marks that are inventions   {n['inventions']} of {n['marks']}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", url, model, dialogues, answers]:
            record(url, model, dialogues, answers)
        case ["score", answers, documents]:
            score(answers, documents)
        case _:
            sys.exit(__doc__)

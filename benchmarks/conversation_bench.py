"""Whether grounded answers are right, and how long a person waits for them.

Plays each dialogue through the official OpenAI SDK, resending the plain history as any client
does. --pause is the time spent reading and typing between turns. Prints a line a turn, then one
JSON object. A dialogue is a list of turns, and a turn has:

ask      the question
expect   optional. The answer is `right` if it holds this text, or one of a list. Letter case and
         thousands separators do not count.
needs    optional, a list of {file, page?, text?}. The turn has `reached` its evidence if each is among
         the reply's `grounding.sources`. Without it, the sources must hold `expect`.

`reached` needs no real model: a stand-in will do. `high` counts the turns of that confidence, and
`high_reached` those of them that reached their evidence.
"""

import argparse
import json
import re
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import PurePosixPath

from openai import OpenAI


def plain(text: str) -> str:
    return " ".join(re.sub(r"(?<=\d),(?=\d{3})", "", text).casefold().split())


def holds(text: str, expect: str | list[str]) -> bool:
    """A figure counts only whole: 12 is not in 125 or 12.5."""
    for wanted in map(plain, [expect] if isinstance(expect, str) else expect):
        before = r"(?<![\d.])" if wanted[0].isdigit() else ""
        after = r"(?!\d|\.\d*[1-9])" if wanted[-1].isdigit() else ""
        if re.search(before + re.escape(wanted) + after, plain(text)):
            return True
    return False


def meets(source: dict, need: dict) -> bool:
    return (
        PurePosixPath(source["source"]).name == need["file"]
        and need.get("page") in (None, source.get("page"))
        and ("text" not in need or holds(source["text"], need["text"]))
    )


def reached(sources: list[dict], turn: dict) -> bool:
    if "needs" in turn:
        return all(any(meets(source, need) for source in sources) for need in turn["needs"])
    return holds("\n".join(source["text"] for source in sources), turn["expect"])


@dataclass
class Played:
    wait: float  # seconds to the first word
    total: float
    characters: int  # of evidence
    reached: bool
    high: bool
    right: bool | None  # None if the turn expects nothing


def play(
    client: OpenAI, model: str, dialogues: list, body: dict | None = None, pause: float = 0
) -> list[Played]:
    played = []
    for dialogue in dialogues:
        messages = []
        for turn in dialogue:
            messages.append({"role": "user", "content": turn["ask"]})
            start, wait, answer, grounding = time.perf_counter(), None, "", {"sources": []}
            for chunk in client.chat.completions.create(
                model=model, messages=messages, stream=True, extra_body=body
            ):
                grounding = getattr(chunk, "grounding", None) or grounding
                if chunk.choices and (text := chunk.choices[0].delta.content):
                    wait = wait or time.perf_counter() - start
                    answer += text
            total = time.perf_counter() - start
            messages.append({"role": "assistant", "content": answer})
            one = Played(
                wait or total,
                total,
                sum(len(source["text"]) for source in grounding["sources"]),
                reached(grounding["sources"], turn),
                grounding.get("confidence") == "high",
                holds(re.sub(r"\[\d+\]", "", answer), turn["expect"]) if "expect" in turn else None,
            )
            played.append(one)
            verdict = {True: "right", False: "WRONG", None: ""}[one.right]
            evidence = "reached" if one.reached else "MISSED"
            print(f"{one.wait:6.2f} s  {evidence:7}  {verdict:5}  {turn['ask'][:150]}", file=sys.stderr)
            time.sleep(pause)
    return played


def summary(played: list[Played]) -> dict:
    return {
        "turns": len(played),
        "reached": sum(one.reached for one in played),
        "graded": sum(one.right is not None for one in played),
        "right": sum(bool(one.right) for one in played),
        "high": sum(one.high for one in played),
        "high_reached": sum(one.high and one.reached for one in played),
        "median_evidence_characters": round(statistics.median(one.characters for one in played)),
        "median_wait_s": round(statistics.median(one.wait for one in played), 2),
        "worst_wait_s": round(max(one.wait for one in played), 2),
        "median_total_s": round(statistics.median(one.total for one in played), 2),
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("base_url")
    parser.add_argument("model")
    parser.add_argument("dialogues", type=argparse.FileType(encoding="utf-8"))
    parser.add_argument("--key", default="none")
    parser.add_argument("--body", type=json.loads, help="JSON to add to each request")
    parser.add_argument("--pause", type=float, default=0.0)
    parser.add_argument("--limit", type=int, help="play only the first N dialogues")
    args = parser.parse_args()
    client = OpenAI(base_url=args.base_url, api_key=args.key, max_retries=0, timeout=900)
    played = play(client, args.model, json.load(args.dialogues)[: args.limit], args.body, args.pause)
    print(json.dumps(summary(played)))


if __name__ == "__main__":
    main()

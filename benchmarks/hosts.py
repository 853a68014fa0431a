"""Conversations on two real llama.cpp servers behind nginx: by the conversation key, and by round robin.

Needs nginx, and the built-in model. Each set-up gets new servers and the same conversations.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path
from statistics import mean

from engine import prose, timed, user
from harness import serving

sys.path.insert(0, str(Path(__file__).parents[1]))

from agent_smith.providers.builtin.installed import find_installed
from tests.support.llama_server import llama_server
from tests.support.nginx import balancing


def one_round(server, chats, questions):
    """For each conversation, the tokens that the model read and the seconds to the first word."""
    results = []
    for messages, question in zip(chats, questions, strict=True):
        messages.append(user(question))
        wait, _, usage = timed(server, "pool", messages, 1)
        messages.append({"role": "assistant", "content": "Noted."})
        results.append((usage["prompt_tokens"] - usage["prompt_tokens_details"]["cached_tokens"], wait))
    return results


def report(label, results):
    if results:
        tokens, wait = map(mean, zip(*results, strict=True))
        print(f"| {label} | {len(results)} | {tokens:.0f} | {wait:.2f} s |", flush=True)


def measure(gguf, rounds, hashed):
    name = "By key" if hashed else "Round robin"
    with (
        tempfile.TemporaryDirectory() as folder,
        llama_server(gguf) as first,
        llama_server(gguf) as second,
        balancing(Path(folder), [first.url, second.url], hashed) as balancer,
    ):
        config = {
            "providers": {"pool": {"kind": "openai", "base_url": f"{balancer.url}/v1"}},
            "knowledge": {"enabled": False, "embedder": "none"},
        }
        with serving(Path(folder, "data"), config) as server:
            opening, *follow_ups, after_failure, later = rounds
            chats = [[] for _ in opening]
            one_round(server, chats, opening)
            report(name, [turn for questions in follow_ups for turn in one_round(server, chats, questions)])
            if not hashed:
                return
            hosts = balancer.answered(len(chats))[: len(chats)]
            lost = first if hosts[0] == first.url else second
            lost.kill()
            results = list(zip(hosts, one_round(server, chats, after_failure), strict=True))
            report("One host down: its conversations", [turn for host, turn in results if host == lost.url])
            report("One host down: the others", [turn for host, turn in results if host != lost.url])
            report("One host down: the turn after", one_round(server, chats, later))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="granite-4.0-350m", help="a built-in model's name")
    parser.add_argument(
        "--conversations", type=int, default=7, help="odd, or round robin would keep them in place"
    )
    args = parser.parse_args()
    if (model := find_installed(args.model)) is None:
        parser.error(f"{args.model} is not installed: see `agent-smith models list`")
    random.seed(0)
    rounds = [[prose(words) for _ in range(args.conversations)] for words in (300, 40, 40, 40, 40, 40)]
    print("| Set-up | Turns | Tokens read a turn | First word |")
    for hashed in (False, True):
        measure(model.path, rounds, hashed)


if __name__ == "__main__":
    main()

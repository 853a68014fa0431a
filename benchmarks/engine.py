"""The built-in engine beside Ollama, on the same GGUF, both through one agent-smith server.

python scripts/real_ollama.py python benchmarks/engine.py
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import ENVIRONMENT, command, serving

WORDS = Path(__file__).parents[1].joinpath("LICENSE").read_text(encoding="utf-8").split()
PROVIDERS = ("builtin", "ollama")


def prose(words):
    """Begins with a number, so that no cache has seen it."""
    start = random.randrange(len(WORDS) - words)
    return f"Note {random.randrange(10**6)}. {' '.join(WORDS[start : start + words])}"


def timed(server, model, messages, limit):
    """Seconds to the first word and from it to the last, and the usage."""
    body = {"model": model, "messages": messages, "max_tokens": limit, "temperature": 0, "stream": True}
    times, start = [], time.perf_counter()
    with server.http.stream(
        "POST", "/v1/chat/completions", json={**body, "stream_options": {"include_usage": True}}
    ) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if line.startswith("data: {"):
                chunk = json.loads(line[6:])
                if any(choice["delta"].get("content") for choice in chunk["choices"]):
                    times.append(time.perf_counter())
    times = times or [time.perf_counter()]
    return times[0] - start, times[-1] - times[0], chunk["usage"]


def user(text):
    return {"role": "user", "content": text}


def reading(server, model, text):
    first, _, usage = timed(server, model, [user(f"{text}\n\nWhat is this about?")], 1)
    return usage["prompt_tokens"] / first  # with the cached system prompt, for both


def writing(server, model, _text):
    _, seconds, usage = timed(server, model, [user("Write a story of 500 words about a lighthouse.")], 96)
    return (usage["completion_tokens"] - 1) / max(seconds, 1e-3)


def taking_turns(server, model, histories):
    """The waits of the second round; the first has each history read."""
    chats = [
        [user(text), {"role": "assistant", "content": "Noted."}, user("Name one word of it.")]
        for text in histories
    ]
    for _ in range(2):
        results = [timed(server, model, messages, 4) for messages in chats]
        for messages in chats:
            messages += [{"role": "assistant", "content": "License."}, user("Name another.")]
    return median(first for first, _, _ in results), median(usage["prompt_tokens"] for _, _, usage in results)


def cold_prompt(folder, model):
    """A new process with default settings, which loads the embedder and the model."""
    arguments = command(folder, {}, "--model", model, "--stream", "--prompt", "What is a goroutine?")
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    with subprocess.Popen(arguments, env=ENVIRONMENT, stdout=subprocess.PIPE, **quiet) as process:
        if not os.read(process.stdout.fileno(), 1):
            raise SystemExit(f"{model} gave no answer")
        seconds = time.perf_counter() - start
        process.terminate()
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="granite-4.0-350m", help="its name, both built in and in Ollama")
    parser.add_argument("--ollama", default=os.environ.get("TEST_OLLAMA_URL", "http://127.0.0.1:11434"))
    args = parser.parse_args()
    models = [f"{provider}/{args.model}" for provider in PROVIDERS]
    config = {
        "providers": {"ollama": {"base_url": args.ollama}},
        "knowledge": {"enabled": False, "embedder": "none"},
        "agent": {"read_ahead": False},
    }
    with tempfile.TemporaryDirectory() as folder:
        with serving(Path(folder, "server"), config) as server:
            print(f"Server start: {server.start_seconds:.2f} s, {server.megabytes:.0f} MB", flush=True)
            for model in models:
                timed(server, model, [user("Hello")], 1)
            for measure in (reading, writing):
                rounds = [
                    [measure(server, model, text) for model in models] for text in map(prose, [600] * 3)
                ]
                ours, theirs = map(median, zip(*rounds, strict=True))
                name = measure.__name__.capitalize()
                print(f"{name}, tokens a second: built in {ours:.0f}, Ollama {theirs:.0f}", flush=True)
            histories = [prose(1600) for _ in range(3)]
            (ours, tokens), (theirs, _) = (taking_turns(server, model, histories) for model in models)
            print(
                f"Three conversations of {tokens:,.0f} tokens taking turns, first word: "
                f"built in {ours:.2f} s, Ollama {theirs:.2f} s, {theirs / ours:.0f} times sooner",
                flush=True,
            )
        first, *later = (cold_prompt(Path(folder, "terminal"), models[0]) for _ in range(4))
        print(f"Cold --prompt, first word: {median(later):.2f} s; {first:.2f} s in a new data folder")


if __name__ == "__main__":
    main()

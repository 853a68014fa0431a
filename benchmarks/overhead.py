"""What agent-smith itself costs, in front of a stand-in model, beside the floor and Open WebUI."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

from harness import command, free_port, running, script, seconds_to_run, serving, wait_until_indexed
from open_webui import knowledge, open_webui

MODEL = "paced:latest"


def relay(url, *flags):
    arguments = script("relay", url, MODEL, *flags)
    return json.loads(subprocess.run(arguments, stdout=subprocess.PIPE, check=True).stdout)


def grounded_first_token_ms(server, path, questions, extra, history=(), pause=0):
    waits = []
    for question in questions:
        messages = [*history, {"role": "user", "content": question}]
        body = {"model": MODEL, "stream": True, "messages": messages, **extra}
        start = time.perf_counter()
        with server.http.stream("POST", path, json=body) as response:
            arrivals = [time.perf_counter() for piece in response.iter_bytes() if b"tok " in piece]
        waits.append(arrivals[0] - start)
        time.sleep(pause)
    return statistics.median(waits) * 1e3


def ours(args, ollama_url, questions):
    data, config = args.work / "agent-smith", {"providers": {"ollama": {"base_url": ollama_url}}}
    seconds_to_run(command(data, config, "--ingest", "--collection", "docs", "--source", args.docs))
    figures, starts = {}, []
    for _ in range(5):
        with serving(data, config) as server:
            starts.append(server.start_seconds)
    with serving(data, config) as server:
        if not server.http.get("/v1/rag/memory", params={"profile_id": "busy"}).json()["data"]:
            for number, question in enumerate(questions[:50]):
                note = {"profile_id": "busy", "text": f"In week {number} we settled this: {question}"}
                server.http.post("/v1/rag/remember", json=note).raise_for_status()
        wait_until_indexed(server)
        path = "/v1/chat/completions"
        figures["grounded_first_token_ms"] = grounded_first_token_ms(
            server, path, questions, {"profile_id": "busy"}
        )
        figures["grounded_rss_mb"] = server.megabytes
        answer = {"role": "assistant", "content": "An answer of an ordinary length. " * 15}
        history = [one for q in (questions * 2)[:199] for one in ({"role": "user", "content": q}, answer)]
        figures["turn_200_first_token_ms"] = grounded_first_token_ms(server, path, questions, {}, history)
        figures |= relay(server.url + path, "--pid", server.pid, "--body", '{"collections": []}')
        # Other text, or its vectors would be known already.
        files = [
            ("files", (file.name, file.read_bytes().replace(b"the ", b"a ")))
            for file in args.docs.glob("*.md")
        ]
        server.http.post("/api/collections/more/upload", files=files).raise_for_status()
        figures["during_ingest_first_token_ms"] = grounded_first_token_ms(
            server, path, questions[::-1], {}, pause=0.1
        )
        server.http.delete("/api/collections/more").raise_for_status()
    asks = [command(data, config, "--prompt", question) for question in questions[:7]]
    return {
        **figures,
        "start_s": statistics.median(starts),
        "help_s": statistics.median(seconds_to_run(command(data, config, "--help")) for _ in range(7)),
        "prompt_s": statistics.median(map(seconds_to_run, asks)),
    }


def theirs(args, ollama_url, questions):
    data = args.work / "open-webui"
    with open_webui(args.open_webui, data, ollama_url) as server:
        files = knowledge(server, "docs", args.docs)
    with open_webui(args.open_webui, data, ollama_url) as server:
        path = "/api/chat/completions"
        return {
            "grounded_first_token_ms": grounded_first_token_ms(server, path, questions[:30], files),
            "grounded_rss_mb": server.megabytes,
            **relay(server.url + path, "--pid", server.pid, "--key", server.key),
            "start_s": server.start_seconds,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="the Laravel manual")
    parser.add_argument("--work", type=Path, default=Path("build/bench").absolute(), help="keeps the indexes")
    parser.add_argument("--open-webui", type=Path, metavar="VENV")
    args = parser.parse_args()
    dialogues = json.loads((Path(__file__).parent / "dialogues/laravel.json").read_text(encoding="utf-8"))
    questions = [turn["ask"] for dialogue in dialogues for turn in dialogue]
    port = free_port()
    with running(script("paced_ollama", port), port, "/api/version") as ollama:
        columns = {
            "floor": relay(f"{ollama.url}/api/chat"),
            "agent-smith": ours(args, ollama.url, questions),
        }
        if args.open_webui:
            columns["Open WebUI"] = theirs(args, ollama.url, questions)
    print(f"{'':30}" + "".join(f"{name:>14}" for name in columns) + f"{'ahead by':>10}")
    for row, value in columns["agent-smith"].items():
        cells = "".join(
            f"{column[row]:14,.2f}" if column.get(row) else " " * 14 for column in columns.values()
        )
        peer = columns.get("Open WebUI", {}).get(row)
        ratio = peer and (value / peer if row == "burst_tokens_s" else peer / value)
        print(f"{row:30}{cells}" + (f"{ratio:9.1f}×" if ratio else ""))


if __name__ == "__main__":
    main()

"""The wait for the first token through `/v1/responses`, beside `/v1/chat/completions`.

Each question goes through both, in changing order, to a stand-in model. The figures are the median, and the
fifth percentile, which a busy machine moves less.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from harness import command, free_port, running, script, seconds_to_run, serving, wait_until_indexed

MODEL = "paced:latest"
CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"


def first_token_ms(server, path, body):
    content = json.dumps({"model": MODEL, "stream": True, **body})
    start = time.perf_counter()
    with server.http.stream(
        "POST", path, content=content, headers={"content-type": "application/json"}
    ) as reply:
        arrivals = [time.perf_counter() for piece in reply.iter_bytes() if b"tok " in piece]
    return (arrivals[0] - start) * 1e3


def compare(server, questions, turns, *, kept=False, **fields):
    history, previous = [], None
    for question in (questions * turns)[:turns]:
        body = {"model": MODEL, "input": question, "previous_response_id": previous, "collections": []}
        reply = server.http.post(RESPONSES, json=body).raise_for_status().json()
        said = reply["output"][0]["content"][0]["text"]
        history += [{"role": "user", "content": question}, {"role": "assistant", "content": said}]
        previous = reply["id"]
    waits = {CHAT: [], RESPONSES: []}
    for number, question in enumerate(questions):
        messages = [*history, {"role": "user", "content": question}]
        going_on = {"input": question, "previous_response_id": previous} if kept else {"input": messages}
        bodies = [(CHAT, {"messages": messages}), (RESPONSES, going_on)]
        for path, body in bodies[:: 1 if number % 2 else -1]:
            waits[path].append(first_token_ms(server, path, body | fields))
    row = []
    for percent in (50, 5):
        chat, responses = (statistics.quantiles(values, n=100)[percent - 1] for values in waits.values())
        row += [chat, responses, responses - chat]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path, help="the Laravel manual")
    parser.add_argument("--pairs", type=int, default=200)
    args = parser.parse_args()
    dialogues = json.loads((Path(__file__).parent / "dialogues/laravel.json").read_text(encoding="utf-8"))
    questions = ([turn["ask"] for dialogue in dialogues for turn in dialogue] * args.pairs)[: args.pairs]
    port = free_port()
    with (
        running(script("paced_ollama", port), port, "/api/version") as ollama,
        tempfile.TemporaryDirectory() as data,
    ):
        # Without the embedder and the ranker, whose time would drown the difference.
        config = {
            "providers": {"ollama": {"base_url": ollama.url}},
            "knowledge": {"embedder": "none", "shipped": False},
        }
        seconds_to_run(command(data, config, "--ingest", "--collection", "docs", "--source", args.docs))
        with serving(data, config) as server:
            wait_until_indexed(server)
            rows = {
                "no documents": compare(server, questions, 0, collections=[]),
                "with documents": compare(server, questions, 0),
                "turn 21, history sent": compare(server, questions, 20, collections=[]),
                "turn 21, previous_response_id": compare(server, questions, 20, kept=True, collections=[]),
            }
    print(f"{'milliseconds':32}{'median':>30}{'fifth percentile':>30}")
    print(" " * 32 + f"{'chat':>10}{'responses':>10}{'added':>10}" * 2)
    for name, row in rows.items():
        print(f"{name:32}" + "".join(f"{value:10.2f}" for value in row))


if __name__ == "__main__":
    main()

"""How long a person waits for the first word from a real model, and how often the answer is right.

api      an OpenAI client that resends the history
page     the page's routes, with Enter two seconds after the last key
web      as `api`, with a search on every turn that a stand-in answers in half a second
long     as `api`, with the dialogues run together into one conversation of 32 turns
"""

import argparse
import json
import statistics
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain, cycle, islice
from pathlib import Path

from harness import command, seconds_to_run, serving, wait_until_indexed
from open_webui import knowledge, open_webui

TYPING_PAUSE, PAGE_DEBOUNCE, SEARCH_SECONDS = 2.0, 0.4, 0.5


def listen(response, text_of, start):
    """The wait for the first text of a stream, and all its text."""
    wait, answer = None, ""
    for line in response.raise_for_status().iter_lines():
        if line.startswith("data: {") and (text := text_of(json.loads(line[6:]))):
            wait, answer = wait or time.perf_counter() - start, answer + text
    return wait, answer


def content_of(chunk):
    return chunk["choices"][0]["delta"].get("content") if chunk.get("choices") else None


def api_conversation(server, model, path="/v1/chat/completions", **extra):
    messages = []

    def ask(question):
        messages.append({"role": "user", "content": question})
        start, body = time.perf_counter(), {"model": model, "messages": messages, "stream": True, **extra}
        with server.http.stream("POST", path, json=body) as response:
            wait, answer = listen(response, content_of, start)
        messages.append({"role": "assistant", "content": answer})
        return wait, answer

    return ask


def page_conversation(server, model, passage_waits):
    post, place = server.http.post, {"parent_id": None}
    conversation = post("/api/conversations", json={"settings": {"model": model}}).json()["id"]
    url = f"/api/conversations/{conversation}/messages"

    def ask(question):
        draft = {**place, "parts": [{"type": "text", "text": question}]}
        time.sleep(PAGE_DEBOUNCE)
        post("/api/prepare", json={"conversation_id": conversation, **draft})
        time.sleep(TYPING_PAUSE - PAGE_DEBOUNCE)
        start = time.perf_counter()

        def text_of(event):
            if event["type"] == "started":
                passage_waits.append(time.perf_counter() - start)
            return event["type"] == "text" and event["text"]

        place["parent_id"] = post(url, json=draft).json()["answer"]["id"]
        with server.http.stream("GET", f"{url}/{place['parent_id']}/events") as response:
            return listen(response, text_of, start)

    return ask


@contextmanager
def slow_search_engine():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            time.sleep(SEARCH_SECONDS)
            snippet = "A forum thread in which people compare notes on this, and link to the manual. " * 2
            results = [
                {"url": f"https://example.org/{n}", "title": f"Thread {n}", "content": f"{snippet}{n}"}
                for n in range(5)
            ]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"results": results}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as engine:
        threading.Thread(target=engine.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{engine.server_port}"
        engine.shutdown()


def play(label, dialogues, new_conversation, pause):
    waits, right = [], 0
    for dialogue in dialogues:
        ask = new_conversation()
        for turn in dialogue:
            wait, answer = ask(turn["ask"])
            waits.append(wait)
            right += turn["expect"] in answer
            print(
                f"{wait:6.2f} s  {'right' if turn['expect'] in answer else 'WRONG'}  {turn['ask']}",
                file=sys.stderr,
            )
            time.sleep(pause)
    median = statistics.median(waits)
    print(
        f"{label:12} median {median:5.2f} s, worst {max(waits):5.2f} s, {right} of {len(waits)} right",
        flush=True,
    )
    return waits


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ollama", help="its URL")
    parser.add_argument("docs", type=Path)
    parser.add_argument("dialogues", type=Path)
    parser.add_argument("--model", default="bench:latest")
    parser.add_argument(
        "--modes", nargs="+", default=["api", "page", "web"], choices=["api", "page", "web", "long"]
    )
    parser.add_argument("--pause", type=float, default=5, help="seconds of reading between turns")
    parser.add_argument("--work", type=Path, default=Path("build/bench").absolute(), help="keeps the indexes")
    parser.add_argument("--open-webui", type=Path, metavar="VENV")
    args = parser.parse_args()
    dialogues = json.loads(args.dialogues.read_text(encoding="utf-8"))
    data, config = (
        args.work / "agent-smith",
        {"providers": {"ollama": {"base_url": args.ollama, "web_search": False}}},
    )
    seconds_to_run(command(data, config, "--ingest", "--collection", "docs", "--source", args.docs))
    waits, passage_waits = {}, []
    for mode in args.modes:
        with (
            slow_search_engine() as engine,
            serving(data, {**config, "web": {"backend": "searxng", "url": engine}}) as server,
        ):
            wait_until_indexed(server)
            extra = {"web": {"web_search": True}, "page": {"passage_waits": passage_waits}}.get(mode, {})
            begin = page_conversation if mode == "page" else api_conversation
            played = [list(islice(cycle(chain(*dialogues)), 32))] if mode == "long" else dialogues
            waits[mode] = play(mode, played, lambda: begin(server, args.model, **extra), args.pause)  # noqa: B023
    if passage_waits:
        usual, worst = statistics.median(passage_waits), max(passage_waits)
        print(f"The page has the best passage after {usual:.2f} s, at worst {worst:.2f} s")
    if long := waits.get("long"):
        growth = statistics.median(long[-10:]) / statistics.median(long[1:11])
        print(f"The last ten turns wait {growth:.2f}× as long as turns 2 to 11")
    if args.open_webui:
        with open_webui(args.open_webui, args.work / "open-webui", args.ollama) as server:
            files = knowledge(server, "docs", args.docs)
            peer = play(
                "Open WebUI",
                dialogues,
                lambda: api_conversation(server, args.model, "/api/chat/completions", **files),
                args.pause,
            )
        for mode, own in waits.items():
            median = statistics.median(peer) / statistics.median(own)
            print(f"{mode:12} median {median:.1f}× sooner, worst {max(peer) / max(own):.1f}× sooner")


if __name__ == "__main__":
    main()

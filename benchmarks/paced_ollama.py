"""A stand-in Ollama that costs almost nothing, so a benchmark sees the server in front of it.

It offers one chat model, `paced:latest`. A last message containing `tokens=N gap=SECONDS`
gets N tokens at that pace; any other gets five at once. --record appends each /api/chat
request body to FILE as a JSON line. With --reads, it reports having read that many tokens
a second, without taking the time.
"""

import argparse
import asyncio
import json
import re
from functools import partial
from typing import TextIO

import uvloop
from aiohttp import web

MODEL = "paced:latest"
STAMP = "2027-01-01T00:00:00Z"
DETAILS = {
    "format": "gguf",
    "family": "llama",
    "families": ["llama"],
    "parameter_size": "1B",
    "quantization_level": "Q8_0",
}
FIXED = {
    "/api/version": {"version": "0.24.0"},
    "/api/ps": {"models": []},
    "/api/generate": {
        "model": MODEL,
        "created_at": STAMP,
        "response": "",
        "done": True,
        "done_reason": "load",
    },
    "/api/tags": {
        "models": [
            {
                "name": MODEL,
                "model": MODEL,
                "modified_at": STAMP,
                "size": 1,
                "digest": "a" * 64,
                "details": DETAILS,
            }
        ]
    },
    "/api/show": {
        "capabilities": ["completion"],
        "details": DETAILS,
        "template": "{{ .Prompt }}",
        "model_info": {"general.architecture": "llama", "llama.context_length": 8192},
    },
}


def frame(text: str, **rest: object) -> bytes:
    message = {"role": "assistant", "content": text}
    return (
        json.dumps({"model": MODEL, "created_at": STAMP, "message": message, "done": False, **rest}).encode()
        + b"\n"
    )


async def chat(record: TextIO | None, reads: float | None, request: web.Request) -> web.StreamResponse:
    body = await request.json()
    if record:
        print(json.dumps(body), file=record, flush=True)
    last = (body.get("messages") or [{}])[-1].get("content", "")
    asked = re.search(r"tokens=(\d+) gap=(\d+(?:\.\d+)?)", last)
    count, gap = (int(asked[1]), float(asked[2])) if asked else (5, 0.0)
    read = len(json.dumps(body)) // 4
    end = {
        "done": True,
        "done_reason": "stop",
        "prompt_eval_count": read,
        "eval_count": count,
        "total_duration": 1,
        "load_duration": 1,
        "prompt_eval_duration": round(read / reads * 1e9) if reads else 1,
        "eval_duration": 1,
    }
    if body.get("stream") is False:
        return web.Response(body=frame("tok " * count, **end), content_type="application/json")
    response = web.StreamResponse(headers={"content-type": "application/x-ndjson"})
    await response.prepare(request)
    token = frame("tok ")
    for _ in range(count):
        await response.write(token)
        if gap:
            await asyncio.sleep(gap)
    await response.write(frame("", **end))
    return response


async def fixed(request: web.Request) -> web.Response:
    return web.json_response(FIXED[request.path])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("port", type=int)
    parser.add_argument("--record", type=argparse.FileType("a"))
    parser.add_argument("--reads", type=float, metavar="TOKENS")
    args = parser.parse_args()
    app = web.Application(client_max_size=1 << 28)
    app.add_routes(
        [
            web.post("/api/chat", partial(chat, args.record, args.reads)),
            *(web.route("*", path, fixed) for path in FIXED),
        ]
    )
    web.run_app(
        app,
        host="127.0.0.1",
        port=args.port,
        loop=uvloop.new_event_loop(),
        access_log=None,
        print=None,
        backlog=4096,
    )


if __name__ == "__main__":
    main()

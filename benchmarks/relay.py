"""What a chat server adds between a client and the model. Prints one JSON object.

URL is a chat endpoint on this machine, in front of paced_ollama.py. Point it at the stand-in's
own /api/chat for the floor. Every stream's tokens are counted; a lost one fails the run.

first_token_ms   median over 100 short requests, one at a time
burst_tokens_s   one stream of 20,000 unpaced tokens
crowd_slowdown   N streams of 100 tokens at 50 a second: slowest stream's time / the 2 s of the pace
cpu_us_token     server CPU per token in the crowd, children included (needs --pid)
rss_mb           server memory after the crowd, children included (needs --pid)
"""

import argparse
import asyncio
import json
import statistics
import time
import uuid
from urllib.parse import urlsplit

import aiohttp
import psutil
import uvloop


async def stream(args, session: aiohttp.ClientSession, tokens: int, gap: float) -> tuple[float, float]:
    """Return seconds to the first token and to the end."""
    text = f"tokens={tokens} gap={gap} {uuid.uuid4().hex[:8]}"
    body = {"model": args.model, "stream": True, "messages": [{"role": "user", "content": text}], **args.body}
    start, first, received = time.perf_counter(), 0.0, bytearray()
    async with session.post(args.url, json=body) as response:
        async for piece in response.content.iter_any():
            received += piece
            if not first and b"tok " in received:
                first = time.perf_counter() - start
    if received.count(b"tok ") != tokens:
        raise SystemExit(
            f"expected {tokens} tokens, got {received.count(b'tok ')}: {bytes(received[:300])!r}"
        )
    return first, time.perf_counter() - start


def family(pid) -> list[psutil.Process]:
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)] if pid else []


def cpu_seconds(pid) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(pid))


async def measure(args) -> None:
    headers = {"authorization": f"Bearer {args.key}"} if args.key else {}
    timeout = aiohttp.ClientTimeout(total=240)
    async with aiohttp.ClientSession(
        headers=headers, timeout=timeout, connector=aiohttp.TCPConnector(limit=0)
    ) as session:
        firsts = [(await stream(args, session, 5, 0))[0] for _ in range(110)][10:]
        _, burst = await stream(args, session, 20_000, 0)
        before = cpu_seconds(args.pid)
        crowd = await asyncio.gather(*(stream(args, session, 100, 0.02) for _ in range(args.streams)))
        print(
            json.dumps(
                {
                    "first_token_ms": round(statistics.median(firsts) * 1e3, 2),
                    "burst_tokens_s": round(20_000 / burst),
                    "crowd_slowdown": round(max(end for _, end in crowd) / 2, 2),
                    "cpu_us_token": round((cpu_seconds(args.pid) - before) / (args.streams * 100) * 1e6, 1),
                    "rss_mb": round(sum(process.memory_info().rss for process in family(args.pid)) / 1e6),
                }
            )
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--pid", type=int)
    parser.add_argument("--key")
    parser.add_argument("--body", type=json.loads, default={})
    parser.add_argument("--streams", type=int, default=200)
    args = parser.parse_args()
    if urlsplit(args.url).hostname not in ("127.0.0.1", "localhost", "::1"):
        parser.error("load goes to this machine only")
    uvloop.run(measure(args))


if __name__ == "__main__":
    main()

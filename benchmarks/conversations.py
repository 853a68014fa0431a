"""The conversation routes with 5,000 conversations, against the same with 50.

python benchmarks/conversations.py
python scripts/real_postgres.py python benchmarks/conversations.py
"""

import os
import random
import statistics
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from harness import serving

from agent_smith.conversations.records import Conversation, SavedMessage
from agent_smith.conversations.store import Conversations
from agent_smith.messages import Text
from agent_smith.store import open_database

SIZES = (50, 5000)
CONFIG = {"knowledge": {"embedder": "none", "shipped": False}}
RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("etaoinshrdlcum", k=RANDOM.randint(3, 9))) for _ in range(30_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(count):
    return " ".join(RANDOM.choices(WORDS, cum_weights=ZIPF, k=count))


def fill(store, count):
    """Ten messages each, and 500 in the newest."""
    for number in range(1, count + 1):
        messages = tuple(
            SavedMessage(
                n + 1,
                n or None,
                "assistant" if n % 2 else "user",
                (Text(words(200 if n % 2 else 20)),),
                number,
            )
            for n in range(500 if number == count else 10)
        )
        store.add_tree(
            "default", Conversation("", words(5), False, number, number, f"made:{number}", messages)
        )


def median_seconds(http, path):
    times = []
    for _ in range(15):
        start = time.perf_counter()
        http.get(f"/api/conversations{path}").raise_for_status()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(count):
    url = os.environ.get("TEST_POSTGRES_URL")  # under scripts/real_postgres.py
    with tempfile.TemporaryDirectory() as folder, closing(open_database(Path(folder), url)) as database:
        store = Conversations(database)
        fill(store, count)
        newest = store.latest("default").id
        paths = {
            "first page": "",
            "last page": f"?cursor={last_cursor(store)}",
            "open 500 messages": f"/{newest}",
            "search, rare word": f"/search?q={WORDS[5000]}",
            "search, 3 commonest words": f"/search?q={'+'.join(WORDS[:3])}",
            "search, 2 letters": "/search?q=et",
        }
        with serving(folder, CONFIG | {"database_url": url}) as server:
            seconds = {name: median_seconds(server.http, path) for name, path in paths.items()}
        store.delete("default", newest)
        start = time.perf_counter()
        store.purge(0)
        return {**seconds, "erase one (in the background)": time.perf_counter() - start}


def last_cursor(store):
    cursor = ""
    while following := store.page("default", cursor).next_cursor:
        cursor = following
    return cursor


if __name__ == "__main__":
    few, many = map(measure, SIZES)
    print(f"{'conversations':30}{SIZES[0]:>10}{SIZES[1]:>10}   ratio")
    for name in few:
        print(f"{name:30}{few[name] * 1e3:7.1f} ms{many[name] * 1e3:7.1f} ms{many[name] / few[name]:8.1f}")

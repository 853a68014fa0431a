"""Three replicas behind nginx are killed again and again under load, and PostgreSQL crashes once."""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import aiohttp
import pytest

from agent_smith.access import AccessKeys
from tests.breaking.documents import EMBEDDED
from tests.breaking.process import size
from tests.replicas.clients import ENDING, Member, marks_in
from tests.support.loopback import closed_port_url
from tests.support.nginx import running_nginx
from tests.support.ollama import Reply
from tests.support.stores import open_store

pytestmark = pytest.mark.postgres

KILLS, CLIENTS = size("KILLS", 3), size("CLIENTS", 12)
NGINX = Path(__file__).parents[2] / "configs" / "replicas.nginx.conf"


async def use(url, keys, enough):
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=200)
    async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
        members = [Member(number, key, url, session) for number, key in enumerate(keys)]
        await asyncio.gather(*(member.keep_busy(enough, CLIENTS / 30) for member in members))
        await asyncio.gather(*(member.check_what_was_acknowledged() for member in members))
    return members


@pytest.fixture
def under_load(own_postgres, process, ollama, tmp_path, data_dir):
    """Calls `stop(replica, round)` for a replica in each round, and starts it again. Returns the counts."""
    ollama.install("vectors:latest", "embedding")
    ollama.default = lambda body: Reply(" ".join(marks_in(json.dumps(body))) + ENDING, gap=0.1)
    with closing(open_store(data_dir)) as database:
        keys = [AccessKeys(database).create(f"member{n}", f"member{n}") for n in range(CLIENTS)]
    replicas = {f"replica-{number}": process(f"replica-{number}", EMBEDDED) for number in (1, 2, 3)}
    address = closed_port_url().removeprefix("http://")
    block = NGINX.read_text(encoding="utf-8").replace("listen 9090", f"listen {address}")
    for name, replica in replicas.items():
        block = block.replace(f"{name}:9090", replica.url.removeprefix("http://"))

    def run(stop):
        chance, enough = random.Random(1), threading.Event()
        with running_nginx(tmp_path, address, block), ThreadPoolExecutor(1) as pool:
            using = pool.submit(asyncio.run, use(f"http://{address}", keys, enough))
            try:
                for number in takewhile(lambda _: not using.done(), range(KILLS)):
                    time.sleep(chance.uniform(1, 3))
                    stop(replicas[name := chance.choice([*replicas])], number)
                    replicas[name] = process(name, EMBEDDED, replicas[name].url)
            finally:
                enough.set()
            members = using.result()
        assert max(len(marks_in(json.dumps(body))) for body in ollama.chats) == 1
        for replica in replicas.values():
            assert "Traceback" not in replica.log, replica.log[replica.log.find("Traceback") :][:5000]
        counts = sum((member.tally for member in members), Counter())
        for kind in ("answers", "memories", "forgotten", "uploads", "deleted"):
            counts[f"checked {kind}"] = sum(len(getattr(member, kind)) for member in members)
        print(dict(counts))
        assert counts["complete"]
        return counts

    return run


@pytest.mark.timeout(KILLS * 60 + 400)
def test_nothing_acknowledged_is_lost_and_nothing_crosses_profiles(under_load, own_postgres):
    def kill(replica, number):
        replica.kill()
        if number == KILLS // 2:
            own_postgres.crash()
            time.sleep(2)
            own_postgres.start()

    assert under_load(kill)["unavailable"]


@pytest.mark.timeout(KILLS * 60 + 400)
def test_restarting_replicas_one_by_one_cuts_no_answer(under_load):
    def drain(replica, _number):
        replica.process.terminate()
        assert replica.process.wait(60) == 0

    counts = under_load(drain)
    assert (counts["interrupted"], counts["failed"]) == (0, 0)

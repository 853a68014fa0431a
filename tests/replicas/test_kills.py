"""Three replicas behind nginx are killed again and again under load, and PostgreSQL crashes once."""

import asyncio
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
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


@pytest.mark.timeout(KILLS * 60 + 400)
def test_nothing_acknowledged_is_lost_and_nothing_crosses_profiles(
    own_postgres, process, ollama, tmp_path, data_dir
):
    ollama.install("vectors:latest", "embedding")
    ollama.default = lambda body: Reply(" ".join(marks_in(json.dumps(body))) + ENDING, gap=0.1)
    database = open_store(data_dir)
    keys = [AccessKeys(database).create(f"member{number}", f"member{number}") for number in range(CLIENTS)]
    database.close()
    replicas = {f"replica-{number}": process(f"replica-{number}", EMBEDDED) for number in (1, 2, 3)}
    address = closed_port_url().removeprefix("http://")
    block = NGINX.read_text(encoding="utf-8").replace("listen 9090", f"listen {address}")
    for name, replica in replicas.items():
        block = block.replace(f"{name}:9090", replica.url.removeprefix("http://"))

    chance, enough = random.Random(1), threading.Event()
    with running_nginx(tmp_path, address, block), ThreadPoolExecutor(1) as pool:
        using = pool.submit(asyncio.run, use(f"http://{address}", keys, enough))
        try:
            for kill in range(KILLS):
                time.sleep(chance.uniform(1, 3))
                if using.done():
                    break
                name = chance.choice([*replicas])
                replicas[name].kill()
                if kill == KILLS // 2:
                    own_postgres.crash()
                    time.sleep(1)
                    own_postgres.start()
                replicas[name] = process(name, EMBEDDED, replicas[name].url)
        finally:
            enough.set()
        members = using.result()

    assert max(len(marks_in(json.dumps(body))) for body in ollama.chats) == 1
    for replica in replicas.values():
        assert "Traceback" not in replica.log, replica.log[replica.log.find("Traceback") - 300 :][:5000]
    tally = sum((member.tally for member in members), Counter())
    kept = {
        kind: sum(len(getattr(one, kind)) for one in members) for kind in ("answers", "memories", "uploads")
    }
    assert tally["complete"]
    assert tally["unavailable"]
    print(dict(tally), kept)

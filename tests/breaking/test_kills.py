"""kill -9 at a random moment of chat, ingest and memory writes, again and again on one data folder."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest

from tests.breaking.documents import EMBEDDED, note, settled, sources_for, upload, word
from tests.breaking.process import size
from tests.support.loopback import eventually
from tests.support.ollama import Reply
from tests.support.page_client import Chat, text_of
from tests.support.stores import database_url, sql

KILLS = size("KILLS", 2)


class Ledger:
    """Each method writes once, and records only what the server has acknowledged."""

    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count()
        self.questions, self.answers = {}, {}  # by conversation
        self.memories, self.forgotten, self.uploads, self.files = set(), set(), set(), set()

    def chat(self, server):
        chat, question = Chat(server), f"Tell me about {word(next(self.numbers))}"
        answer = chat.send(question, parent=None)
        self.questions[chat.path] = question
        with suppress(StopIteration):
            self.answers[chat.path] = text_of(chat.finish(answer))

    def remember(self, server):
        number = next(self.numbers)
        saved = server.http.post("/v1/rag/remember", json={"text": f"My boat is called {word(number)}"})
        memory = saved.raise_for_status().json()["chunk"]["id"]
        if number % 3:
            self.memories.add((memory, number))
        else:
            server.http.post("/v1/rag/forget", json={"id": memory}).raise_for_status()
            self.forgotten.add(memory)

    def upload(self, server):
        number = next(self.numbers)
        upload(server, number).raise_for_status()
        self.uploads.add(number)

    def save_file(self, server):
        server.http.get("/healthz")
        number = next(self.numbers)
        (self.folder / f"{number}.md").write_text(note(number))
        self.files.add(number)


def until_killed(write, server, pause):
    with suppress(httpx2.TransportError):
        while True:
            write(server)
            time.sleep(pause)


def have_ended(children):
    with suppress(psutil.NoSuchProcess):
        while children and children[-1].status() == psutil.STATUS_ZOMBIE:
            children.pop()
        return not children
    children.pop()
    return False


@pytest.mark.timeout(KILLS * 30 + 300)
def test_nothing_acknowledged_is_lost_and_the_indexes_heal(spawn, embedding_ollama, data_dir, tmp_path):
    embedding_ollama.default = Reply("It is a long story.", gap=0.03)
    ledger, chance = Ledger(tmp_path / "folder"), random.Random(1)
    ledger.folder.mkdir()
    server = spawn(EMBEDDED)
    server.http.post("/api/collections/notes/folders", json={"path": str(ledger.folder)}).raise_for_status()
    writers = {ledger.chat: 0.1, ledger.remember: 0.15, ledger.upload: 0.4, ledger.save_file: 0.6}
    for _ in range(KILLS):
        with ThreadPoolExecutor(len(writers)) as pool:
            runs = [pool.submit(until_killed, write, server, pause) for write, pause in writers.items()]
            try:
                asked = len(ledger.questions)
                eventually(lambda asked=asked: len(ledger.questions) > asked)
                time.sleep(chance.uniform(0, 2))
            finally:
                children = server.kill()
        for run in runs:
            run.result()
        eventually(lambda children=children: have_ended(children))
        server.http.close()
        server = spawn(EMBEDDED)

    for path, question in ledger.questions.items():
        asked, answer = server.http.get(path).json()["messages"]
        assert text_of(asked) == question
        assert (answer["status"], text_of(answer)) == ("complete", "It is a long story.") or (
            answer["status"] == "interrupted" and path not in ledger.answers
        )
        hits = server.http.get("/api/conversations/search", params={"q": question.split()[-1]}).json()["hits"]
        assert path.endswith(hits[0]["conversation"]["id"])
    kept = {memory["id"] for memory in server.http.get("/v1/rag/memory").json()["data"]}
    assert kept >= {memory for memory, _ in ledger.memories}
    assert kept.isdisjoint(ledger.forgotten)
    for memory, number in ledger.memories:
        found = server.http.post("/v1/rag/search", json={"query": word(number), "collection": "memory"})
        assert memory in [hit["chunk"]["id"] for hit in found.json()["results"]]
    notes = settled(server, 60 + KILLS * 2)
    assert (notes["failed"], notes["embedded"]) == (0, notes["chunks"])
    for number in ledger.uploads | ledger.files:
        assert sources_for(server, number) == [f"{number}.md"]
    assert database_url() or sql(data_dir, "PRAGMA integrity_check") == [("ok",)]
    assert "Traceback" not in server.log, server.log[-3000:]
    print({name: len(value) for name, value in vars(ledger).items() if isinstance(value, set | dict)})

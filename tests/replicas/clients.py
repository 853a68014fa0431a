"""Members who keep using a service that fails, and note only what it has acknowledged."""

import asyncio
import itertools
import json
import random
import re
from collections import Counter

import aiohttp

from tests.breaking.documents import word

ENDING = " is a long story, which is told slowly and ends here."


def marks_in(text):
    return set(re.findall(r"z[bcfghjkmpq]{5}x", text))


class Unavailable(Exception):
    pass


class Member:
    """All that it writes holds its own mark, so a mark of another in any reply is a leak."""

    def __init__(self, number, key, url, session):
        self.mark = word(number)
        self.tally = Counter()
        self.answers = {}  # by path: the question, and how the answer was seen to end
        self.memories, self.forgotten, self.deleted, self.uploads = set(), set(), set(), set()
        self._chance, self._numbers = random.Random(number), itertools.count()
        self._url, self._session, self._headers = url, session, {"authorization": f"Bearer {key}"}
        self._latest = None

    async def keep_busy(self, enough, pause):
        actions = {self.chat: 6, self.complete: 2, self.remember: 2, self.upload: 1, self.delete: 1}
        while not enough.is_set():
            await asyncio.sleep(self._chance.uniform(0, 2 * pause))
            try:
                await self._chance.choices([*actions], actions.values())[0]()
            except Unavailable:
                self.tally["unavailable"] += 1

    async def call(self, method, path, **options):
        try:
            async with self._session.request(
                method, self._url + path, headers=self._headers, **options
            ) as reply:
                text = await reply.text()
        except aiohttp.ClientError as error:
            raise Unavailable from error
        if reply.status in (502, 503):
            raise Unavailable
        assert reply.ok, (method, path, text)
        assert marks_in(text) <= {self.mark}, (path, text)
        self.tally["requests"] += 1
        if reply.content_type == "text/event-stream":
            return [json.loads(line[5:]) for line in text.split("\n") if line.startswith("data: {")]
        return text and json.loads(text)

    async def chat(self):
        latest, self._latest = self._latest, None
        if not latest or self._chance.random() < 0.3:
            latest = (
                f"/api/conversations/{(await self.call('POST', '/api/conversations', json={}))['id']}",
                None,
            )
        question = f"What is my boat {self.mark} called, take {next(self._numbers)}?"
        body = {"parent_id": latest[1], "parts": [{"type": "text", "text": question}]}
        answer = (await self.call("POST", f"{latest[0]}/messages", json=body))["answer"]["id"]
        self.answers[latest[0], answer] = question, None
        ended = await self._follow(f"{latest[0]}/messages/{answer}/events")
        self.answers[latest[0], answer] = question, ended["status"]
        self.tally[ended["status"]] += 1
        self.check_whole_or_marked(ended)
        if ended["status"] == "complete":
            self._latest = latest[0], answer

    async def _follow(self, path):
        """As the page does, it attaches again until it has seen the end."""
        while True:
            try:
                if (last := (await self.call("GET", path))[-1]).get("type") == "ended":
                    return last["message"]
            except Unavailable:
                self.tally["attached again"] += 1
            await asyncio.sleep(0.5)

    def check_whole_or_marked(self, answer):
        text = "".join(part["text"] for part in answer["parts"])
        assert answer["status"] in ("complete", "interrupted", "failed"), answer
        assert text.endswith(ENDING) or answer["status"] != "complete", answer

    async def complete(self):
        body = {"stream": True, "messages": [{"role": "user", "content": f"Where is {self.mark} moored?"}]}
        chunks = await self.call("POST", "/v1/chat/completions", json=body)
        text = "".join(one["delta"].get("content") or "" for c in chunks for one in c.get("choices", ()))
        assert text.endswith(ENDING) or "error" in chunks[-1], chunks

    async def remember(self):
        body = {"text": f"My boat {self.mark} has {next(self._numbers)} sails"}
        memory = (await self.call("POST", "/v1/rag/remember", json=body))["chunk"]["id"]
        if self._chance.random() < 0.3:
            await self.call("POST", "/v1/rag/forget", json={"id": memory})
            self.forgotten.add(memory)
        else:
            self.memories.add(memory)

    async def upload(self):
        name, form = f"{next(self._numbers)}.md", aiohttp.FormData()
        form.add_field("files", f"The boat {self.mark} is moored at berth {name}.".encode(), filename=name)
        await self.call("POST", "/api/collections/notes/upload", data=form)
        self.uploads.add(name)

    async def delete(self):
        if self._latest:
            (path, _), self._latest = self._latest, None
            self.answers = {key: value for key, value in self.answers.items() if key[0] != path}
            await self.call("DELETE", path)
            self.deleted.add(path)

    async def check_what_was_acknowledged(self):
        for (path, answer_id), (question, seen) in self.answers.items():
            asked, answer = (await self.call("GET", path))["messages"][answer_id - 2 : answer_id]
            assert asked["parts"][0]["text"] == question
            assert answer["status"] == "complete" or seen != "complete", answer
            self.check_whole_or_marked(answer)
        listed = (await self.call("GET", "/api/conversations?limit=500"))["conversations"]
        assert self.deleted.isdisjoint(f"/api/conversations/{one['id']}" for one in listed)
        kept = {memory["id"] for memory in (await self.call("GET", "/v1/rag/memory"))["data"]}
        assert (self.memories <= kept, kept & self.forgotten) == (True, set())
        for name in self.uploads:
            body = {"query": f"berth {name}", "collection": "notes", "k": 50}
            async with asyncio.timeout(120):
                while name not in json.dumps(await self.call("POST", "/v1/rag/search", json=body)):  # noqa: ASYNC110
                    await asyncio.sleep(0.5)

import asyncio
import threading
import zlib

import pytest
from aiohttp import web

from agent_smith.providers.encoders.files import EMBEDDER, RANKER
from tests.knowledge.knowledge_client import KnowledgeClient
from tests.support.loopback import LoopbackServer

POISON = "hemlock"


class EmbedServer(LoopbackServer):
    """Ollama's /api/embed, with a size that can change and a gate that holds passages back."""

    def __init__(self):
        super().__init__([web.post("/api/embed", self._embed)])
        self.dim = 384
        self.longest = 10_000
        self.open = threading.Event()
        self.open.set()
        self.holds = "search_document: "
        self.held = 0
        self.inputs = []
        self.poisoned = {"data": {"error": "invalid input"}, "status": 400}  # the response to POISON
        self.refusals = []  # the arguments of the next responses

    def config(self, model="nomic-embed-text"):
        return {
            "providers": {"ollama": {"base_url": self.url}},
            "knowledge": {"embedder": "ollama", "embed_model": model},
        }

    @property
    def passages(self):
        return [text for text in self.inputs if text.startswith("search_document: ")]

    async def _embed(self, request):
        body = await request.json()
        if self.refusals:
            return web.Response(**self.refusals.pop(0))
        if max(map(len, body["input"])) > self.longest:
            return web.json_response({"error": "the input length exceeds the context length"}, status=400)
        if any(POISON in text for text in body["input"]):
            return web.json_response(**self.poisoned)
        if body["input"][0].startswith(self.holds) and not self.open.is_set():
            self.held += 1
            while not self.open.is_set():  # noqa: ASYNC110 - it is set from another thread
                await asyncio.sleep(0.02)
            if request.transport is None:  # Ollama stops loading a model when its client has left
                return web.Response(status=499)
        self.inputs += body["input"]
        return web.json_response({"embeddings": [self.vector(text, body["model"]) for text in body["input"]]})

    def vector(self, text, model):
        """A bag of words in which "automobile" means "car", so that only a vector can join the two."""
        vector = [0.0] * self.dim
        for word in text.lower().replace("automobile", "car").split():
            if not word.startswith("search_"):
                vector[zlib.crc32(f"{model} {word.strip('.?')}".encode()) % self.dim] += 1
        return vector


@pytest.fixture
def embed_server():
    with EmbedServer() as server:
        yield server


@pytest.fixture
def knowledge(serve):
    """Starts a server, and returns a client of its document routes."""
    return lambda config=None: KnowledgeClient(serve(config))


@pytest.fixture
def write(tmp_path):
    """Writes files, given as {path: text or bytes}, and returns their folder."""

    def files(contents, folder="notes"):
        for name, content in contents.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / folder

    return files


@pytest.fixture
def builtin():
    """The config for the real models, which are fetched once."""
    EMBEDDER.fetch()
    RANKER.fetch()
    return {"knowledge": {"embedder": "builtin"}}

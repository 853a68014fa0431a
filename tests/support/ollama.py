"""A stand-in for Ollama's native API."""

import asyncio
import json
import zlib
from os.path import commonprefix

from aiohttp import web

from tests.support.model_server import ModelServer, Reply

__all__ = ["OllamaStandIn", "Reply"]


class OllamaStandIn(ModelServer):
    content_type = "application/x-ndjson"

    def __init__(self):
        super().__init__(
            [
                web.get("/api/tags", self._tags),
                web.get("/api/ps", self._running),
                web.post("/api/show", self._show),
                web.post("/api/chat", self._chat),
                web.post("/api/embed", self._embed),
                web.post("/api/pull", self._pull),
            ]
        )
        self.models = {}
        self.loaded = {}  # name: context length
        self.read_aheads = []  # requests for one token; they take nothing from the script
        self.conversation_keys = []  # of every chat request, those that only load or read ahead too
        self.embeds = []
        self.load_gate = None  # a threading.Event: until it is set, no model finishes loading
        self.loads = []  # the models whose load began
        self.aborted_loads = self.reloads = 0
        self.characters_read = []  # for each request, what the model's one cache did not hold
        self._loading = asyncio.Lock()
        self._running_as = {}
        self._cache = ""
        self.characters_per_token = 4
        self.install("small:latest")

    def install(self, name, *capabilities, window=8192, parameters=3e9, shown=None, **tag):
        """`capabilities` are beyond `completion`: tools, vision, thinking; or only `embedding`.

        `shown` adds to the reply of /api/show.
        """
        capabilities = list(capabilities) if "embedding" in capabilities else ["completion", *capabilities]
        self.models[name] = {
            "capabilities": capabilities,
            "window": window,
            "parameters": int(parameters),
            "tag": tag,
            "shown": shown or {},
        }

    def _find(self, name):
        model = self.models.get(name) or self.models.get(f"{name}:latest")
        if model is None:
            raise web.HTTPNotFound(text=json.dumps({"error": f"model '{name}' not found"}))
        return model

    async def _tags(self, request):
        rows = [
            {
                "name": name,
                "model": name,
                "digest": f"{zlib.crc32(repr(model).encode()):064x}",
                **model["tag"],
            }
            for name, model in self.models.items()
        ]
        return await self.json({"models": rows})

    async def _running(self, request):
        return await self.json(
            {"models": [{"name": n, "context_length": size} for n, size in self.loaded.items()]}
        )

    async def _show(self, request):
        model = self._find((await request.json())["model"])
        info = {"general.architecture": "llama", "llama.context_length": model["window"]}
        info["general.parameter_count"] = model["parameters"]
        info |= model["shown"].get("model_info", {})
        return await self.json({**model["shown"], "capabilities": model["capabilities"], "model_info": info})

    async def _chat(self, request):
        body = await request.json()
        self.conversation_keys.append(request.headers.get("x-session-id"))
        model = self._find(body["model"])
        for field, capability in (("tools", "tools"), ("think", "thinking")):
            if body.get(field) and capability not in model["capabilities"]:
                return await self.json({"error": f"{body['model']} does not support {capability}"}, 400)
        options = body.get("options", {})
        await self._load(body)
        if not body["messages"]:
            return await self.json({**self._frame(body, done=True), "done_reason": "load"})
        self._read(body, model)
        if body.get("truncate") is False and self._prompt_tokens(body) > options.get("num_ctx", 4096):
            return await self.json({"error": "the input length exceeds the context length"}, 400)
        if options.get("num_predict") == 1:
            self.read_aheads.append(body)
            return await self.json(self.whole(body, Reply("The", finish="length")))
        return await self.answer(request, body)

    async def _load(self, body):
        """One model at a time, and only while the request that began the load stays."""
        name, settings = body["model"], (body.get("options", {}).get("num_ctx"), body.get("shift", True))
        self.reloads += self._running_as.get(name, settings) != settings
        self._running_as[name] = settings
        async with self._loading:
            if self.load_gate and name not in self.loaded:
                self.loads.append(name)
                try:
                    while not self.load_gate.is_set():  # noqa: ASYNC110 - set from another thread
                        await asyncio.sleep(0.02)
                except asyncio.CancelledError:
                    self.aborted_loads += 1
                    raise
                self.loaded[name] = settings[0]

    def _read(self, body, model):
        """A cache with a sliding window is of no use to a prompt that differs further back than that."""
        prompt = "\n".join(message["content"] for message in body["messages"])
        window = model["shown"].get("model_info", {}).get("llama.attention.sliding_window")
        shared = len(commonprefix([prompt, self._cache]))  # noqa: RUF071
        if window and len(self._cache) - shared > window * self.characters_per_token:
            shared = 0
        self.characters_read.append(len(prompt) - shared)
        self._cache = prompt

    async def _embed(self, request):
        body = await request.json()
        self._find(body["model"])
        self.embeds.append(body)
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        return await self.json({"model": body["model"], "embeddings": [word_vector(text) for text in texts]})

    async def _pull(self, request):
        name = (await request.json())["model"]
        response = web.StreamResponse(headers={"content-type": self.content_type})
        await response.prepare(request)
        layer = {"status": "pulling 0a1b", "digest": "sha256:0a1b", "total": 1000}
        steps = [
            {"status": "pulling manifest"},
            layer,
            {**layer, "completed": 400},
            {**layer, "completed": 1000},
        ]
        if "missing" in name:
            steps = [steps[0], {"error": "pull model manifest: file does not exist"}]
        for step in steps:
            await response.write(json.dumps(step).encode() + b"\n")
            await asyncio.sleep(0.05)
        if "missing" not in name:
            self.install(name if ":" in name else f"{name}:latest")
            await response.write(b'{"status":"success"}\n')
        return response

    def _prompt_tokens(self, body):
        return int(sum(len(message["content"]) for message in body["messages"]) / self.characters_per_token)

    def _frame(self, body, done=False, **message):
        return {
            "model": body["model"],
            "message": {"role": "assistant", "content": "", **message},
            "done": done,
        }

    def _ending(self, body, reply):
        tokens = self._prompt_tokens(body)
        counts = {"prompt_eval_count": tokens, "eval_count": len(reply.pieces)}
        return {
            "done_reason": reply.finish,
            "prompt_eval_duration": int(tokens / 200 * 1e9),
            **counts,
        }

    def _calls(self, reply):
        return [
            {
                "id": f"call_{len(self.chats)}_{index}",
                "function": {"index": index, "name": name, "arguments": arguments},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]

    def content_frames(self, body, reply):
        messages = [{"thinking": reply.reasoning}] if reply.reasoning else []
        if reply.always_thinks and not body.get("think"):
            messages = [{"content": reply.reasoning}, {"content": "\n</think>\n\n"}]
        messages += [{"content": piece} for piece in reply.pieces]
        messages += [{"tool_calls": [call]} for call in self._calls(reply)]
        return [json.dumps(self._frame(body, **message)) + "\n" for message in messages]

    def closing_frames(self, body, reply):
        return [json.dumps({**self._frame(body, done=True), **self._ending(body, reply)}) + "\n"]

    def whole(self, body, reply):
        message = {
            "content": "".join(reply.pieces),
            "thinking": reply.reasoning,
            "tool_calls": self._calls(reply),
        }
        return {**self._frame(body, done=True, **message), **self._ending(body, reply)}

    def error_body(self, error):
        return {"error": error}

    def error_frame(self, error):
        return json.dumps({"error": error}) + "\n"


def word_vector(text, size=64):
    """A unit vector that is close for texts with words in common."""
    vector = [0.0] * size
    for word in text.lower().split() or [""]:
        vector[zlib.crc32(word.encode()) % size] += 1
    length = sum(value * value for value in vector) ** 0.5
    return [value / length for value in vector]

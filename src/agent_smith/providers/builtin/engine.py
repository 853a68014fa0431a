"""One model's child process, seen from the parent. worker.py is the other end."""

import asyncio
import secrets
import signal
import subprocess
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import orjson
import psutil
from pydantic import SecretStr

from agent_smith.config import ProviderConfig
from agent_smith.errors import ProviderError
from agent_smith.providers.base import ModelEvent, Prompt
from agent_smith.providers.builtin.installed import InstalledModel, size_text
from agent_smith.providers.builtin.slots import SLOTS, Slots
from agent_smith.providers.builtin.templates import template_of
from agent_smith.providers.builtin.worker import COMMAND, TOO_LARGE
from agent_smith.providers.openai import OpenAI


async def free_memory() -> int:
    return (await asyncio.to_thread(psutil.virtual_memory)).available


class LlamaServer(OpenAI):
    """The Chat Completions format, with what only llama.cpp takes."""

    def __init__(self, name: str, config: ProviderConfig) -> None:
        super().__init__(name, config)
        self._llama_cpp = True

    async def count_tokens(self, prompt: Prompt) -> int:
        with self._translated():
            counted = await self.endpoint.json(
                "/chat/completions/input_tokens", self._body(prompt, set()), slow=True
            )
            return int(counted["input_tokens"])

    def _body(self, prompt: Prompt, rejects: set[str]) -> dict[str, Any]:
        body = super()._body(prompt, rejects)
        body.setdefault("reasoning_effort", "none")  # templates think unless told not to
        return {**body, "id_slot": prompt.slot}


class Engine:
    """Starts at once, and is of no more use when its process has ended."""

    def __init__(self, model: InstalledModel, window: int, config: ProviderConfig) -> None:
        self.model, self.window = model, window
        self._config = config
        self._users = 0
        self._slots = Slots()
        self._process: asyncio.subprocess.Process | None = None
        self._last_errors: deque[str] = deque(maxlen=20)
        self._leaving: asyncio.TimerHandle | None = None
        self._stopped = asyncio.Event()
        # Not part of any request: one that is cancelled must not abort the load.
        self._ready: asyncio.Future[tuple[LlamaServer, asyncio.Semaphore] | None] = asyncio.Future()
        self._life = asyncio.create_task(self._live())
        self._leave_later(at_least=60)  # it may be started some time before its first question

    @property
    def is_running(self) -> bool:
        return not (self._life.done() or self._stopped.is_set())

    @property
    def is_idle(self) -> bool:
        return not self._users

    async def chat(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        async with self._using() as (server, turns), turns:
            with self._slots.taken_for(prompt) as slot:
                async with aclosing(server.chat(replace(prompt, slot=slot))) as events:
                    async for event in events:
                        yield event

    async def count_tokens(self, prompt: Prompt) -> int:
        async with self._using() as (server, _):
            return await server.count_tokens(prompt)

    async def stop(self) -> None:
        self._stopped.set()
        await asyncio.wait([self._life])

    def _leave_later(self, at_least: float) -> None:
        if (seconds := self._config.keep_alive_seconds) >= 0:
            self._leaving = asyncio.get_running_loop().call_later(max(seconds, at_least), self._stopped.set)

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[tuple[LlamaServer, asyncio.Semaphore]]:
        self._users += 1
        if self._leaving:
            self._leaving.cancel()
        try:
            if (ready := await asyncio.shield(self._ready)) is None:
                raise await self._failure(loading=True)
            try:
                yield ready
            except ProviderError as error:
                if error.code in ("provider_unreachable", "incomplete_answer"):
                    await asyncio.wait([self._life], timeout=2)  # for its exit status and last words
                    await self.stop()
                    raise await self._failure(loading=False) from error
                raise
        finally:
            self._users -= 1
            if self.is_idle:
                self._leave_later(at_least=1)  # the steps of one turn must not each load the model

    async def _live(self) -> None:
        try:
            process = self._process = await asyncio.create_subprocess_exec(
                *COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
            watched = [
                asyncio.create_task(step) for step in (self._stopped.wait(), self._read_errors(process))
            ]
            connecting = asyncio.create_task(self._connect(process))
            try:
                await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in (*watched, connecting):
                    task.cancel()
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
        finally:
            if not self._ready.done():
                self._ready.set_result(None)
            elif ready := self._ready.result():
                await ready[0].close()

    async def _connect(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        key = secrets.token_hex(32)  # sent through the pipe, since other users can read a command line
        settings = {
            "path": str(self.model.path),
            "size": self.model.size,
            "cache_bytes_per_token": self.model.cache_bytes_per_token,
            "template": template_of(self.model),
            "window": self.window,
            "slots": SLOTS,
            "key": key,
        }
        process.stdin.write(orjson.dumps(settings) + b"\n")
        if reply := await process.stdout.readline():
            address, at_once = orjson.loads(reply)
            config = self._config.model_copy(update={"base_url": f"{address}/v1", "api_key": SecretStr(key)})
            self._ready.set_result((LlamaServer("builtin", config), asyncio.Semaphore(at_once)))

    async def _read_errors(self, process: asyncio.subprocess.Process) -> None:
        assert process.stderr
        while said := await process.stderr.read(1 << 16):
            self._last_errors.extend(said.decode(errors="replace").splitlines())
        await process.wait()

    async def _failure(self, *, loading: bool) -> ProviderError:
        name, status = f"builtin/{self.model.name}", self._process.returncode if self._process else None
        smaller = "Close other programs, lower providers.builtin.context_length, or choose a smaller model."
        if status == TOO_LARGE or any("failed to allocate" in line for line in self._last_errors):
            needed = size_text(self.model.size + self.window * self.model.cache_bytes_per_token)
            free = size_text(await free_memory())
            return ProviderError(
                f"{name} needs about {needed} of memory, and {free} is free. {smaller}",
                code="model_too_large",
            )
        if any("libgomp" in line for line in self._last_errors) and status == 1:
            return ProviderError(
                "The built-in engine needs the OpenMP library. Install the package libgomp1 "
                "(Debian, Ubuntu) or libgomp (Fedora), and ask again.",
                code="model_not_loaded",
            )
        if status == -signal.SIGILL:
            return ProviderError(
                "The built-in engine needs a processor with AVX2. Use Ollama, or build the engine for this "
                "one: pip install --force-reinstall --no-binary xllamacpp xllamacpp",
                code="model_not_loaded",
            )
        cause = next((line for line in self._last_errors if "error" in line.lower()), "")
        cause = cause.rpartition("error loading model: ")[2][-300:]
        said = f" ({cause.strip() or f'exit status {status}'})"
        if loading and status == 1:
            return ProviderError(
                f"{name} cannot be loaded{said}. Remove it and pull it again, or choose another model.",
                code="model_not_loaded",
            )
        return ProviderError(
            f"The engine of {name} ended{said}. Ask again to restart it. "
            f"If that happens again, memory may be short. {smaller}",
            code="engine_ended",
        )

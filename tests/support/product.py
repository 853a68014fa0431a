"""The product itself, started as a test needs it."""

import asyncio
import json
import threading

import httpx2

from agent_smith.app import App
from agent_smith.config import load_config
from agent_smith.server.run import http_server, listen, url_of
from tests.support import blocking
from tests.support.loopback import eventually


class RunningServer:
    """The real server on a loopback port, in a thread."""

    def __init__(self, config_file, data_dir):
        config = load_config(config_file)
        self.data_dir = data_dir
        self.app = App(config, data_dir, serving=True)
        self._listener = listen("127.0.0.1:0", config, data_dir)
        self.url = url_of(self._listener)
        self._server = http_server(self.app)
        self._key = config.server.api_key.get_secret_value() if config.server.api_key else "none"
        headers = {"authorization": f"Bearer {self._key}"}
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started or not self._thread.is_alive())

    async def _serve(self):
        async with self.app:
            self.blocked = blocking.watch_this_thread()
            try:
                await self._server.serve([self._listener])
            finally:
                blocking.stop_watching()

    @property
    def openai(self):
        import openai

        return openai.OpenAI(
            base_url=f"{self.url}/v1", api_key=self._key, max_retries=0, http_client=self.http
        )

    def chat(self, question, **fields):
        """The HTTP response to one question, or to a list of messages."""
        messages = [{"role": "user", "content": question}] if isinstance(question, str) else question
        return self.http.post("/v1/chat/completions", json={"messages": messages, **fields})

    def ask(self, question, **fields):
        """The body of a successful completion."""
        response = self.chat(question, **fields)
        assert response.status_code == 200, response.text
        return response.json()

    def pull(self, provider, model):
        """The state of a download, once it has ended."""
        self.http.post(f"/api/providers/{provider}/pull", json={"model": model}).raise_for_status()
        return eventually(
            lambda: [one for one in self.http.get("/api/pulls").json() if not one["running"]], 120
        )[0]

    def stop(self):
        self.http.close()
        self._server.should_exit = True
        self._thread.join(60)
        assert not self._thread.is_alive(), "the server did not stop"


def frames(response):
    """The JSON objects of a server-sent event stream."""
    return [json.loads(line[5:]) for line in response.text.split("\n") if line.startswith("data: {")]


def merged(base, top):
    both = {
        key for key in base.keys() & top.keys() if isinstance(base[key], dict) and isinstance(top[key], dict)
    }
    return {**base, **top, **{key: merged(base[key], top[key]) for key in both}}

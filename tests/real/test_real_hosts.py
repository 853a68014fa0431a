"""The nginx block of docs/model-servers.md, in a real nginx, in front of two real model servers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agent_smith.providers.builtin.installed import models_folder
from tests.support.llama_server import llama_server
from tests.support.nginx import balancing

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(600)]
URL = os.environ.get("TEST_OLLAMA_URL", "")
GGUF = models_folder() / "granite-4.0-350m" / "model.gguf"  # pulled by scripts/real_ollama.py
REAL_OLLAMA = Path(__file__).parents[2] / "scripts" / "real_ollama.py"


def two_replicas(serve, **provider):
    config = {"default_provider": "pool", "providers": {"pool": provider}, "agent": {"read_ahead": False}}
    return serve(config), serve(config)


def say(server, messages, text):
    """Adds a turn to `messages`, and returns its usage."""
    messages.append({"role": "user", "content": text})
    reply = server.ask(messages, max_tokens=3, temperature=0)
    messages.append({"role": "assistant", "content": reply["choices"][0]["message"]["content"]})
    return reply["usage"]


def test_llama_cpp_keeps_each_conversations_cache_and_one_host_may_die(serve, tmp_path):
    with (
        llama_server(GGUF) as first,
        llama_server(GGUF) as second,
        balancing(tmp_path, [first.url, second.url]) as balancer,
    ):
        one, other = two_replicas(serve, kind="openai", base_url=f"{balancer.url}/v1")
        chats = [[], [], []]  # an odd number, so that round robin would move each of them
        read = [
            say(one, messages, f"Shelf {number}. " + f"Box {number} holds red apples. " * 20)["prompt_tokens"]
            for number, messages in enumerate(chats)
        ]
        for messages, tokens in zip(chats, read, strict=True):
            assert say(other, messages, "Thanks")["prompt_tokens_details"]["cached_tokens"] > tokens - 40
        hosts = balancer.answered(6)
        assert hosts[:3] == hosts[3:]

        lost, left = (first, second) if hosts[0] == first.url else (second, first)
        lost.kill()
        assert say(one, chats[0], "Thanks again")["completion_tokens"]
        assert balancer.answered(7)[-1] == left.url


@pytest.fixture
def second_ollama():
    with subprocess.Popen([sys.executable, REAL_OLLAMA], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().removeprefix("ready at ").strip()
        finally:
            process.terminate()


def test_ollama_answers_lists_and_embeds_through_the_proxy(serve, second_ollama, tmp_path):
    with balancing(tmp_path, [URL, second_ollama]) as balancer:
        one, other = two_replicas(
            serve, kind="ollama", base_url=balancer.url, model="smollm2:135m", context_length=2048
        )
        messages = []
        for server in (one, other, other, one):
            assert say(server, messages, "Hello")["completion_tokens"]
        assert len(set(balancer.answered(4))) == 1
        assert "pool/smollm2:135m" in {model.id for model in one.openai.models.list()}
        assert (
            len(one.openai.embeddings.create(model="pool/all-minilm", input="cat").data[0].embedding) == 384
        )

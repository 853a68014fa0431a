"""A real model: a cited answer in the terminal and through an OpenAI client."""

import os

import pytest

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]
URL = os.environ.get("TEST_OLLAMA_URL", "")
QUESTION = "How do I restore a backup?"


@pytest.fixture
def real():
    providers = {"ollama": {"base_url": URL}, "compatible": {"kind": "openai", "base_url": f"{URL}/v1"}}
    return {"providers": providers}


def test_a_cited_answer_about_real_documents(cli, serve, real, handbook):
    real["knowledge"] = {"embedder": "builtin", "shipped": True}
    assert cli("--ingest", "--collection", "manual", "--source", handbook, config=real).returncode == 0

    done = cli("--model", "bench", "--prompt", QUESTION, config=real)
    assert done.returncode in (0, 3), done.stderr  # a small model may ramble up to the length limit
    assert "vault restore" in done.stdout
    assert "[1] manual/" in done.stderr

    client = serve(real).openai
    for model in ("ollama/bench", "compatible/bench"):
        messages = [{"role": "user", "content": QUESTION}]
        chunks = list(
            client.chat.completions.create(model=model, messages=messages, stream=True, temperature=0)
        )
        assert "vault restore" in "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        cited = {span["source"] for span in chunks[-1].check["supported"]}
        assert any(
            "vault restore" in s["text"] for s in chunks[0].grounding["sources"] if s["number"] in cited
        )


def test_models_limits_formats_and_embeddings(serve, real):
    server = serve(real)
    chat = {"model": "ollama/smollm2:135m", "temperature": 0}
    limited = server.ask("Write a long story.", max_tokens=5, **chat)
    assert (limited["choices"][0]["finish_reason"], limited["usage"]["completion_tokens"]) == ("length", 5)

    schema = {
        "type": "object",
        "properties": {"ok": {"const": True}},
        "required": ["ok"],
        "additionalProperties": False,
    }
    wanted = {"type": "json_schema", "json_schema": {"name": "ok", "schema": schema}}
    text = server.ask("Is water wet?", response_format=wanted, **chat)["choices"][0]["message"]["content"]
    assert "".join(text.split()) == '{"ok":true}'

    names = {model.id for model in server.openai.models.list()}
    assert "ollama/bench:latest" in names and not any("minilm" in name for name in names)
    for model in ("ollama/all-minilm", "compatible/all-minilm"):
        assert len(server.openai.embeddings.create(model=model, input="a cat").data[0].embedding) == 384


def test_a_prompt_that_needs_more_tokens_than_estimated_is_fitted_again(serve, real):
    real["providers"]["ollama"]["context_length"] = 1024
    digits = " ".join(str(number * 7919) for number in range(300))
    reply = serve(real).ask(digits, model="smollm2:135m", max_tokens=3)
    assert [notice["code"] for notice in reply["notices"]] == ["message_cut"]
    assert reply["usage"]["prompt_tokens"] < 1024

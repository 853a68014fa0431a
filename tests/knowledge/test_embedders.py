import asyncio
import json
import shutil
import subprocess

import httpx2
import pytest
from aiohttp import web
from huggingface_hub import hf_hub_download

from agent_smith.providers.encoders.files import EMBEDDER
from tests.support.loopback import LoopbackServer, closed_port_url, eventually

FILES = {"car.md": "# Parked\n\nThe car is red.\n\n# Sold\n\nThe van is gone.", "tea.md": "Tea is at four."}


def ingest(cli, folder, *flags, **options):
    return cli("--ingest", "--collection", "notes", "--source", folder, *flags, **options)


def test_ollama_gets_nomics_prefixes_and_each_passage_once(knowledge, write, embed_server):
    client = knowledge(embed_server.config())
    folder = write(FILES)
    assert client.add(folder).items() >= {"embedder_id": "ollama:nomic-embed-text", "dim": 384}.items()
    assert client.best("automobile")["heading"] == "Parked"
    assert "search_query: automobile" in embed_server.inputs
    (folder / "tea.md").rename(folder / "drinks.md")
    write({"car.md": FILES["car.md"].replace("gone", "back")})
    assert client.add(folder)["embedded"] == 3
    assert embed_server.passages[3:] == ["search_document: Sold\nThe van is back."]


@pytest.mark.parametrize(("model", "dim"), [("other", 768), ("other", 384), ("nomic-embed-text", 768)])
def test_vectors_of_different_models_never_mix(knowledge, write, embed_server, model, dim):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    client.server.stop()
    embed_server.dim = dim
    client = knowledge(embed_server.config(model))
    assert client.best("tea")["source"] == "tea.md"
    eventually(lambda: client.listed()["notes"].items() >= {"dim": dim, "embedded": 3}.items())
    assert client.listed()["notes"]["embedder_id"] == f"ollama:{model}"
    assert client.best("automobile")["heading"] == "Parked"


def test_an_input_that_ollama_finds_too_long_is_shortened(knowledge, write, embed_server):
    embed_server.longest = 300
    assert knowledge(embed_server.config()).add(write({**FILES, "long.md": "word " * 120}))["embedded"] == 4


def test_keyword_search_carries_on_when_the_embedder_goes(knowledge, write, embed_server):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    embed_server.stop()
    assert client.search("When is tea?")["confidence"] != "low"
    embedder = client.http.get("/api/collections").json()["embedder"]
    assert embedder["state"] == "unavailable"
    assert "nomic-embed-text" in embedder["reason"]


def refusal(status, text="Try again", wait="0"):
    return {"status": status, "text": text, "headers": {"retry-after": wait} if wait else {}}


def test_an_ingest_outlasts_a_busy_embedder(cli, write, embed_server):
    embed_server.refusals = [refusal(500, wait=None), refusal(429), refusal(503)]
    assert ingest(cli, write(FILES), config=embed_server.config()).returncode == 0
    assert len(embed_server.passages) == 3


@pytest.mark.parametrize(
    ("refused", "attempts"),
    [
        (refusal(503), 5),
        (refusal(429, wait="3600"), 1),
        (refusal(429, '{"error": {"code": "insufficient_quota"}}'), 1),
        (refusal(403, "hunter2 is blocked"), 1),
    ],
)
def test_an_ingest_gives_up_when_waiting_cannot_help(cli, write, embed_server, refused, attempts):
    embed_server.refusals = [refused] * 9
    config = embed_server.config()
    config["providers"]["ollama"]["api_key"] = "hunter2"
    done = ingest(cli, write(FILES), config=config)
    assert (done.returncode, 9 - len(embed_server.refusals)) == (1, attempts)
    assert f"answered {refused['status']}" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_missing_ollama_model_names_the_fix(cli, write):
    done = ingest(cli, write(FILES), "--embedder", "ollama")
    assert done.returncode == 1
    assert "ollama pull nomic-embed-text" in done.stderr
    assert "tea.md" in cli("docs", "search", "tea").stdout


def test_openai_is_used_only_when_chosen(cli, write, openai_server, tmp_path):
    hosted = {"openai": {"base_url": openai_server.base_url, "api_key": "sk-test", "remote": True}}
    config = {"providers": hosted, "knowledge": {"embedder": "builtin", "model_dir": str(tmp_path)}}
    folder = write(FILES)
    assert ingest(cli, folder, config=config).returncode == 0
    assert "--offline" in ingest(cli, folder, "--embedder", "openai", "--offline", config=config).stderr
    assert openai_server.embeds == []
    assert ingest(cli, folder, "--embedder", "openai", config=config).returncode == 0
    assert [(body["model"], len(body["input"])) for body in openai_server.embeds] == [
        ("text-embedding-3-small", 3)
    ]


def test_the_built_in_model_is_read_from_a_folder(knowledge, write, builtin, tmp_path):
    shutil.copytree(EMBEDDER.fetch(), tmp_path / "model" / EMBEDDER.name)
    client = knowledge(
        {"offline": True, "knowledge": {"embedder": "builtin", "model_dir": str(tmp_path / "model")}}
    )
    assert client.add(write(FILES)).items() >= {"dim": 384, "embedded": 3}.items()


@pytest.fixture
def hub(builtin):
    """The hub's download route, serving the real files. It never answers while `stalled`."""

    async def resolve(request):
        server.requests.append(request.path)
        await asyncio.sleep(600 * server.stalled)
        path = hf_hub_download(EMBEDDER.repository, request.match_info["file"], revision=EMBEDDER.revision)
        headers = {
            "etag": f'"{request.match_info["file"]}"',
            "x-repo-commit": request.match_info["revision"],
        }
        return web.FileResponse(path, headers=headers)

    server = LoopbackServer([web.get("/{owner}/{name}/resolve/{revision}/{file:.+}", resolve)])
    server.requests, server.stalled = [], False
    with server:
        yield server


def test_the_built_in_model_is_fetched_once_and_never_offline(cli, write, hub, builtin, tmp_path):
    options = {
        "config": builtin,
        "env": {
            "HF_ENDPOINT": hub.url,
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
        },
    }
    folder = write(FILES)
    assert "by keyword" in ingest(cli, folder, "--offline", **options).stderr
    assert hub.requests == []
    fetching = ingest(cli, folder, **options).stderr
    assert "Fetching the embedder" in fetching
    assert "by keyword" not in fetching
    hub.requests.clear()
    assert ingest(cli, folder, **options).returncode == 0
    assert "The car is red" in cli("docs", "search", "-k", 1, "automobile colour", **options).stdout
    assert hub.requests == []


def test_a_search_never_waits_for_the_download(command, write, hub, builtin, tmp_path, monkeypatch):
    hub.stalled = True
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "600")
    write(FILES, "data/docs/rag/notes")
    url = closed_port_url()
    arguments = command("--serve", "--addr", url.removeprefix("http://"), config=builtin)
    with (
        subprocess.Popen(arguments, cwd=tmp_path) as server,
        httpx2.Client(base_url=url, trust_env=False, timeout=60) as http,
    ):
        try:
            eventually(lambda: hub.requests)
            eventually(lambda: http.post("/v1/rag/search", json={"query": "tea"}).json()["results"])
            assert http.get("/api/collections").json()["embedder"]["state"] == "downloading"
        finally:
            server.terminate()


def test_the_runtime_keeps_no_device_id_for_telemetry(cli, handbook, builtin, tmp_path):
    home = tmp_path / "home"
    shutil.copytree(EMBEDDER.fetch(), home / "agent-smith" / "encoders" / EMBEDDER.name)
    env = {
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home),
        "ORT_DISABLE_TELEMETRY": "0",
    }
    assert (
        cli("--ingest", "--collection", "handbook", "--source", handbook, config=builtin, env=env).returncode
        == 0
    )
    assert json.loads(cli("docs", "list", "--json", config=builtin).stdout)[0]["chunks"] == 5
    assert not list(home.rglob("*onnxruntime*"))

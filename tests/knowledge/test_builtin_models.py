"""The embedder and the ranker that run in this process, with their real weights."""

import asyncio
import hashlib
import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from aiohttp import web
from huggingface_hub import hf_hub_download

from agent_smith.providers.embedders.builtin import BuiltinEmbedder
from agent_smith.providers.encoders.files import EMBEDDER, RANKER
from agent_smith.providers.rankers.builtin import Ranker
from tests.support.loopback import LoopbackServer, closed_port_url, eventually

FILES = {"car.md": "# Parked\n\nThe car is red.\n\n# Sold\n\nThe van is gone.", "tea.md": "Tea is at four."}


def ingest(cli, folder, *flags, **options):
    return cli("--ingest", "--collection", "notes", "--source", folder, *flags, **options)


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
        owner, name, revision, file = request.match_info.values()
        server.requests.append((request.method, f"{owner}/{name}", file))
        await asyncio.sleep(600 * server.stalled)
        path = hf_hub_download(f"{owner}/{name}", file, revision=revision)
        with Path(path).open("rb") as stored:  # noqa: ASYNC230
            digest = hashlib.file_digest(stored, "sha256").hexdigest()
        headers = {"x-linked-etag": f'"{digest}"', "x-repo-commit": revision}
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
    for files in (EMBEDDER, RANKER):
        shutil.copytree(files.fetch(), home / "agent-smith" / "encoders" / files.name)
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


def test_a_question_in_another_language_finds_its_passage(knowledge, write, builtin):
    client = knowledge(builtin)
    client.add(write(FILES))
    for question in ("Welche Farbe hat das Auto?", "汽车是什么颜色的？", "Какого цвета машина?"):
        assert client.best(question)["heading"] == "Parked"


def test_the_converted_models_agree_with_the_originals():
    """The expected figures are those of the same checkpoints in transformers, in float32."""
    question, passages = "Wie heißt die Hauptstadt?", ["Oslo is the capital.", "茶は四時です 🫖", ""]
    vectors = BuiltinEmbedder(EMBEDDER.fetch()).embed([question, *passages])
    assert vectors[1:] @ vectors[0] == pytest.approx([0.768, 0.603, 0.668], abs=0.02)
    passages = ["Oslo is the capital of Norway.", "Tea is at four.", "word " * 900]
    logits = Ranker(RANKER.fetch()).score("What is the capital of Norway?", passages)
    assert logits == pytest.approx([8.65, -11.19, -11.37], abs=0.3)


def test_two_processes_that_start_together_fetch_it_once(cli, write, hub, builtin, tmp_path):
    env = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    folder = write(FILES)

    def start(name):
        return ingest(cli, folder, "--data-dir", tmp_path / name, config=builtin, env=env)

    with ThreadPoolExecutor() as pool:
        assert not any(done.returncode or "by keyword" in done.stderr for done in pool.map(start, "ab"))
    assert hub.requests.count(("GET", EMBEDDER.repository, "model.safetensors")) == 1
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.fixture
def minilm():
    """The embedder of version 0.1, where that left it."""
    files = ["onnx/model_quantized.onnx", "tokenizer.json"]
    revision = "751bff37182d3f1213fa05d7196b954e230abad9"
    return [Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", name, revision=revision)) for name in files][
        1
    ].parent


def test_an_onnx_model_is_read_from_a_folder(knowledge, write, minilm):
    client = knowledge({"knowledge": {"embedder": "builtin", "model_dir": str(minilm)}})
    assert client.add(write(FILES))["embedder_id"] == "builtin:minilm-df4d1c08"
    assert client.best("automobile")["heading"] == "Parked"


def test_the_earlier_model_serves_until_the_new_one_can_be_had(
    cli, knowledge, write, minilm, builtin, tmp_path
):
    env = {
        "HF_ENDPOINT": closed_port_url(),
        "HF_HUB_CACHE": str(minilm.parents[2]),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    options = {"config": builtin, "env": env}
    assert "English-only embedder is used" in ingest(cli, write(FILES), **options).stderr
    assert cli("memory", "add", "My car is red", **options).returncode == 0
    assert "The car is red" in cli("docs", "search", "-k", 1, "automobile", "--offline", **options).stdout
    assert "English-only" in cli("doctor", **options).stdout

    client = knowledge(builtin)
    assert client.best("tea")["source"] == "tea.md"
    replaced = {"embedder_id": f"builtin:{EMBEDDER.name}", "embedded": 3}
    eventually(lambda: client.listed()["notes"].items() >= replaced.items())
    assert client.best("汽车是什么颜色的？")["heading"] == "Parked"
    client.http.post("/v1/rag/remember", json={"text": "Tea is at four"})
    asked = {"query": "汽车是什么颜色的？", "collection": ["memory"]}
    assert (
        client.http.post("/v1/rag/search", json=asked).json()["results"][0]["chunk"]["text"]
        == "My car is red"
    )

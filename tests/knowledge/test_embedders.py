import re

import pytest

from tests.knowledge.conftest import POISON
from tests.support.loopback import eventually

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


def test_a_collection_that_is_switched_off_gets_the_new_models_vectors_too(knowledge, write, embed_server):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    client.http.patch("/api/collections/notes", json={"enabled": False}).raise_for_status()
    client.server.stop()
    client = knowledge(embed_server.config("other"))
    eventually(lambda: client.listed()["notes"]["embedded"] == 3)
    assert client.best("automobile", collection=["notes"])["heading"] == "Parked"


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
        (refusal(403, '{"error": "hunter2 is blocked"}'), 1),
        (refusal(400), 2),
    ],
)
def test_an_ingest_gives_up_when_waiting_cannot_help(cli, write, embed_server, refused, attempts):
    embed_server.refusals = [refused] * 9
    config = embed_server.config()
    config["providers"]["ollama"]["api_key"] = "hunter2"
    done = ingest(cli, write(FILES), config=config)
    assert (done.returncode, 9 - len(embed_server.refusals)) == (1, attempts)
    assert "The embedder ollama:nomic-embed-text failed" in done.stderr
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


@pytest.mark.parametrize(
    "response",
    [
        {"data": {"error": "invalid input"}, "status": 400},
        {"data": {"error": "failed to encode response: json: unsupported value: NaN"}, "status": 500},
        {"data": {"embeddings": [[None] * 384]}},
    ],
)
def test_one_refused_passage_is_named_and_costs_no_other_its_vector(cli, write, embed_server, response):
    embed_server.poisoned = response
    options = {"config": embed_server.config()}
    folder = write({**FILES, "herbs.md": f"Avoid {POISON}.", **{f"{n}.md": f"Shelf {n}" for n in range(40)}})
    done = ingest(cli, folder, **options)
    assert done.returncode == 0 and "herbs.md" in done.stderr
    assert "The car is red" in cli("docs", "search", "-k", 1, "automobile", **options).stdout
    assert POISON in cli("docs", "search", "-k", 1, "avoid", **options).stdout
    assert re.search(r"warning embedder: .* refused 1 .* herbs\.md", cli("doctor", **options).stdout)
    write({"herbs.md": "Avoid yew."})
    ingest(cli, folder, **options)
    assert "herbs.md" not in cli("doctor", **options).stdout


def test_a_question_that_stops_waiting_lets_the_model_finish_loading(
    knowledge, write, embed_server, monkeypatch
):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    monkeypatch.setattr("agent_smith.providers.embedders.served._SECONDS", {"query": 0.01, "document": 120})
    embed_server.holds = "search_query: "
    embed_server.open.clear()
    assert client.best("tea")["source"] == "tea.md"
    eventually(lambda: embed_server.held)
    embed_server.open.set()
    eventually(lambda: "search_query: tea" in embed_server.inputs)

import json
from pathlib import Path

import pytest

from agent_smith import AgentSmith
from agent_smith.knowledge.intake import shipped
from agent_smith.providers.encoders.files import EMBEDDER, RANKER
from tests.knowledge.knowledge_client import KnowledgeClient

QUESTIONS = {
    file.stem: json.loads(file.read_text("utf-8"))["questions"]
    for file in Path(__file__).with_name("questions").glob("*.json")
}
UNRELATED = [
    "where should I go on holiday",
    "How do I make a good tomato sauce?",
    "Which channel is the football match on?",
    "How do I build a nest box for owls?",
    "Who was the architect of the Sydney Opera House?",
    "What is my sister's name?",
]


@pytest.fixture
def start(serve):
    return lambda embedder="none": KnowledgeClient(
        serve({"offline": True, "knowledge": {"shipped": True, "embedder": embedder}})
    )


@pytest.mark.parametrize("embedder", ["none", "builtin"])
def test_questions_find_their_section_and_unrelated_ones_find_nothing(start, embedder):
    if embedder == "builtin":
        EMBEDDER.fetch()
    client = start(embedder)
    assert client.listed().keys() == QUESTIONS.keys()
    for name in QUESTIONS:
        assert client.settled(name)["embedded"] or embedder == "none"

    def is_found(name, question):
        answer = client.search(question["ask"], k=3)
        return any(
            (hit["collection"], hit["chunk"]["source"]) == (name, question["source"])
            and hit["chunk"]["heading"].endswith(question["heading"])
            for hit in answer["results"][: answer["relevant"]]
        )

    found = {name: [is_found(name, question) for question in asked] for name, asked in QUESTIONS.items()}
    shares = {name: sum(hits) / len(hits) for name, hits in found.items()}
    # Keywords alone must reach 90% overall; with vectors, each collection must.
    assert (min(shares.values()) if embedder == "builtin" else sum(shares.values()) / len(shares)) >= 0.9, (
        shares
    )
    for collection in (None, ["go-lang"]):
        assert [ask for ask in UNRELATED if client.search(ask, collection=collection)["relevant"]] == []


def test_one_that_is_switched_off_stays_off(start):
    client = start()
    assert client.search("goroutine leak")["results"][0]["collection"] in ("go-lang", "cs-fundamentals")
    assert client.http.delete("/api/collections/go-lang").status_code == 409
    client.http.patch("/api/collections/go-lang", json={"enabled": False}).raise_for_status()
    client.server.stop()
    assert "go-lang" not in {hit["collection"] for hit in start().search("goroutine leak")["results"]}


def test_they_never_crowd_out_the_users_documents(start):
    client = start()
    client.upload({"ours.md": b"Our Laravel queue workers run on the host called heron."})
    client.settled()
    assert client.search("How do I run Laravel queue workers?", k=1)["results"][0]["collection"] == "notes"
    assert client.search("How do I write a table-driven test in Go?")["results"][0]["collection"] == "go-lang"


def test_they_do_not_ride_along_when_the_users_file_answers(start, handbook):
    client = start()
    client.add(handbook)
    answer = client.search("When does the dishwasher run?")
    assert {hit["collection"] for hit in answer["results"][: answer["relevant"]]} == {"notes"}


def test_a_users_collection_takes_the_name_until_it_is_deleted(start, handbook):
    client = start()
    assert client.add(handbook, "laravel").items() >= {"shipped": False, "files": 2}.items()
    client.server.stop()
    client = start()
    assert client.listed()["laravel"]["files"] == 2
    client.http.delete("/api/collections/laravel").raise_for_status()
    assert client.listed()["laravel"]["shipped"]


def test_they_follow_an_upgrade(start, tmp_path, monkeypatch):
    def release(version, files):
        for name, text in files.items():
            (tmp_path / version / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / version / name).write_text(text)
        monkeypatch.setattr(shipped, "CORPORA", tmp_path / version)
        return start()

    client = release("1", {"php/a.md": "Herons wade.", "php/b.md": "Otters swim.", "perl/c.md": "Voles dig."})
    assert len(client.sources("herons otters voles")) == 3
    client.server.stop()
    client = release("2", {"php/a.md": "Storks nest."})
    assert (client.sources("herons otters voles"), client.sources("storks")) == ([], ["a.md"])


@pytest.mark.parametrize("embedder", ["none", "builtin"])
def test_a_question_about_the_users_project_is_not_answered_from_them(start, embedder):
    client = start(embedder)
    readme = b"# Heron\n\nA feed reader in Python.\n\n## Developing\n\nCheck your change with `pytest`."
    client.upload({"README.md": readme, "test_feed.py": b"def test_parse():\n    assert parse('') == []\n"})
    for name in client.listed():
        client.settled(name)
    for question in ("How do I run the tests?", "Which files are in my workspace?"):
        answer = client.search(question)
        assert {hit["collection"] for hit in answer["results"][: answer["relevant"]]} <= {"notes"}, question
    answer = client.search("How do I write a table-driven test in Go?")
    assert "go-lang" in {hit["collection"] for hit in answer["results"][: answer["relevant"]]}


def test_they_are_searched_by_keywords_beside_a_collection_that_has_vectors(config_file, handbook):
    EMBEDDER.fetch()
    RANKER.fetch()
    with AgentSmith(config_file({"knowledge": {"embedder": "builtin", "shipped": True}})) as smith:
        smith.ingest("handbook", handbook)
        answers = [smith.ask(question["ask"]) for question in QUESTIONS["laravel"]]
    assert (
        sum(any(one.collection == "laravel" for one in answer.grounding.sources) for answer in answers) > 10
    )

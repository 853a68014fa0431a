"""A collection belongs to the profile that made it, until it is shared."""

import json

import pytest

from agent_smith import AgentSmith, SmithError
from tests.support.page_client import Chat

DIARY = {"june.md": "The doctor says that it is gout."}


@pytest.fixture
def smith(config_file, data_dir):
    return lambda profile, config=None: AgentSmith(config_file(config), data_dir=data_dir, profile=profile)


def test_a_folder_is_private_in_the_terminal_until_it_is_shared(cli, write):
    def found(profile):
        return "gout" in cli("docs", "search", "gout", "--profile", profile).stdout

    assert "Only this profile" in cli("docs", "add", write(DIARY, "diary"), "--profile", "one").stderr
    assert not found("two")
    assert cli("docs", "share", "diary", "--profile", "one").returncode == 0
    assert found("two")

    refused = cli("docs", "add", write({"a.md": "Mine."}, "other/diary"), "--profile", "two")
    assert (refused.returncode, "--share" in refused.stderr) == (1, True)
    cli("docs", "unshare", "diary", "--profile", "one")
    assert (found("one"), found("two")) == (True, False)


def test_what_the_terminal_adds_is_there_for_the_page_and_the_api(cli, write, knowledge):
    cli("--ingest", "--collection", "diary", "--source", write(DIARY))
    cli("--ingest", "--collection", "birds", "--source", write({"a.md": "Herons wade."}, "birds"), "--share")
    client = knowledge()
    assert sorted(client.sources("gout herons")) == ["a.md", "june.md"]
    assert client.sources("gout herons", profile_id="work") == ["a.md"]


def test_each_profile_has_its_own_names_in_python(smith, write):
    with smith("one") as one, smith("two") as two:
        one.ingest("notes", write(DIARY))
        assert two.search("gout") == []
        two.ingest("notes", write({"a.md": "Herons wade."}, "birds"))
        one.share("notes")
        with pytest.raises(SmithError, match="shared already"):
            two.share("notes")
        assert [hit.source for hit in two.search("gout herons")] == ["a.md"]
        one.ingest("notes", write(DIARY))
    with smith("three") as three:
        assert three.search("gout")


def test_docs_rag_is_everyones_in_the_data_folder_and_the_finders_elsewhere(
    smith, write, monkeypatch, tmp_path
):
    write({"a.md": "Herons wade."}, "data/docs/rag/birds")
    monkeypatch.chdir(write({"docs/rag/diary/june.md": DIARY["june.md"]}, "project"))
    for profile in ("one", "two"):
        with smith(profile) as there:
            assert len(there.search("gout herons")) == 2
    monkeypatch.chdir(tmp_path)
    with smith("three") as elsewhere:
        assert [hit.source for hit in elsewhere.search("gout herons")] == ["a.md"]


def test_an_import_for_a_named_profile_is_private(cli, write, smith):
    folder = write({"old.json": json.dumps({"chunks": [{"source": "a.md", "text": "It is gout."}]})})
    cli("--model", "builtin/quote", "--prompt", "Hello", "--rag-dir", folder, "--profile", "one")
    with smith("one") as one, smith("two") as two:
        assert (len(one.search("gout")), len(two.search("gout"))) == (1, 0)


def test_a_chat_goes_on_without_a_chosen_collection_that_is_gone(knowledge, write, ollama, cli):
    client = knowledge()
    client.add(write(DIARY), "diary")
    client.add(write({"a.md": "Herons wade."}, "birds"), "birds")
    client.add(write({"b.md": "Herons nest."}, "nests"), "nests")
    chat = Chat(client.server, collections=["diary", "birds"])
    for name, sources in (("diary", ["a.md"]), ("birds", [])):
        client.http.delete(f"/api/collections/{name}").raise_for_status()
        answer = chat.ask("Where do herons wade?")["answer"]
        assert [source["source"] for source in answer["grounding"]["sources"]] == sources
        assert any(f"{name} was deleted" in notice["message"] for notice in answer["notices"])
    assert "no collection named" in cli("--prompt", "Hello", "--collection", "diary").stderr

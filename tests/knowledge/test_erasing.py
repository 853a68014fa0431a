"""What is removed from a collection leaves the data folder too, and not only the search results."""

import numpy as np
import pytest
import tantivy

from agent_smith.knowledge.index.vectors import quantise
from tests.support.loopback import eventually
from tests.support.stores import stored_bytes

SECRET = "zyxwvq"
FILES = {"a.md": f"The word is {SECRET}.", "b.md": "Herons wade.", "c.md": "The car is red."}


def in_dictionary(path):
    """Its words are compressed, so tantivy is asked. A file that it no longer lists could hold anything."""
    listed = path.stem in (path.parent / "meta.json").read_text("utf-8").replace("-", "")
    return not listed or tantivy.Index.open(str(path.parent)).searcher().doc_freq("word", SECRET) > 0


@pytest.fixture
def traces(data_dir, embed_server):
    """The files that hold the secret's word, or its vector from either of two models."""
    vectors = [embed_server.vector(FILES["a.md"], model) for model in ("nomic-embed-text", "other")]
    marks = [SECRET.encode(), *(row.tobytes() for row in quantise(np.array(vectors, np.float32)))]

    def holds(path):
        try:
            if path.suffix == ".term":
                return in_dictionary(path)
            return path.is_file() and any(mark in path.read_bytes() for mark in marks)
        except (FileNotFoundError, ValueError):  # a merge or an erasure took it meanwhile
            return path.exists()

    def found():
        in_store = ["the store"] * any(mark in stored_bytes(data_dir) for mark in marks)
        return [path.name for path in data_dir.rglob("*") if holds(path)] + in_store

    return found


@pytest.fixture
def followed(knowledge, write, embed_server, traces):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    assert {".term", ".i8"} <= {name[name.rfind(".") :] for name in traces()}
    return client


def assert_erased(client, traces):
    client.settled()
    eventually(lambda: not traces(), 60)
    assert [client.best(query)["source"] for query in ("herons", "automobile")] == ["b.md", "c.md"]
    assert client.settled()["embedded"] == client.settled()["chunks"]


@pytest.mark.parametrize("change", [{"a.md": "Withdrawn."}, {".gitignore": "a.md"}])
def test_what_leaves_a_followed_folder(followed, write, traces, embed_server, change):
    write(change)
    eventually(lambda: not any(SECRET in one["chunk"]["text"] for one in followed.search(SECRET)["results"]))
    assert_erased(followed, traces)
    assert embed_server.passages.count("search_document: Herons wade.") == 1


def test_an_upload_removed_from_a_paused_collection(knowledge, write, embed_server, traces):
    client = knowledge(embed_server.config())
    client.upload({"a.md": FILES["a.md"].encode()})
    client.add(write({name: FILES[name] for name in ("b.md", "c.md")}))
    client.http.post("/api/collections/notes/cancel").raise_for_status()
    client.http.delete(f"/api/collections/notes/files/{client.files()['a.md']['id']}").raise_for_status()
    assert_erased(client, traces)


def test_a_file_removed_while_it_is_being_embedded(knowledge, embed_server, traces):
    embed_server.open.clear()
    client = knowledge(embed_server.config())
    client.upload({"a.md": FILES["a.md"].encode()})
    eventually(lambda: embed_server.held)
    client.upload({"b.md": FILES["b.md"].encode()})
    client.http.delete(f"/api/collections/notes/files/{client.files()['a.md']['id']}").raise_for_status()
    eventually(lambda: not traces(), 60)
    embed_server.open.set()
    assert client.settled()["embedded"] == 1
    client.server.stop()
    assert traces() == []


@pytest.mark.parametrize("how", ["deleted", "removed", "replaced"])
def test_a_command_erases_before_it_ends(cli, write, embed_server, traces, how):
    private, public = write({"a.md": FILES["a.md"]}, "private"), write({"b.md": FILES["b.md"]})
    for model in ("other", "nomic-embed-text"):
        config = embed_server.config(model)
        assert cli("docs", "add", public, private, config=config).returncode == 0
    assert sum(name.endswith(".i8") for name in traces()) == 2
    (private / "a.md").unlink()
    arguments = {
        "deleted": ("docs", "add", public),
        "removed": ("docs", "remove", "notes", private),
        "replaced": ("--ingest", "--collection", "notes", "--source", public),
    }
    assert cli(*arguments[how], config=config).returncode == 0
    assert traces() == []
    assert "Herons" in cli("docs", "search", "herons", config=config).stdout


def test_a_server_erases_what_a_command_indexed(knowledge, cli, write, embed_server, traces):
    config = embed_server.config()
    client = knowledge(config)
    client.add(write({"b.md": FILES["b.md"]}))
    client.http.post("/api/collections/notes/cancel").raise_for_status()
    folder = write(FILES)
    assert cli("docs", "add", folder, config=config).returncode == 0
    client.upload({"d.md": b"Otters swim."})
    client.settled()
    (folder / "a.md").unlink()
    assert_erased(client, traces)

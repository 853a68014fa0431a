import shutil
import subprocess

import pytest

from tests.support.loopback import eventually

FILES = {"car.md": "The car is red.", **{f"{n}.md": f"Part {n} has the code K{n * 37}." for n in range(100)}}


def each_file(change):
    def damage(folder):
        for path in folder.rglob("*"):
            if path.is_file() and path.stat().st_size:
                change(path)

    return damage


def flip_a_byte(path):
    if path.suffix != ".json":
        content = bytearray(path.read_bytes())
        content[len(content) // 3] ^= 0xFF
        path.write_bytes(content)


DAMAGE = {
    "deleted": shutil.rmtree,
    "emptied": each_file(lambda path: path.write_bytes(b"")),
    "overwritten": each_file(lambda path: path.write_bytes(b"\xff" * path.stat().st_size)),
    "cut short": each_file(lambda path: path.suffix == ".json" or path.write_bytes(path.read_bytes()[:40])),
    "one byte": each_file(flip_a_byte),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_indexes_are_rebuilt_without_embedding_again(
    knowledge, write, embed_server, data_dir, damage
):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    client.server.stop()
    DAMAGE[damage](data_dir / "indexes")
    client = knowledge(embed_server.config())
    client.settled()
    assert [client.best(query)["source"] for query in ("K1850", "automobile")] == ["50.md", "car.md"]
    assert len(embed_server.passages) == len(FILES)


def test_indexes_deleted_under_a_running_server_come_back(knowledge, write, embed_server, data_dir):
    client = knowledge(embed_server.config())
    client.add(write(FILES))
    shutil.rmtree(data_dir / "indexes", ignore_errors=True)
    assert client.best("K1850")["source"] == "50.md"
    assert client.add(write({"new.md": "Herons wade."}))["embedded"] == len(FILES) + 1
    assert [client.best(query)["source"] for query in ("herons", "K1850")] == ["new.md", "50.md"]


def test_an_index_from_before_some_changes_catches_up(knowledge, write, embed_server, data_dir, tmp_path):
    client = knowledge(embed_server.config())
    folder = write(FILES)
    client.add(folder)
    old = shutil.copytree(data_dir / "indexes", tmp_path / "old")
    (folder / "50.md").unlink()
    client.add(write({"car.md": "Herons wade."}))
    client.server.stop()
    shutil.rmtree(data_dir / "indexes")
    old.rename(data_dir / "indexes")
    client = knowledge(embed_server.config())
    assert client.settled()["embedded"] == 100
    assert client.best("herons")["source"] == "car.md"
    assert "50.md" not in client.sources("K1850")


def test_the_vectors_of_deleted_passages_do_not_pile_up(knowledge, write, embed_server, data_dir):
    client = knowledge(embed_server.config())
    folder = write(FILES)
    client.add(folder)
    for path in folder.glob("[0-9]*.md"):
        path.unlink()
    eventually(lambda: client.settled()["chunks"] == 1)
    eventually(lambda: [path.stat().st_size < 1000 for path in data_dir.rglob("*.i8")] == [True])
    assert client.sources("automobile") == ["car.md"]


def test_an_ingest_resumes_after_a_kill(command, cli, write, embed_server, tmp_path):
    config = embed_server.config()
    assert cli("docs", "add", write(FILES), config=config).returncode == 0
    arguments = ("docs", "add", write({f"more{n}.md": f"Entry {n}." for n in range(100)}))
    embed_server.open.clear()
    with subprocess.Popen(command(*arguments, config=config), cwd=tmp_path) as process:
        eventually(lambda: embed_server.held)
        process.kill()
    embed_server.open.set()
    assert "0 read, 201 unchanged" in cli(*arguments, config=config).stderr
    assert len(set(embed_server.passages)) == 201
    assert len([text for text in embed_server.passages if "Part" in text]) == 100


def test_commands_and_a_server_share_one_data_folder(knowledge, command, cli, write, embed_server, tmp_path):
    config = embed_server.config()
    client = knowledge(config)
    arguments = command("docs", "add", write(FILES), config=config)
    adding = [subprocess.Popen(arguments, cwd=tmp_path) for _ in range(2)]
    assert [process.wait() for process in adding] == [0, 0]
    assert client.best("automobile")["source"] == "car.md"
    assert client.listed()["notes"]["chunks"] == len(embed_server.passages) == len(FILES)
    write({"new.md": "Herons wade."})
    eventually(lambda: "new.md" in client.sources("herons"))
    assert "Herons wade" in cli("docs", "search", "herons").stdout
    assert cli("docs", "remove", "notes").returncode == 0
    assert client.search("herons")["results"] == []

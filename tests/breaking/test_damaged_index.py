"""Indexes are copies of what the store holds, so any damage to them costs only a rebuild."""

import random
import shutil
from contextlib import suppress

import pytest

from agent_smith.config import load_config
from agent_smith.knowledge.library import Library
from tests.breaking.documents import EMBEDDED, notes, settled, sources_for, upload, word
from tests.support.loopback import eventually


def flip(data):
    middle = len(data) // 2
    return data[:middle] + bytes(byte ^ 1 for byte in data[middle : middle + 1]) + data[middle + 1 :]


def rewriting(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": rewriting(lambda data: b""),
    "halved": rewriting(lambda data: data[: len(data) // 2]),
    "zeroed": rewriting(lambda data: bytes(len(data))),
    "one bit": rewriting(flip),
    "noise": rewriting(lambda data: random.Random(1).randbytes(len(data))),
}
FILES = ("meta.json", ".managed.json", "*.idx", "*.term", "*.fast", "*.store", "vectors-*.json", "*.i8")


def assert_whole(server, numbers, case):
    for number in numbers:
        assert sources_for(server, number) == [f"{number}.md"], case
    eventually(lambda: (now := notes(server))["embedded"] == now["chunks"])


@pytest.fixture
def indexed(serve, embedding_ollama):
    server = serve(EMBEDDED)
    for number in (1, 2):
        upload(server, number).raise_for_status()
    settled(server)
    return server


def test_any_file_damaged_in_any_way_while_stopped(
    indexed, embedding_ollama, config_file, data_dir, tmp_path
):
    indexed.stop()
    config, database = load_config(config_file(EMBEDDED)), indexed.app.database
    intact = shutil.copytree(data_dir / "indexes", tmp_path / "intact")
    embedding_ollama.embeds.clear()
    for pattern in FILES:
        for how, damage in DAMAGE.items():
            shutil.rmtree(data_dir / "indexes")
            shutil.copytree(intact, data_dir / "indexes")
            damage(max((data_dir / "indexes").rglob(pattern), key=lambda path: path.stat().st_size))
            library = Library(database, data_dir, config, "default")
            try:
                for number in (1, 2):
                    assert word(number) in library.search(library.read_question(word(number))).hits[0].text, (
                        pattern,
                        how,
                    )
                library.editor.fill("notes")
                collection = library.collection("notes")
                assert collection.embedded == collection.chunks, (pattern, how)
            finally:
                library.close()
    assert not any("crates" in str(body) for body in embedding_ollama.embeds)


@pytest.mark.parametrize(
    ("how", "pattern"), [("noise", "*"), ("emptied", "*"), ("emptied", "*.term"), ("emptied", "*.i8")]
)
def test_files_overwritten_under_a_running_server(spawn, embedding_ollama, data_dir, how, pattern):
    server = spawn(EMBEDDED)
    upload(server, 1).raise_for_status()
    settled(server)
    assert_whole(server, [1], "before")
    for path in (data_dir / "indexes").rglob(pattern):
        if path.is_file():
            with suppress(FileNotFoundError):
                DAMAGE[how](path)
    assert_whole(server, [1], "damaged")
    upload(server, 2).raise_for_status()
    settled(server)
    assert_whole(server, (1, 2), "after")

import json
import os

import pytest


def sources(cli, name="notes"):
    return [file["source"] for file in json.loads(cli("docs", "list", name, "--json").stdout)]


def ask(cli, question, *flags, **options):
    return cli("--model", "builtin/quote", "--prompt", question, *flags, **options)


def test_add_list_search_switch_and_remove(cli, write):
    folder = write({"a.md": "# Birds\n\nHerons wade.\x1b[2J", "old.doc": b"\xd0\xcf"})
    added = cli("docs", "add", folder)
    assert added.returncode == 0
    assert "old.doc: Word 97-2003" in added.stderr
    assert str(folder) in cli("docs", "list").stdout
    found = cli("docs", "search", "herons").stdout
    assert "notes: a.md  Birds" in found
    assert "\x1b" not in found
    cli("docs", "disable", "notes")
    assert cli("docs", "search", "herons").stdout == ""
    assert "Herons" in cli("docs", "search", "herons", "-c", "notes").stdout
    assert "would come back" in cli("docs", "remove", "notes", "a.md").stderr
    assert cli("docs", "remove", "notes", folder).returncode == 0
    assert sources(cli) == []
    assert (folder / "a.md").exists()


def test_ingest_brings_a_collection_in_line_with_its_source(cli, write):
    def ingest(source):
        return cli("--ingest", "--collection", "notes", "--source", source)

    folder = write({"a.md": "Herons wade.", "b.md": "Otters swim."})
    ingest(folder)
    (folder / "b.md").unlink()
    assert "0 read, 1 unchanged, 1 removed" in ingest(folder).stderr
    missing = ingest(folder / "typo")
    assert missing.returncode != 0
    assert "typo" in missing.stderr
    assert sources(cli) == ["a.md"]
    ingest(write({"c.md": "Voles dig."}, "other"))
    assert sources(cli) == ["c.md"]


def test_a_one_shot_answer_uses_a_folder_dropped_in_the_working_directory(cli, write):
    project = write({"docs/rag/birds/a.md": "Herons wade in the shallows."}, "project")
    done = ask(cli, "Where do herons wade?", cwd=project)
    assert "in the shallows" in done.stdout


@pytest.mark.sqlite  # with PostgreSQL, the folder may be on another machine
def test_docs_rag_moves_with_its_project_and_keeps_what_may_only_be_unmounted(cli, write):
    project = write({"docs/rag/birds/a.md": "Herons wade.", "docs/rag/birds/b.md": "Owls hoot."}, "project")
    ask(cli, "Where do herons wade?", cwd=project)
    moved = project.rename(project.with_name("moved"))
    (moved / "docs/rag/birds/b.md").unlink()

    def files_after_asking_in(folder):
        ask(cli, "Where do herons wade?", cwd=folder)
        return [file["source"] for file in json.loads(cli("docs", "list", "birds", "--json").stdout)]

    assert files_after_asking_in(moved) == ["a.md"]
    moved.rename(moved.with_name("unmounted"))
    assert files_after_asking_in(write({"docs/rag/birds/c.md": "Rooks caw."}, "other")) == ["a.md", "c.md"]


def test_the_originals_collections_are_imported_once(cli, write):
    chunk = {
        "id": "1",
        "source": "birds.md",
        "heading": "Herons",
        "ordinal": 0,
        "text": "They wade.",
        "vector": [1],
    }
    old = {
        "version": 1,
        "name": "old",
        "kind": "docs",
        "embedder_id": "ollama:x",
        "dim": 1,
        "chunks": [chunk],
    }
    folder = write({"old.json": json.dumps(old), "broken.json": "{"}, "rag")
    done = ask(cli, "What do herons do?", "--rag-dir", folder)
    assert "They wade" in done.stdout
    assert "broken.json" in done.stderr
    cli("docs", "remove", "old")
    assert "They wade" not in ask(cli, "What do herons do?", "--rag-dir", folder).stdout


def test_a_private_key_under_an_ordinary_name_is_not_indexed(cli, write):
    begin, line, end = (
        "-----BEGIN PRIVATE KEY-----",
        "MIIEvQIBADANBgkqhkiG9w0B" * 3,
        "-----END PRIVATE KEY-----",
    )
    key = "\n".join([begin, *[line] * 25, end])
    files = {
        "shop-1a2b3c.json": json.dumps({"project_id": "shop", "private_key": key}),
        "deploy.md": f"# Deploying\n\n```\n{key}\n```\n\nThen restart the heron.",
        "pem.py": f'body = pem.removeprefix("{begin}").removesuffix("{end}")',
    }
    cli("docs", "add", write(files))
    indexed = cli("docs", "export", "notes").stdout
    assert "MIIEvQ" not in indexed
    assert all(kept in indexed for kept in ("project_id", "restart the heron", "removesuffix"))


def test_a_failed_export_leaves_the_earlier_one_and_others_cannot_read_it(cli, write, tmp_path):
    cli("docs", "add", write({"a.md": "Herons wade."}))
    assert cli("docs", "export", "notes", "-o", "out.json").returncode == 0
    assert cli("docs", "export", "missing", "-o", "out.json").returncode == 1
    assert "Herons wade." in (tmp_path / "out.json").read_text()
    assert os.name != "posix" or not (tmp_path / "out.json").stat().st_mode & 0o077


def test_an_export_has_the_originals_shape_and_imports_again(cli, write, embed_server, tmp_path):
    config = embed_server.config()
    cli("docs", "add", write({"a.md": "# One\n\nHerons wade.\n\n# Two\n\nOtters swim."}), config=config)
    (tmp_path / "out").mkdir()
    cli("docs", "export", "notes", "-o", tmp_path / "out", config=config)
    exported = json.loads((tmp_path / "out" / "notes.json").read_bytes())
    assert exported.items() >= {"name": "notes", "embedder_id": "ollama:nomic-embed-text", "dim": 384}.items()
    rows = [
        (chunk["source"], chunk["heading"], chunk["ordinal"], chunk["text"]) for chunk in exported["chunks"]
    ]
    assert rows == [("a.md", "One", 0, "Herons wade."), ("a.md", "Two", 1, "Otters swim.")]
    assert round(sum(number**2 for number in exported["chunks"][0]["vector"]), 3) == 1
    cli("docs", "remove", "notes")
    ask(cli, "Hello", "--rag-dir", tmp_path / "out")
    again = json.loads(cli("docs", "export", "notes").stdout)
    assert [chunk["text"] for chunk in again["chunks"]] == ["Herons wade.", "Otters swim."]

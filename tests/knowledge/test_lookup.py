"""What the agent asks of the library besides a search: files by name, and whether a source still stands."""

from contextlib import closing
from dataclasses import replace

import pytest

from agent_smith.config import Config
from agent_smith.knowledge.library import Library
from tests.support.stores import open_store

GATE = "# Gate\n\nThe gate code is 4471.\n\n# Fees\n\nParking costs 10\n"


@pytest.fixture
def library(data_dir):
    config = Config.model_validate({"knowledge": {"embedder": "none", "shipped": False}})
    with closing(open_store(data_dir)) as database, closing(Library(database, data_dir, config)) as opened:
        yield opened


def add(library, folder, name="notes"):
    library.editor.add_path(name, folder)
    library.editor.sync(name)


def as_sources(library, name):
    return [file.as_source() for file in library.files_named([name])]


def test_a_source_stands_until_its_text_changes(library, write):
    folder = write({"gate.md": GATE})
    add(library, folder)
    (whole,) = as_sources(library, "gate.md")
    passage = replace(library.search(library.read_question("gate code")).hits[0], number=3)
    with_context = replace(passage, text=f"{passage.text}\n\n## Fees\nParking costs 10")
    sources = [passage, with_context, whole, replace(whole, text=GATE[:20])]
    assert library.still_current(sources) == sources

    write({"gate.md": GATE.replace("10", "100")})
    library.editor.sync("notes")
    assert library.still_current(sources) == [passage]

    (folder / "gate.md").rename(folder / "gate.bin")
    library.editor.sync("notes")
    assert library.still_current(sources) == []


def test_a_source_stands_only_while_its_collection_is_searched(library, write):
    add(library, write({"gate.md": GATE}))
    sources = as_sources(library, "gate.md")
    assert library.still_current(sources, ["notes", "deleted"]) == sources != []
    assert library.still_current(sources, []) == library.still_current(sources, own=False) == []
    library.editor.switch("notes", enabled=False)
    assert library.still_current(sources) == []
    library.editor.delete("notes")
    assert library.still_current(sources, ["notes"]) == []


def test_every_file_of_a_name_is_found(library, write):
    add(library, write({"a/Report.md": "One", "b/report.md": "Two", "old-report.md": "Three"}))
    add(library, write({"report.md": "Four"}, "other"), "other")

    def texts(name):
        return [source.text.strip() for source in library.files_named([name])]

    assert texts("report.md") == texts("REPORT") == ["One", "Two", "Four"]
    assert texts("b/report.md") == ["Two"]
    assert texts("port.md") == []


def test_without_a_server_a_file_is_still_checked_before_it_is_cited(library, write, tmp_path):
    def found(query):
        return [hit.text for hit in library.search(library.read_question(query)).hits]

    folder = write(
        {"gate.md": "The gate code is 4471.", "old.md": "The old gate is blue.", "c.md": "Voles dig."}
    )
    add(library, folder)
    earlier = as_sources(library, "c.md")
    write({"gate.md": "The gate code is 9020."})
    (folder / "old.md").unlink()
    assert found("gate") == ["The gate code is 9020."]
    write({"c.md": "Voles swim."})
    assert library.still_current(earlier) == []
    write({"c.md": "Voles sleep."})
    assert [source.text for source in library.files_named(["c.md"])] == ["Voles sleep."]
    folder.rename(tmp_path / "unmounted")
    assert found("gate") == ["The gate code is 9020."]

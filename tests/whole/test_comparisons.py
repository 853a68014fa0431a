"""A comparison has every file that it names."""

import pytest

from tests.support.page_client import Chat
from tests.whole.samples import attached, notices_of, paged, report, said, sources_of


def files_in(sources):
    return {source.source for source in sources}


@pytest.fixture
def three(smith, folder):
    (folder / "a.pdf").write_bytes(paged())
    (folder / "b.pdf").write_bytes(paged(word="kettle", lines=0))
    smith.ingest("papers", folder)
    return smith


def test_long_and_short_files_are_all_there(three, reader):
    answer = three.ask("Compare a.pdf, b.pdf and harbour-report.md")
    assert files_in(answer.grounding.sources) == {"a.pdf", "b.pdf", "harbour-report.md"}
    assert (
        "Decision 10" in reader.last_question
        and "kettle on this leaf is number 400040" in reader.last_question
    )


def test_files_are_known_by_the_words_of_their_names(smith, reader):
    sources = smith.ask("Compare the harbour report and the parking document").grounding.sources
    assert files_in(sources) == {"harbour-report.md", "parking.md"}


def test_a_comparison_on_one_topic_gets_that_topic_from_each(smith, folder, ollama):
    (folder / "other.md").write_text(report("Other").replace("850", "999"))
    smith.ingest("papers", folder)
    smith.ask("Compare the budget for fuel in harbour-report.md and other.md")
    assert len(ollama.chats) == 1
    assert "850 crowns" in ollama.last_question and "999 crowns" in ollama.last_question


@pytest.mark.parametrize("question", ["Compare these", "What changed between these?"])
def test_two_versions_are_compared_by_what_differs(serve, question):
    new = report().replace("650 crowns", "720 crowns").replace("eastwards.", "eastwards. A marina follows.")
    answer = Chat(serve()).ask([attached("v1.md", report()), attached("v2.md", new), said(question)])
    assert [(one["source"], one["heading"], one["text"]) for one in sources_of(answer)] == [
        ("v1.md", "6.1 Costs of lighting", "The budget for lighting is 650 crowns."),
        ("v2.md", "6.1 Costs of lighting", "The budget for lighting is 720 crowns."),
        ("v2.md", "Concluding remarks", "A marina follows."),
    ]
    assert "only where they differ" in notices_of(answer)


def test_an_attachment_is_compared_with_a_stored_file(three, serve):
    answer = Chat(serve()).ask([attached("new.md", report("New")), said("Compare this with a.pdf")])
    assert {source["source"] for source in sources_of(answer)} == {"new.md", "a.pdf"}


def test_a_file_that_is_not_there_is_named(smith, ollama):
    answer = smith.ask("Compare parking.md and garage.pdf")
    assert "No file named garage.pdf" in answer.notices[0].message
    assert "No file named garage.pdf" in ollama.last_question


@pytest.mark.parametrize(
    "question", ["Summarise the budget for fuel in x.pdf", "What is the budget for fuel on page 2 of x.pdf?"]
)
def test_no_other_file_stands_in_for_one_that_is_not_there(smith, question):
    answer = smith.ask(question)
    assert not answer.grounding.sources
    assert "No file named x.pdf" in answer.notices[0].message


def test_more_namesakes_than_fit_are_counted(smith, folder):
    for number in range(60):
        (folder / f"part{number}").mkdir()
        (folder / f"part{number}" / "README.md").write_text(f"Part {number} is a library.")
    smith.ingest("papers", folder)
    prompt = smith.prompt("Summarise README.md")
    assert f"{60 - len(prompt.grounding.sources)} of the 60 files" in prompt.notices[0].message


@pytest.mark.parametrize("question", ["Compare plan (2).md with my plan.md", "比较plan (2).md和my plan.md"])
def test_names_of_any_shape_are_found(smith, folder, question):
    for name in ("plan (2).md", "my plan.md", "plan.md"):
        (folder / name).write_text(f"Nothing is in {len(name)} boxes.")
    smith.ingest("papers", folder)
    prompt = smith.prompt(question)
    assert files_in(prompt.grounding.sources) == {"plan (2).md", "my plan.md"} and not prompt.notices

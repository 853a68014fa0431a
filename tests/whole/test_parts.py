"""A page, a chapter, "the PDF" and "the second" get what they mean, in collections and attachments."""

import base64

import pytest

from agent_smith import Message
from agent_smith.messages import Attachment, Text
from tests.support.page_client import Chat
from tests.whole.samples import (
    FILLER,
    attached,
    decision,
    notices_of,
    paged,
    report,
    said,
    sources_of,
    uploaded,
)

CSV = "| port | ships |\n| --- | --- |\n" + "| Oslo | 12 |\n" * 3000


def sent(smith, question, text=None, name="harbour-report.md"):
    parts = (Attachment(name, text), Text(question)) if text else (Text(question),)
    return "\n".join(source.text for source in smith.prompt([Message("user", parts)]).grounding.sources)


@pytest.mark.parametrize("where", ["stored", "attached"])
def test_a_part_is_found_by_number_place_or_name(smith, where):
    for question, wanted, unwanted in [
        ("What does chapter 3 of harbour-report.md say?", decision(3), decision(4)),
        ("Summarise chapter IV of harbour-report.md", "450 crowns", "350 crowns"),
        ("What is in section 7.1 of harbour-report.md?", "750 crowns", decision(7)),
        ("Summarise the last chapter of harbour-report.md", decision(10), "eastwards"),
        ("What is the conclusion of harbour-report.md?", "eastwards", "crowns"),
        ("Translate the first paragraph of harbour-report.md", "more ships than ever", "Ana Roth"),
        ("Summarise the section on customs in harbour-report.md", decision(5), decision(6)),
        ("Quote the first sentence of section 2.1 in harbour-report.md", "250 crowns", "board"),
        ("List the chapters of harbour-report.md", "- 9 Storage\n- 10 Rail", "crowns"),
        ("Was steht in Kapitel 9 von harbour-report.md?", decision(9), decision(1)),
        ("What is the budget for fuel in harbour-report.md?", "850 crowns", "eastwards"),
    ]:
        evidence = sent(smith, question, report() if where == "attached" else None)
        assert wanted in evidence and unwanted not in evidence, question


def test_numbers_in_words_go_beyond_twelve(smith):
    text = "\n\n".join(f"# Chapter {n}\n\nThe tide was {n} feet high. {FILLER * 9}" for n in range(1, 25))
    for place in ("chapter twenty-one", "the twenty-first chapter"):
        evidence = sent(smith, f"What happens in {place}?", text, "book.md")
        assert "was 21 feet" in evidence and "was 1 feet" not in evidence


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_plain_text_has_chapters_and_clauses_too(smith, line_end):
    body = "\n\n".join([FILLER * 4] * 40)
    second = ["CHAPTER II", "The whale rose.", "4.2 Rent is due monthly.", "4.3 Pets are fine."]
    text = "\n\n".join(["CHAPTER I", body, *second, "CHAPTER III", body]).replace("\n", line_end)
    assert (
        "whale" in (chapter := sent(smith, "What happens in chapter two?", text, "book.txt"))
        and "board" not in chapter
    )
    assert sent(smith, "Explain clause 4.2", text, "book.txt") == "4.2 Rent is due monthly."


@pytest.mark.parametrize("lines", [14, 0], ids=["too long", "in view"])
def test_pages_of_an_attachment_and_the_follow_ups(serve, ollama, lines):
    server = serve()
    chat = Chat(server)
    (page,) = sources_of(
        chat.ask([uploaded(server, "a.pdf", paged(lines=lines)), said("What is on page 30?")])
    )
    assert page["page"] == 30 and "300030" in page["text"]
    assert "not all of it" in ollama.last_question
    for question, pages in [
        ("And the next page?", [31]),
        ("Show pages 3-4 and 9", [3, 4, 9]),
        ("第7页说了什么？", [7]),
    ]:
        assert [source["page"] for source in sources_of(chat.ask(question))] == pages
    beyond = chat.ask("What is on page 41?")
    assert sources_of(beyond) == [] and "a.pdf has 40 pages" in notices_of(beyond)
    assert "a.pdf has 40 pages" in ollama.last_question


def test_pages_of_a_stored_file_and_of_one_sent_to_the_api(smith, folder, serve, ollama):
    (folder / "a.pdf").write_bytes(paged())
    smith.ingest("papers", folder)
    server = serve()
    chat = Chat(server)
    for question, page in [
        ("What is on page 30 of a.pdf?", 30),
        ("And page 12?", 12),
        ("Show the last page of the PDF", 40),
    ]:
        assert [(one["source"], one["page"]) for one in sources_of(chat.ask(question))] == [("a.pdf", page)]
    chat.ask("How many pages does a.pdf have?")
    assert "a.pdf has 40 pages" in ollama.last_question
    data = "data:application/pdf;base64," + base64.b64encode(paged(word="kettle")).decode()
    content = [{"type": "file", "file": {"filename": "b.pdf", "file_data": data}}, said("What is on p. 22?")]
    server.ask([{"role": "user", "content": content}])
    assert (
        "kettle on this leaf is number 220022" in ollama.last_question
        and "lantern" not in ollama.last_question
    )


def test_a_file_without_pages_says_so(smith):
    assert "has no fixed pages" in smith.prompt("What is on page 3 of harbour-report.md?").notices[0].message


@pytest.mark.parametrize(
    ("question", "meant"),
    [
        ("Summarise the PDF", "a.pdf"),
        ("Summarise the spreadsheet", "b.csv"),
        ("Summarise the first file", "a.pdf"),
    ],
)
def test_a_file_is_known_by_its_kind_or_its_place(smith, serve, question, meant):
    chat = Chat(serve())
    chat.ask([attached("a.pdf", report()), attached("b.csv", CSV), said("Hello")])
    assert {source["source"] for source in sources_of(chat.ask(question))} == {meant}


def test_follow_ups_on_a_large_attachment_get_it(serve, ollama):
    chat = Chat(serve())
    chat.ask([attached("report.md", report()), said("What is the budget for fuel?")])
    for question, wanted in [
        ("Who wrote it?", "Ana Roth"),
        ("Translate the first paragraph", "more ships"),
        ("What does the conclusion say?", "eastwards"),
        ("And the budget for rail?", "1050 crowns"),
    ]:
        chat.ask(question)
        assert wanted in ollama.last_question, question
    assert "You see only passages of report.md" in ollama.last_question


@pytest.mark.parametrize(
    "listed",
    [
        "They are Mara Voss, Dr. Idris Kane and Lena Brandt.",
        "1. **Mara Voss** (maths)\n2. **Idris Kane**: maths\n3. **Lena Brandt**",
        "| Name | Room |\n| --- | --- |\n| Mara Voss | 1 |\n| Idris Kane | 2 |\n| Lena Brandt | 3 |",
    ],
)
def test_the_second_of_a_list_is_searched_for_by_name(smith, folder, serve, ollama, listed):
    for number, name in enumerate(
        ["Mara Voss", "Idris Kane", "Lena Brandt", *(f"Teacher{n} Other" for n in range(12))]
    ):
        (folder / f"staff-{number}.md").write_text(f"{name} teaches maths, and also club number {number}.")
    smith.ingest("papers", folder)
    ollama.script(listed)
    chat = Chat(serve())
    chat.ask("Who teaches maths?")
    assert "Idris Kane" in sources_of(chat.ask("What else does the second teach?"))[0]["text"]


def test_the_csv_is_not_the_workbook(smith):
    files = [Attachment(name, CSV) for name in ("ports.csv", "ports.xlsx")]
    sources = smith.prompt([Message("user", (*files, Text("Summarise the CSV")))]).grounding.sources
    assert {source.source for source in sources} == {"ports.csv"}

"""Which files there are, which mention something, which have changed, and what they are about."""

import os
import re
import time
from zipfile import ZipFile

import pytest

from agent_smith import Message
from agent_smith.messages import Attachment, Text
from tests.library.conftest import TINY
from tests.support.files import write_files
from tests.support.loopback import eventually
from tests.support.page_client import Chat, text_of

HOME = {
    "roof.md": "# Roof\n\nThe gutters were cleared by Ødegård & Sons. They found a wasp nest.",
    "tax/2025.md": "# Tax\n\nThe accountant is in Zürich. Wasps are not deductible.",
    "tax/rates.csv": "band,rate\nlow,20\nhigh,40\n",
    "fonts/files/readme.txt": "What files do you have here? This folder has the files of a font.",
    "code_notes.md": "# Code\n\nThe driver is in C++. The installer creates a log.\n\n![x](http://a.example/x.png)",
}


def names(answer):
    return re.findall(r"^- `(.+?)`", answer.text, re.MULTILINE)


@pytest.mark.parametrize(
    ("question", "count", "files"),
    [
        ("What files do you have?", "5 files", sorted(HOME)),
        ("How many documents do you have access to?", "5 files", sorted(HOME)),
        ("List the names of all the files in my collection.", "5 files", sorted(HOME)),
        ("Welche Dateien hast du?", "5 files", sorted(HOME)),
        (
            "Which files are in the tax folder?",
            "2 files in the folder `tax`",
            ["tax/2025.md", "tax/rates.csv"],
        ),
        ("Do you have any spreadsheets?", "1 spreadsheet file", ["tax/rates.csv"]),
        ("How many PDFs do I have?", "0 PDF files", []),
        (
            "How many CSVs and text files do I have?",
            "2 CSV or text files",
            ["fonts/files/readme.txt", "tax/rates.csv"],
        ),
    ],
)
def test_a_small_model_is_not_left_to_count_or_copy(smith, add, ollama, question, count, files):
    add("home", HOME)
    answer = smith.ask(question, model=TINY)
    assert count in answer.text
    assert names(answer) == files
    assert ollama.chats == []


def test_a_larger_model_gets_the_list_and_the_user_gets_it_exactly(smith, add, ollama):
    add("home", HOME)
    add("work", {"roof.md": "Another roof."})
    ollama.script("You have a few.")
    answer = smith.ask("What files do you have?")
    assert answer.text.startswith("You have a few.\n\nThere are 6 files: 5 in `home`, 1 in `work`.")
    assert names(answer) == [*(f"home/{name}" for name in sorted(HOME)), "work/roof.md"]
    assert "work/roof.md" in ollama.last_question
    assert "of a font" not in ollama.last_question
    assert names(smith.ask("Which files are in the work collection?")) == ["roof.md"]
    assert names(smith.ask("What files do you have?", collections=["work"])) == ["roof.md"]


def test_a_long_list_says_how_many_are_left_out(smith, add):
    add("logs", {f"day/{n:03}.txt": f"Entry {n}" for n in range(520)})
    answer = smith.ask("List my files")
    assert "There are 520 files" in answer.text
    assert len(names(answer)) == 500
    assert "20 more are left out" in answer.text


@pytest.mark.parametrize(
    ("question", "files"),
    [
        ("Which files mention wasps?", ["roof.md", "tax/2025.md"]),
        ('Which files contain "wasps"?', ["tax/2025.md"]),
        ("Which documents mention Zurich?", ["tax/2025.md"]),
        ("In which files is Ødegård & Sons mentioned?", ["roof.md"]),
        ("Which files mention C++?", ["code_notes.md"]),
        ("Which files mention gutters or the accountant?", ["roof.md", "tax/2025.md"]),
        ("Which files mention gutters and wasps?", ["roof.md"]),
        ("Which files in the tax folder mention wasps?", ["tax/2025.md"]),
        ("Which files in the home collection mention gutters?", ["roof.md"]),
        ("Which files in the tax folder don't mention wasps?", ["tax/rates.csv"]),
        ("Which files mention C?", []),
        ("Which files mention gut?", []),
    ],
)
def test_which_files_mention(smith, add, question, files):
    add("home", HOME)
    answer = smith.ask(question, model=TINY)
    assert names(answer) == files
    assert f"{len(files) or 'None'} of " in answer.text


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("哪些文件提到了北京？", "我们明天去北京开会。"),
        ("Which files mention 서울?", "서울에서 만나요."),
        ("В каких файлах упоминается Казань?", "Мы были в Казани."),
        ("Which files mention Straße?", "In der STRASSE."),
        ("Which files mention the policies?", "One policy, one price."),
        ("Which files mention Marta Ruiz?", "Signed by Marta\nRuiz."),
        ("Which files mention retry_count?", "self.retry_count += 1"),
    ],
)
def test_mentions_in_other_scripts_and_forms(smith, add, question, text):
    add("home", {"yes.txt": text, "no.txt": "Police and Marta's retry."})
    answer = smith.ask(question, model=TINY)
    assert names(answer) == ["yes.txt"]
    assert "in its name" not in answer.text


def test_every_mention_is_found_and_the_first_are_cited(smith, add):
    filler = "The weather was mild. " * 300
    add("logs", {f"{n:02}.md": f"# {n}\n\n{filler}\n\n{'We saw a heron.' * (n % 2)}" for n in range(90)})
    for model in (TINY, None):
        answer = smith.ask("Which files mention herons?", model=model)
        assert names(answer) == [f"{n:02}.md" for n in range(1, 90, 2)]
        number = int(re.search(r"`03.md`: We saw a heron\. \[(\d+)\]", answer.text)[1])
        cited = next(source for source in answer.grounding.sources if source.number == number)
        assert smith._app.library.text("logs", cited.source, cited.id).passage.end > len(filler)


def test_a_files_words_stay_text(smith, add):
    add("odd", {"a`b.md": "Otters ![x](http://a.example/x.png) <b>bold</b> list[1]"})
    text = smith.ask("Which files mention otters?", model=TINY).text
    assert "`` a`b.md ``: Otters x \\<b>bold\\</b> list\\[1\\] [2]" in text


def test_attachments_are_files_too(smith, add):
    add("home", HOME)
    files = (Attachment("big.txt", "Nothing. " * 9000 + "A wasp."), Attachment("tiny.txt", "Bees."))

    def ask(text):
        return smith.ask([Message("user", (*files, Text(text)))], model=TINY)

    assert names(ask("Which files are attached?")) == ["big.txt", "tiny.txt"]
    assert names(ask("Which files mention wasps?")) == [
        "attached/big.txt",
        "home/roof.md",
        "home/tax/2025.md",
    ]


def test_an_overview_of_many_attachments_has_the_opening_of_each(smith, ollama):
    files = [Attachment(f"{n}.txt", f"Subject{n} comes first. " + "More words. " * 3000) for n in range(8)]
    answer = smith.ask([Message("user", (*files, Text("What are my documents about?")))])
    assert all(f"Subject{n}" in ollama.last_question for n in range(8))
    assert answer.text.endswith("rests on the opening of each.")


def test_what_changed_follows_the_disk(smith, add):
    folder = add("home", HOME)
    write_files(folder, {"new.md": "Just written."})
    (folder / "tax/rates.csv").unlink()
    for name, days in {
        "roof.md": 3,
        "tax/2025.md": 40,
        "code_notes.md": 40,
        "fonts/files/readme.txt": 90,
    }.items():
        os.utime(folder / name, (time.time() - days * 86_400,) * 2)
    assert names(smith.ask("What changed in the last 7 days?", model=TINY)) == ["new.md", "roof.md"]
    assert names(smith.ask("What changed last week?", model=TINY)) == ["new.md", "roof.md"]
    assert names(smith.ask("Which files changed today?", model=TINY)) == ["new.md"]
    assert smith.ask("What changed yesterday?", model=TINY).text.startswith("None of 5 files changed on ")


def test_an_upload_changed_when_it_was_uploaded(serve):
    server = serve()
    server.http.post("/api/collections", json={"name": "inbox"})
    server.http.post("/api/collections/inbox/upload", files=[("files", ("memo.txt", b"A memo."))])
    eventually(lambda: "1 of 1 file changed" in text_of(Chat(server).ask("What changed today?")))


def test_an_overview_reads_the_top_readme_and_every_folder(smith, add, ollama):
    files = {f"vendor/lib/{n}.md": f"Vendored page {n}. " * 30 for n in range(80)}
    files |= {
        "README.md": "# Tidewatch\n\nTidewatch forecasts floods.",
        "src/gauge.py": '"""Reads river gauges."""',
    }
    add("repo", files)
    answer = smith.ask("Give me an overview of this repository")
    assert "forecasts floods" in ollama.last_question
    assert "river gauges" in ollama.last_question
    assert re.search(r"There are 82 files.*`vendor` \(80\).*opening of \d+ of them", answer.text)
    quoted = smith.ask("Give me an overview of this repository", model=TINY).text
    assert "- `README.md`: Tidewatch Tidewatch forecasts floods. [2]" in quoted
    smith.ask("Summarise the vendor folder")
    assert "80 files in the folder vendor" in ollama.last_question
    assert "floods" not in ollama.last_question


@pytest.mark.parametrize(
    "question",
    ["Which files does the installer create?", "Which files is the driver in?", "Who cleared the gutters?"],
)
def test_an_ordinary_question_is_searched_as_ever(smith, add, question):
    add("home", HOME)
    answer = smith.ask(question, model=TINY)
    assert answer.text == "Hello from the model."
    assert answer.grounding.sources
    assert all(source.collection for source in answer.grounding.sources)


@pytest.mark.parametrize(
    "question", ["List them", "What was added?", "What are the main parts?", "What is in the file?"]
)
def test_a_follow_up_is_not_about_the_library(smith, add, question):
    add("home", HOME)
    history = [Message.of("user", "Who cleared the gutters?"), Message.of("assistant", "A firm.")]
    assert smith.ask([*history, Message.of("user", question)], model=TINY).text == "Hello from the model."


def test_names_reach_no_other_profile_and_no_remote_model_unless_chosen(serve, openai_server, cli, tmp_path):
    cli("docs", "add", write_files(tmp_path / "home", HOME))
    server = serve({"providers": {"openai": {"base_url": openai_server.base_url, "remote": True}}})
    question = "What files do you have?"
    assert "roof" not in str(server.ask(question, profile_id="other"))
    withheld = server.ask(question, model="openai/gpt-test")
    assert "roof" not in str(withheld)
    assert "Choose a collection" in withheld["choices"][0]["message"]["content"]
    server.ask(question, model="openai/gpt-test", collections=["home"])
    assert "roof.md" in openai_server.last_question


def test_the_web_is_not_asked_about_the_library(serve, cli, tmp_path):
    cli("docs", "add", write_files(tmp_path / "home", HOME))
    server = serve({"web": {}, "providers": {"ollama": {"web_search": True}}})
    for question in ("What files do you have?", "Which files mention Ms Unknown?"):
        assert server.ask(question)["grounding"]["web"]["status"] in ("off", "skipped", "offered")


def test_an_archive_is_counted_as_its_files(smith, add):
    folder = add("home", {"roof.md": HOME["roof.md"]})
    with ZipFile(folder / "old.zip", "w") as archive:
        archive.writestr("pond.md", "Otters.")
        archive.writestr("dam.md", "Beavers.")
    inside = ["old.zip/dam.md", "old.zip/pond.md"]
    assert names(answer := smith.ask("How many files do you have?", model=TINY)) == [*inside, "roof.md"]
    assert "3 files" in answer.text
    assert names(smith.ask("Which files do not mention wasps?", model=TINY)) == inside
    assert names(smith.ask("How many zip files do you have?", model=TINY)) == ["old.zip"]

"""A list whose items each have a file of their own is complete, or says how many are left out."""

import pytest

from agent_smith import AgentSmith, Message
from agent_smith.messages import Attachment, Text
from tests.library.conftest import TINY
from tests.support.files import write_files

PORTS = ["Bergen", "Cádiz", "Cork", "Gdańsk", "Hull"]
SHIPS = {
    f"fleet/{n:02}.md": f"# Petrel {n:02}\n\nThis vessel carries timber. {'She is old. ' * 40}\n\n"
    f"- **Home port:** {PORTS[n % 5]}\n- Crew: {n + 100}\n"
    for n in range(50)
} | {"canteen.md": "# Canteen\n\nSoup is at noon."}
QUESTION = "List all the vessels and their home ports"


@pytest.mark.parametrize("question", [QUESTION, "For each vessel, what is the home port?"])
def test_a_small_model_is_spared_and_every_row_is_quoted(smith, add, ollama, question):
    add("ships", SHIPS)
    answer = smith.ask(question, model=TINY)
    assert answer.text.startswith("50 of 51 files")
    for n in range(50):
        assert f"| Petrel {n:02} | {PORTS[n % 5]} | `fleet/{n:02}.md` [{n + 2}] |" in answer.text
    assert answer.grounding.sources[8].source == "fleet/07.md"
    assert ollama.chats == []


def test_what_a_larger_model_leaves_out_is_added(smith, add, ollama):
    add("ships", SHIPS)
    ollama.script(
        "\n".join(f"Petrel {n:02}" for n in range(47)), " ".join(f"Petrel {n:02}" for n in range(50))
    )
    answer = smith.ask("List all the vessels with their home port and crew")
    assert all(f"Crew: {n + 100}" in ollama.last_question for n in range(50))
    assert "leaves out 3 of the 50 files" in answer.text
    assert "| Petrel 49 | Hull | 149 |" in answer.text
    assert "covers all 50 files" in smith.ask(QUESTION).text


def test_files_that_do_not_fit_the_window_are_still_listed(smith, add, ollama):
    ollama.install("narrow:latest", window=1024)
    add("ships", SHIPS)
    answer = smith.ask(QUESTION, model="ollama/narrow:latest")
    assert "did not fit" in ollama.last_question
    assert "| Petrel 49 | Hull |" in answer.text


def test_attachments_and_a_missing_value(smith):
    texts = [f"Vessel: Tern {n}\nHome port: Oban" for n in range(6)] + ["Vessel: Skua"]
    files = [Attachment(f"{n}.txt", text) for n, text in enumerate(texts)]
    text = smith.ask([Message("user", (*files, Text(QUESTION)))], model=TINY).text
    assert "| Tern 5 | Oban |" in text
    assert "| Skua | (not found) |" in text


def test_a_place_narrows_the_list_and_a_detail_names_no_type_of_file(smith, add):
    add("ships", SHIPS)
    text = smith.ask("List all the vessels in Cork and their crew", model=TINY).text
    assert text.startswith("10 of 51 files are about “vessels” and mention “cork”")
    assert "| Petrel 47 | 147 |" in text
    assert smith.ask("List all the vessels and their emails", model=TINY).text.startswith("50 of 51 files")


def test_a_detail_of_every_file(smith, add):
    add(
        "papers",
        {f"{n}.md": f"# Paper {n}\n\n## Author\n\nWriter {n}\n\n## Text\n\nWords." for n in range(5)},
    )
    assert "| Paper 4 | Writer 4 |" in smith.ask("List all the documents and their authors", model=TINY).text


def test_a_detail_in_other_words_is_found_by_meaning(config_file, ollama, tmp_path):
    ollama.install("small:latest", parameters=3e8)
    filler = "We met them at a fair. The owner is friendly. Their lorries are green."
    files = {
        f"suppliers/{n}.md": f"# Firm {n}\n\n{filler} Invoices are due in {n + 10} days." for n in range(6)
    }
    with AgentSmith(config_file({"knowledge": {"embedder": "builtin"}})) as smith:
        smith.ingest("firms", write_files(tmp_path / "firms", files))
        text = smith.ask("List all the suppliers and their payment terms").text
    assert "| Firm 5 | Invoices are due in 15 days. |" in text


def test_records_need_not_say_what_they_are(smith, add):
    add("staff", {f"{n}.txt": f"Name: Kim {n}\nRole: Welder" for n in range(5)})
    assert "| Kim 4 | Welder |" in smith.ask("List all the employees and their roles", model=TINY).text


def test_long_pages_that_have_the_words_by_chance_make_no_table(smith, add):
    page = "Pumps need care. " + "More text follows here. " * 200 + "Mind the prices."
    add("manual", {f"{n}.md": page if n < 5 else "Other matters." for n in range(12)})
    assert smith.ask("List all the pumps and their prices", model=TINY).text.startswith(
        "Hello from the model."
    )


def test_a_list_that_one_file_holds_is_left_to_the_search(smith, add, ollama):
    files = {f"{n}.md": f"# Note {n}\n\nA signal was seen." for n in range(6)}
    add("rail", files | {"book.md": "# Signals\n\n" + "\n".join(f"- Signal S{n} is red" for n in range(30))})
    answer = smith.ask("List all the signals", model=TINY)
    assert "S12" in ollama.last_question
    assert answer.text.startswith("Hello from the model.")

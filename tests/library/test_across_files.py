"""A list whose items each have a file of their own is complete, or says how many are left out."""

import pytest

from agent_smith import Message
from agent_smith.messages import Attachment, Text
from tests.library.conftest import TINY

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


def test_a_list_that_one_file_holds_is_left_to_the_search(smith, add, ollama):
    files = {f"{n}.md": f"# Note {n}\n\nA signal was seen." for n in range(6)}
    add("rail", files | {"book.md": "# Signals\n\n" + "\n".join(f"- Signal S{n} is red" for n in range(30))})
    answer = smith.ask("List all the signals", model=TINY)
    assert "S12" in ollama.last_question
    assert answer.text.startswith("Hello from the model.")

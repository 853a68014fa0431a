"""Code is cut along its definitions, and a name's place, text and uses are looked up exactly."""

import re

import pytest

from agent_smith import AgentSmith
from tests.support.page_client import Chat, text_of
from tests.support.stores import sql
from tests.whole.samples import said, sources_of, uploaded

STEPS = "".join(f"        total += self.rates[{step}] * weight  # step {step}\n" for step in range(120))
CART = f'''

import rates


class Cart:
    """Holds what is bought."""

    @property
    def shipping_cost(self):
        total = 0
{STEPS}        return round_price(total)

    def empty(self):
        # round_price(0) is not needed
        return "round_price(0)"
'''
PRICES = "MAX_PRICE = 900\n\n\ndef round_price(value):\n    return min(round(value), MAX_PRICE)\n"
PRICES += "\n\ndef office():\n    pass\n"
# Each defines `go` on its second line, which calls `add_one`, and names that in a comment before.
LANGUAGES = {
    "a.c": ("// add_one(1)\nstatic int *go(void) {\n  return add_one(1);\n}", "go"),
    "a.cpp": ("// add_one(1)\nint Box::go() const {\n  return add_one<int>(1);\n}", "Box.go"),
    "a.cs": ("class Box { // add_one(1)\n  public int go() {\n    return add_one(1);\n  }\n}", "Box.go"),
    "a.go": ("package a // add_one(1)\nfunc (b *Box) go_() int {\n\treturn add_one(1)\n}", "Box.go_"),
    "a.java": ("class Box { // add_one(1)\n  int go() {\n    return add_one(1);\n  }\n}", "Box.go"),
    "a.js": ("// add_one(1)\nexport const go = () => {\n  return `${add_one(1)}`;\n};", "go"),
    "a.kt": ("class Box { // add_one(1)\n  fun go(): Int {\n    return add_one(1)\n  }\n}", "Box.go"),
    "a.lua": ("-- add_one(1)\nlocal function go()\n  return add_one(1)\nend", "go"),
    "a.php": (
        "<?php class Box { // add_one(1)\n  function go() {\n    return $this->add_one(1);\n  }\n}",
        "Box.go",
    ),
    "a.rb": ("class Box # add_one(1)\n  def go\n    items.add_one\n  end\nend", "Box.go"),
    "a.rs": (
        "impl<T> Box<T> { // add_one(1)\n    fn go(&self) -> u8 {\n        add_one(1)\n    }\n}",
        "Box.go",
    ),
    "a.sh": ("# add_one 1\ngo() {\n  add_one 1\n}", "go"),
    "a.swift": ("struct Box { // add_one(1)\n  func go() -> Int {\n    return add_one(1)\n  }\n}", "Box.go"),
    "a.tsx": ("// add_one(1)\nfunction go(): Node {\n  return <b>{add_one(1)}</b>;\n}", "go"),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shop" / "src").mkdir(parents=True)
    (tmp_path / "shop" / "src" / "cart.py").write_text(CART)
    (tmp_path / "shop" / "src" / "prices.py").write_bytes(
        b"\xef\xbb\xbf" + PRICES.replace("\n", "\r\n").encode()
    )
    (tmp_path / "shop" / "notes.md").write_text("The office is in Bergen. We discussed round_price(1) there.")
    return tmp_path / "shop"


def test_passages_carry_their_path_class_and_lines(smith, ollama):
    hits = [hit for hit in smith.search("cart rates weight step", k=30) if hit.source == "src/cart.py"]
    assert len(hits) > 5
    for hit in hits:
        first, last = re.search(r"lines? (\d+)(?:–(\d+))?$", hit.heading).groups()
        assert hit.text.splitlines()[1:-1] == CART.split("\n")[int(first) - 1 : int(last or first)]
        assert hit.heading.startswith("Cart > shipping_cost, ") or "step" not in hit.text
    smith.ask("When is a cart empty?")
    assert "src/cart.py > Cart > " in ollama.last_question


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("Where is round_price defined?", "`src/prices.py`, lines 4–5"),
        ("Which file defines `MAX_PRICE`?", "`src/prices.py`, line 1 "),
        ("where's the Cart class", "`src/cart.py`, lines 6–136"),
        ("Wo ist round_price definiert?", "lines 4–5"),
        (
            "Show me Cart.shipping_cost",
            f"    @property\n    def shipping_cost(self):\n        total = 0\n{STEPS}",
        ),
        ("show me the empty method", 'return "round_price(0)"'),
        ("Who uses MAX_PRICE?", "Line 5, in `round_price`"),
        ("What calls office()?", "no code here uses it"),
    ],
)
def test_a_name_is_looked_up_without_the_model(smith, ollama, question, wanted):
    assert wanted in smith.ask(question).text
    assert ollama.chats == []


def test_every_call_is_listed_and_cited(smith, folder):
    for number in range(70):
        (folder / f"job{number}.py").write_text(
            "from prices import round_price\n\nround_price(1)\nround_price(1)\n"
        )
    smith.ingest("papers", folder)
    answer = smith.ask("What calls round_price?")
    assert answer.text.startswith("`round_price` has 141 calls, in 71 files.")
    sources = {source.number: source for source in answer.grounding.sources}
    cited = re.findall(r"^- Line (\d+).* \[(\d+)\]$", answer.text, re.M)
    assert len(cited) == 141
    assert all(sources[int(number)].heading.endswith(f"line {line}") for line, number in cited)
    assert "1 call, in 1 file" in smith.ask("What calls round_price in src/?").text


def test_definitions_and_calls_in_each_language(smith, folder):
    for name, (code, _) in LANGUAGES.items():
        (folder / name).write_text(code + "\n")
    smith.ingest("papers", folder)
    found = {(source.source, source.heading) for source in smith.ask("What calls add_one?").grounding.sources}
    assert found == {
        (name, f"{inside.replace('.', ' > ')}, line 3") for name, (_, inside) in LANGUAGES.items()
    }


def test_an_attached_file_and_a_follow_up(serve):
    server = serve()
    chat = Chat(server)
    files = [uploaded(server, "cart.py", CART.encode()), uploaded(server, "prices.py", PRICES.encode())]
    assert "lines 4–5" in text_of(chat.ask([*files, said("Where is round_price?")]))
    assert "Line 132, in `Cart.shipping_cost`" in text_of(chat.ask("What calls it?"))
    (lines,) = sources_of(chat.ask("Explain lines 10-11 of cart.py"))
    assert lines["text"].splitlines()[1:-1] == CART.split("\n")[9:11]


def test_the_terminal_and_the_api_answer_too(smith, cli, serve):
    assert "def round_price" in cli("--prompt", "Show me round_price").stdout
    assert "def round_price" in serve().ask("Show me round_price")["choices"][0]["message"]["content"]


def test_a_question_about_a_function_gets_all_of_it_once(smith, ollama):
    smith.ask("How does shipping_cost work?")
    assert STEPS in ollama.last_question and ollama.last_question.count("# step 7\n") == 1


@pytest.mark.parametrize(
    "question",
    ["Where is the office?", "Where is Bergen?", "Who calls the office?", "Where do I register it?"],
)
def test_an_ordinary_question_still_goes_to_the_model(smith, folder, ollama, question):
    (folder / "accounts.py").write_text("def register():\n    pass\n")
    smith.ingest("papers", folder)
    smith.ask(question)
    assert ollama.last_question.endswith(question)


def test_another_profile_finds_nothing(smith, config_file):
    with AgentSmith(config_file(), profile="other") as other:
        assert other.ask("Show me round_price").grounding.sources == ()


def test_code_that_was_indexed_earlier_is_cut_again(smith, config_file, folder, data_dir):
    sql(data_dir, "UPDATE documents SET reader_version = reader_version - 1")
    sql(data_dir, "UPDATE passages SET heading = '', first_line = NULL, last_line = NULL")
    smith.ingest("papers", folder)
    assert any("round_price" in hit.heading and "lines" in hit.heading for hit in smith.search("round_price"))


@pytest.mark.parametrize(
    "code",
    ["x = " + "[" * 50_000, "def broken(:\n  )))\n" * 500, "a=1;" * 100_000, "```\n", "\n\n"],
    ids=["deep", "broken", "one line", "fence", "blank"],
)
def test_awkward_code_is_indexed(smith, folder, code):
    (folder / "odd.py").write_text(code)
    assert [file.error for file in smith.ingest("papers", folder) if file.source == "odd.py"] == [None]

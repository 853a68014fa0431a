"""What a message wants is read once, and never switches document search off."""

import pytest

from agent_smith import AgentSmith, Message
from agent_smith.question.reading import read_question

FILES = {
    "releases.md": "# Release notes\n\n## Version 3\n\nVersion 3 adds dark mode and offline maps.",
    "refunds.md": "# Refund policy\n\nOur refund policy allows returns within 45 days.",
    "reviews.md": "# Review process\n\nThe team lead approves every review.",
    "uploads.md": "# Paused uploads\n\nTo resume a paused upload, press the arrow beside it.",
}


@pytest.fixture
def smith(config_file, tmp_path):
    (tmp_path / "files").mkdir()
    for name, text in FILES.items():
        (tmp_path / "files" / name).write_text(text)
    with AgentSmith(config_file()) as smith:
        smith.ingest("files", tmp_path / "files")
        yield smith


@pytest.mark.parametrize(
    ("text", "file"),
    [
        ("Give me the release notes for version 3", "releases.md"),
        ("Draft an email about our refund policy", "refunds.md"),
        ("Review process: who approves?", "reviews.md"),
        ("How do I resume a paused upload?", "uploads.md"),
    ],
)
def test_documents_are_searched_however_the_message_is_worded(smith, text, file):
    assert smith.prompt(text).grounding.sources[0].source == file


@pytest.mark.parametrize("text", ["How do I resume a paused upload?", "remove the outline in Tailwind"])
def test_a_word_that_may_mean_summary_makes_none(text):
    assert read_question(text).wants != "summary"


def test_every_file_that_is_named_is_sent(smith, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "refunds.md").write_text("Gift cards are never paid back.")
    smith.ingest("more", tmp_path / "more")
    prompt = smith.prompt("Compare refunds.md and reviews.md")
    sources = prompt.grounding.sources
    assert "more: refunds.md\nGift cards" in prompt.messages[-1]["content"]
    assert sorted((source.collection, source.source) for source in sources) == [
        ("files", "refunds.md"),
        ("files", "reviews.md"),
        ("more", "refunds.md"),
    ]


def test_asking_to_be_remembered_in_plain_words_says_that_nothing_was_saved(smith):
    (notice,) = smith.ask("Please remember that our launch date is 14 March").notices
    assert "Nothing was saved" in notice.message and "/remember" in notice.message


@pytest.mark.parametrize(
    ("text", "wants", "points_back"),
    [
        ("Wie lange dauert die Probezeit bei einem Praktikum?", "fact", False),
        ("¿Y cuánto pesa?", "fact", True),
        ("Résume le contrat de location", "summary", False),
        ("Спасибо большое", "nothing", False),
        ("Can you tell me some more?", "more", True),
    ],
)
def test_with_the_embedder_any_language_is_read(config_file, text, wants, points_back):
    with AgentSmith(config_file({"knowledge": {"embedder": "builtin"}})) as smith:
        embedder = smith._app.library.embedder(wait=True)
    history = [Message.of("user", "What is a barn owl?"), Message.of("assistant", "A bird.")]
    question = read_question(text, history, embedder)
    assert (question.wants, question.points_back) == (wants, points_back)


@pytest.mark.parametrize("text", ["What is on page 30?", "page 30", "lines 10-20"])
def test_a_place_in_a_file_is_no_sum(smith, text):
    assert smith._app.library.read_question(text).wants == read_question(text).wants == "fact"

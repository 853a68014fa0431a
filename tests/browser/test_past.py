"""Memories offered, earlier conversations cited, and lists of files, in the page."""

from playwright.sync_api import expect

from tests.browser.driving import answers, ask, button, questions
from tests.support.files import write_files
from tests.support.page_client import Chat


def test_one_click_saves_the_offered_memory(page, server):
    offer = ask(page, "Remember that I sail on Sundays").get_by_role("region", name="Memory to save")
    assert server.http.get("/v1/rag/memory").json()["data"] == []
    button(offer, "Remember this").click()
    expect(offer).to_contain_text("Saved to memory")
    assert [one["text"] for one in server.http.get("/v1/rag/memory").json()["data"]] == ["I sail on Sundays"]
    page.reload()
    expect(offer).to_contain_text("Saved to memory")


def test_a_cited_conversation_opens(page, server, ollama):
    ollama.script("Larch lasts longest.")
    Chat(server).ask("Which wood suits a fence?")
    ask(page, "What did we decide about the fence?").get_by_role("list", name="Sources").get_by_role(
        "button"
    ).click()
    page.get_by_role("link", name="Open the conversation").click()
    expect(questions(page)).to_contain_text("Which wood suits a fence?")
    expect(answers(page)).to_contain_text("Larch")


def test_a_remote_model_gets_the_past_after_a_click(serve, visit, openai_server):
    remote = {"openai": {"base_url": openai_server.base_url, "remote": True}}
    server = serve({"providers": remote})
    Chat(server).ask("Which wood suits a fence?")
    chat = Chat(server, model="openai/gpt-test")
    chat.ask("What did we decide about the fence?")
    page = visit(server.url, f"c/{chat.id}")
    assert "Which wood" not in openai_server.last_question
    button(page, "Send it the parts that match").click()
    expect(answers(page).get_by_role("list", name="Sources")).to_contain_text("Which wood")


def test_a_mention_opens_its_file_at_the_place(page, server, add_folder, tmp_path):
    add_folder(server, "birds", write_files(tmp_path / "birds", {"lake_log.md": "# Lake\n\nWe saw a heron."}))
    answer = ask(page, "Which files mention herons?")
    expect(answer).to_contain_text("lake_log.md: We saw a heron.")
    answer.get_by_role("list", name="Sources").get_by_role("button").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("We saw a heron.")
    expect(page.get_by_role("dialog")).not_to_contain_text("has changed")

"""The page asks before a query leaves, and shows what a turn is doing."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import HOLD
from tests.browser.driving import answers, ask, button, finished, send
from tests.support.ollama import Reply

QUESTION = "What is the wingspan of a barn owl?"


@pytest.fixture
def server(serve, search_engine):
    return serve(search_engine.config)


def offer(page):
    return page.get_by_role("form", name="Search the web")


def test_search_once_sends_the_query_as_edited_and_asks_again_next_time(page, ollama, search_engine):
    ask(page, QUESTION)
    query = offer(page).get_by_label("Query")
    expect(query).to_have_value(QUESTION.rstrip("?"))
    assert search_engine.queries == []
    query.fill("barn owl size")
    button(offer(page), "Search once").click()
    expect(answers(page)).to_contain_text("Searched the web for “barn owl size”")
    finished(answers(page))
    assert "95 centimetres" in ollama.last_question
    ask(page, "Who built the Eiffel Tower?")
    expect(offer(page)).to_be_visible()
    assert search_engine.queries == ["barn owl size"]


def test_always_is_one_click_and_settings_undo_it(page, search_engine):
    ask(page, QUESTION)
    button(offer(page), "Always").click()
    expect(answers(page)).to_contain_text("Searched the web")
    finished(answers(page))
    page.reload()
    expect(ask(page, "Who built the Eiffel Tower?")).to_contain_text("Searched the web")
    button(page, "Settings").click()
    choice = page.get_by_role("dialog").get_by_label("Search the web")
    expect(choice).to_have_value("always")
    choice.select_option("ask")
    expect(page.get_by_role("dialog")).to_contain_text("you see each query")
    shown = choice.evaluate("select => select.offsetWidth")
    assert shown == choice.evaluate("select => (select.style.flexShrink = 0, select.offsetWidth)")
    page.keyboard.press("Escape")
    ask(page, "What is a comet made of?")
    expect(offer(page)).to_be_visible()
    assert len(search_engine.queries) == 2


def test_never_ends_the_offers(page, server, search_engine):
    ask(page, QUESTION)
    button(offer(page), "Never").click()
    expect(offer(page)).to_be_hidden()
    assert server.ask(QUESTION)["grounding"]["web"]["status"] == "off"
    assert search_engine.queries == []


def test_a_search_under_way_is_shown(page, search_engine):
    search_engine.hanging = True
    page.get_by_role("switch", name="Ground with web").click()
    expect(send(page, QUESTION)).to_contain_text("Searching the web")


def test_the_best_passage_shows_while_the_model_reads_and_a_marked_answer_can_be_retried(
    page, server, ollama, handbook, add_folder
):
    add_folder(server, "handbook", handbook)
    ollama.script(Reply([HOLD, "They are kept for 350 days."]))
    answer = send(page, "How long are nightly backups kept?")
    expect(answer.get_by_role("figure", name="Best passage")).to_contain_text("35 days")
    ollama.go_on()
    button(finished(answer), "Retry with more evidence").click()
    expect(answers(page)).to_contain_text("Hello from the model.")
    first, second = (chat["messages"][-1]["content"] for chat in ollama.chats)
    assert len(second) > len(first)

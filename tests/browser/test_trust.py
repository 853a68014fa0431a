"""What an answer rests on, and where a question goes."""

import os

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ask, button, choose, finished, pick_files, send
from tests.support.search_engine import CHALLENGE

KEPT = "Nightly backups are kept for 35 days."


def test_an_answer_shows_its_band_sources_doubts_and_receipt(page, server, ollama, handbook, add_folder):
    backups = handbook / "backups.md"
    backups.write_text(f"🦉🦉🦉\n\n{backups.read_text()}", encoding="utf-8")  # two units each in JavaScript
    add_folder(server, "handbook", handbook)
    ollama.script(f"🦉 {KEPT} Pass `--keep-forever` to keep 350 of them [9].")
    answer = ask(page, "How long are nightly backups kept?")
    expect(answer).to_contain_text("Sources match well")
    expect(answer.locator(".markdown")).to_contain_text(
        f"{KEPT} 1 Pass --keep-forever to keep 350 of them [9]."
    )
    expect(answer.locator("mark")).to_have_text(["--keep-forever", "350"])
    expect(answer).to_contain_text("Not found in your sources: --keep-forever, 350")

    citation, dialog = button(answer, "Source 1: backups.md"), page.get_by_role("dialog")
    citation.click()
    expect(dialog.locator("mark")).to_contain_text(KEPT)
    expect(dialog).to_contain_text("To restore a backup")
    button(dialog, "Show the whole file as plain text").click()
    assert dialog.locator("mark").text_content().strip().startswith(KEPT)
    page.keyboard.press("Escape")
    expect(citation).to_be_focused()

    button(answer, "Why this answer").click()
    expect(dialog).to_contain_text("What left this machineNothing.")
    expect(dialog).to_contain_text("[1] backups.md")
    dialog.get_by_text("user", exact=True).click()
    expect(dialog.locator(".plain-text")).to_have_text(ollama.last_question)
    page.keyboard.press("Escape")

    server.http.delete("/api/collections/handbook")
    page.reload()
    citation.click()
    expect(dialog).to_contain_text(f"This is the passage as it was.{KEPT}")


def test_a_citation_opens_its_passage_in_an_attached_file(page, ollama):
    filler = [f"## Part {number}\n\nNothing of note happens in part {number}." for number in range(1500)]
    text = "\n\n".join([*filler[:900], "## Ferry\n\nThe ferry leaves from pier nine.", *filler[900:]])
    pick_files(page, "Attach files", {"guide.md": text.encode()})
    ollama.script("From pier nine [1].")
    button(ask(page, "Where does the ferry leave from?"), "Source 1: guide.md").click()
    passage = page.get_by_role("dialog").locator("mark")
    expect(passage).to_contain_text("The ferry leaves from pier nine.")
    expect(passage).to_be_in_viewport()


def test_a_citation_into_an_attached_table_shows_its_rows_under_their_header(page, ollama):
    rows = [f"Bus {number},Stop {number}" for number in range(3000)]
    rows[1700] = "Ferry,Pier nine"
    pick_files(page, "Attach files", {"routes.csv": "\n".join(["Route,Leaves from", *rows]).encode()})
    button(ask(page, "Where does the ferry leave from?"), "Source 1: routes.csv").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("columnheader")).to_have_text(["Route", "Leaves from"])
    expect(dialog.get_by_role("cell")).to_have_text(["Ferry", "Pier nine"])
    expect(dialog).not_to_contain_text("|")


def test_collections_are_chosen_for_each_conversation(server, visit, ollama, handbook, add_folder):
    add_folder(server, "handbook", handbook)
    page = visit(server.url)
    choose(page, "Collections:", "None")
    ask(page, "How long are nightly backups kept?")
    assert KEPT not in ollama.last_question
    choose(page, "Collections:", "handbook")
    page.keyboard.press("Escape")
    ask(page, "How long are nightly backups kept?")
    assert KEPT in ollama.last_question


def test_the_web_query_is_shown_and_the_switch_stops_it(serve, visit, search_engine):
    page = visit(serve({**search_engine.config, "providers": {"ollama": {"web_search": True}}}).url)
    switch = page.get_by_role("switch", name="Ground with web")
    expect(switch).to_be_checked()
    switch.click()
    page.reload()
    expect(switch).to_be_enabled()
    expect(ask(page, "What do tawny owls eat?")).not_to_contain_text("Searched the web")
    assert not search_engine.queries

    switch.click()
    answer = ask(page, "What is the wingspan of a barn owl?")
    expect(answer).to_contain_text(f"Searched the web for “{search_engine.queries[0]}”")
    answer.get_by_role("button", name="owls.test").click()
    expect(page.get_by_role("dialog").get_by_role("link")).to_have_attribute("href", "https://owls.test/barn")
    page.keyboard.press("Escape")

    search_engine.reply = (202, CHALLENGE)
    expect(ask(page, "How tall is a grey heron?")).to_contain_text("The web could not be searched")


def test_it_is_always_visible_where_the_model_runs(serve, visit, ollama, handbook, add_folder):
    ollama.install("huge:cloud", remote_host="https://ollama.com", remote_model="huge")
    server = serve()
    add_folder(server, "handbook", handbook)
    page = visit(server.url)
    expect(page.get_by_text("On this machine")).to_be_visible()
    expect(page.get_by_role("switch", name="Ground with web")).to_be_disabled()
    choose(page, "Model:", "huge")
    expect(page.get_by_text("Remote", exact=True)).to_be_visible()
    expect(page.get_by_text("On this machine")).to_have_count(0)
    expect(page.get_by_text("Messages go to Ollama's cloud.")).to_be_visible()
    choose(page, "Collections:", "handbook")
    expect(page.get_by_text("with passages from handbook")).to_be_visible()


def test_a_model_on_another_machine_of_the_network_says_so(page, server):
    providers = server.http.get("/api/providers").json()
    for provider in providers["providers"]:
        provider["loopback"] = False  # as for a private address, where no test can listen
    page.route("**/api/providers?*", lambda route: route.fulfill(json=providers))
    page.reload()
    expect(page.get_by_text("On your network")).to_be_visible()
    expect(page.get_by_text("On this machine")).to_have_count(0)


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_a_real_model_gives_a_cited_answer(serve, visit, add_folder, handbook):
    ollama = {"base_url": os.environ["TEST_OLLAMA_URL"], "model": "bench"}
    config = {
        "providers": {"ollama": ollama},
        "agent": {"temperature": 0},
        "knowledge": {"embedder": "builtin"},
    }
    server = serve(config)
    add_folder(server, "manual", handbook)
    page = visit(server.url)
    answer = finished(send(page, "How do I restore a backup?"), seconds=600)
    expect(answer.locator(".markdown")).to_contain_text("vault restore")
    answer.locator(".markdown").get_by_role("button", name="Source").first.click()
    expect(page.get_by_role("dialog").locator("mark")).to_contain_text("vault restore")

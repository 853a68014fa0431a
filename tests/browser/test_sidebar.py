"""Finding, arranging, importing and exporting conversations."""

import json
import threading
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.driving import (
    answers,
    ask,
    button,
    choose,
    composer,
    finished,
    pick_files,
    questions,
    send,
    sidebar,
    submit,
    until,
)
from tests.browser.seeding import chatgpt_export, conversation, seed

DAY = 86_400


def test_conversations_are_grouped_renamed_pinned_and_deleted_with_undo(server, visit):
    seed(
        server.http,
        [conversation("Older", at=time.time() - 4 * DAY), conversation("Oldest", at=1_710_500_000)],
    )
    page = visit(server.url)
    ask(page, "Newest")
    rows = sidebar(page).locator("h2, a")
    expect(rows).to_have_text(["Today", "Newest", "Previous 7 days", "Older", "March 2024", "Oldest"])

    choose(page, "Options for Oldest", "Pin")
    choose(page, "Options for Older", "Rename")
    submit(page, "Rename", {"Title": "<i>Renamed</i>"})
    arranged = ["Pinned", "Oldest", "Today", "Newest", "Previous 7 days", "<i>Renamed</i>"]
    expect(rows).to_have_text(arranged)

    url = page.url
    choose(page, "Conversation options", "Delete")
    expect(rows).to_have_count(4)
    expect(answers(page)).to_have_count(0)
    page.goto(url)
    expect(page.get_by_role("alert")).to_contain_text("has no conversation")
    button(page, "Undo").click()
    expect(rows).to_have_text(arranged)
    page.reload()
    expect(rows).to_have_text(arranged)
    expect(answers(page)).to_have_count(1)


def test_a_slow_list_does_not_bring_back_a_deleted_conversation(page, server):
    ask(page, "Doomed")
    seed(server.http, [conversation("Added elsewhere")])
    held, stale = [], server.http.get("/api/conversations").json()
    page.route("**/api/conversations?*", lambda route: held.append(route))
    page.evaluate("dispatchEvent(new Event('focus'))")
    until(page, lambda: held)
    page.route("**/api/conversations?*", lambda route: route.continue_())
    choose(page, "Options for Doomed", "Delete")
    expect(page.get_by_text("Conversation deleted")).to_be_visible()
    held[0].fulfill(json=stale)
    expect(sidebar(page).get_by_role("link")).to_have_text(["Added elsewhere"])


def test_search_opens_the_matching_message_in_a_long_conversation(server, visit):
    texts = [f"Message {number}" for number in range(120)]
    texts[30] = "The kingfisher dives"
    seed(server.http, [conversation("Birds", texts), conversation("Other")])
    page = visit(server.url)
    expect(sidebar(page).get_by_role("link")).to_have_count(2)
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("kingfi")
    expect(page.get_by_role("option").locator("mark")).to_have_text(["kingfisher"])
    page.keyboard.press("Enter")
    expect(questions(page).filter(has_text="kingfisher")).to_be_in_viewport()
    expect(questions(page)).to_have_count(60)


def test_a_long_conversation_opens_at_its_end(server, visit):
    texts = [f"Message {number}" + "\n\nAnother line" * (number % 7 * 12) for number in range(79)]
    seed(server.http, [conversation("Long", [*texts, "A line\n\n" * 200 + "The last words"])])
    page = visit(server.url)
    sidebar(page).get_by_role("link").click()
    expect(page.locator("article")).to_have_count(80)
    expect(page.get_by_text("The last words")).to_be_in_viewport()
    expect(button(page, "Scroll to the end")).to_have_count(0)


def test_a_message_sent_in_a_long_thread_comes_into_sight(server, visit, ollama):
    texts = [f"Message {number}" + "\n\nAnother line" * (number % 2 * 25) for number in range(20)]
    seed(server.http, [conversation("Long", texts)])
    page = visit(server.url)
    sidebar(page).get_by_role("link").click()
    expect(page.locator("article")).to_have_count(20)
    for number, lines in enumerate((0, 8, 0, 8)):
        ollama.script_in_steps("Begun", " and ended")
        answer = send(page, "A line\n" * lines + f"Question {number}")
        expect(answer.get_by_text("Begun")).to_be_in_viewport()
        ollama.go_on()
        expect(button(finished(answer), "Regenerate")).to_be_in_viewport()
        expect(button(page, "Scroll to the end")).to_have_count(0)


def test_a_long_list_scrolls_to_its_end_and_draws_few_rows(server, visit):
    seed(server.http, [conversation(f"Chat {number}", at=1_710_500_000 - number) for number in range(350)])
    page = visit(server.url)
    last = sidebar(page).get_by_role("link", name="Chat 349")
    expect(sidebar(page).get_by_role("link", name="Chat 0")).to_be_visible()
    sidebar(page).evaluate("list => { setInterval(() => list.scrollBy(0, 1500), 30) }")
    expect(last).to_be_in_viewport()
    assert sidebar(page).get_by_role("link").count() < 80


def test_import_counts_honestly_and_an_export_imports_again(page):
    export = chatgpt_export([conversation("From ChatGPT", ["Hi there", "Hello back"])])
    dialog = page.get_by_role("dialog")
    button(page, "Settings").click()
    pick_files(page, "Import", {"conversations.json": export})
    expect(dialog).to_contain_text("Imported 1 conversation. 2 messages in all.")
    pick_files(page, "Import", {"conversations.json": export})
    expect(dialog).to_contain_text("Imported 0 conversations. Already here: 1.")
    pick_files(page, "Import", {"notes.json": b"not an export"})
    expect(dialog.get_by_role("alert")).to_be_visible()

    with page.expect_download() as download:
        button(dialog, "Export").click()
    everything = Path(download.value.path()).read_bytes()
    assert "Hello back" in str(json.loads(everything))
    choose(page, "Profile:", "New profile")
    submit(page, "Create", {"Name": "second"})
    pick_files(page, "Import", {"everything.json": everything})
    expect(dialog).to_contain_text("Imported 1 conversation.")
    button(dialog, "Close").click()

    with page.expect_download() as download:
        choose(page, "Options for From ChatGPT", "Export as markdown")
    assert download.value.suggested_filename == "From ChatGPT.md"
    assert "Hello back" in Path(download.value.path()).read_text(encoding="utf-8")


def test_each_deletion_can_be_undone_for_a_minute_with_its_draft(server, visit):
    titles = [f"Chat {number}" for number in range(5)]
    seed(server.http, list(map(conversation, titles)))
    page = visit(server.url)
    page.clock.install()
    sidebar(page).get_by_role("link", name="Chat 0").click()
    expect(answers(page)).to_have_count(1)
    composer(page).fill("Half a thought")
    pick_files(page, "Attach files", {"notes.txt": b"Some notes"})
    expect(button(page, "Send")).to_be_enabled()
    notices = page.get_by_role("region", name="Notifications").get_by_role("status")
    for title in titles:
        choose(page, f"Options for {title}", "Delete")
        expect(notices.first).to_contain_text(title)
    page.clock.fast_forward(30_000)
    expect(notices).to_have_count(5)
    assert "Half a thought" not in page.evaluate("JSON.stringify(localStorage)")

    button(notices.filter(has_text="Chat 0"), "Undo").click()
    sidebar(page).get_by_role("link", name="Chat 0").click()
    expect(composer(page)).to_have_value("Half a thought")
    expect(page.get_by_text("notes.txt")).to_be_visible()
    page.clock.fast_forward(30_000)
    expect(notices).to_have_count(0)


def test_search_goes_on_to_its_last_result(server, visit):
    seed(server.http, [conversation(f"Heron {number}", at=1_710_500_000 - number) for number in range(230)])
    page = visit(server.url)
    button(page, "Search").click()
    page.get_by_role("combobox").fill("heron")
    options = page.get_by_role("option")
    for count in (100, 200):
        expect(options).to_have_count(count)
        options.last.scroll_into_view_if_needed()
    expect(options).to_have_count(230)
    expect(options.last).to_contain_text("Heron 229")
    expect(page.get_by_text("Finding more")).to_have_count(0)


def test_looking_at_a_hit_on_another_branch_changes_nothing(page, server, ollama):
    ollama.script("A kingfisher.", "A heron.")
    answer = ask(page, "Name a bird")
    button(answer, "Regenerate").click()
    expect(answer).to_contain_text("A heron.")
    finished(answer)
    address = f"/api/conversations/{page.url.rpartition('/')[2]}"
    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("kingfisher")
    page.get_by_role("option").filter(has_text="kingfisher").click()
    expect(answer).to_contain_text("A kingfisher.")
    page.reload()
    page.get_by_role("link", name="Back to the current one").click()
    expect(answer).to_contain_text("A heron.")
    assert server.http.get(address).json()["leaf_id"] == 3


def test_an_import_outlives_its_dialog_and_a_reload(page, server, monkeypatch):
    go_on, add_tree = threading.Event(), server.app.conversations.add_tree
    monkeypatch.setattr(
        server.app.conversations, "add_tree", lambda *given: go_on.wait(60) and add_tree(*given)
    )
    notices = page.get_by_role("region", name="Notifications")
    button(page, "Settings").click()
    with page.expect_response(lambda reply: "/api/imports/" in reply.url and reply.json()):
        pick_files(page, "Import", {"chats.json": chatgpt_export([conversation("Slow"), {"id": 1}])})
    button(page, "Close").click()
    expect(notices).to_contain_text("Importing chats.json…")
    page.reload()
    expect(notices).to_contain_text("Importing chats.json…")
    go_on.set()
    expect(notices).to_contain_text("Imported 1 conversation. 2 messages in all. Could not be read: 1.")
    expect(sidebar(page)).to_contain_text("Slow")
    button(page, "Settings").click()
    expect(page.get_by_role("dialog")).to_contain_text("Conversation 2: It is not a conversation")
    button(page, "Close").click()
    expect(notices).to_be_empty()


def test_an_import_that_fails_or_is_cut_off_says_so_with_settings_closed(page):
    held, warnings = [], []
    page.route("**/api/conversations/import?*", lambda route: held.append(route))
    page.on("dialog", lambda warning: (warnings.append(warning.type), warning.accept()))
    notices = page.get_by_role("region", name="Notifications")

    def begin(name):
        button(page, "Settings").click()
        pick_files(page, "Import", {name: b"not an export"})
        button(page, "Close").click()
        until(page, lambda: held)
        return held.pop()

    begin("notes.json").continue_()
    expect(notices).to_contain_text("The import of notes.json failed.")
    begin("large.zip")
    page.reload()
    expect(notices).to_contain_text("The import of large.zip failed. It was cut off.")
    assert warnings == ["beforeunload"]

"""Asking, following and steering an answer."""

import re

from playwright.sync_api import expect

from tests.browser.driving import (
    answers,
    ask,
    button,
    choose,
    composer,
    finished,
    questions,
    send,
    sidebar,
    submit,
    until,
)
from tests.support.loopback import eventually
from tests.support.ollama import Reply

TO_END = "box => box.scrollHeight - box.scrollTop - box.clientHeight"


def test_an_answer_streams_and_is_kept_at_its_own_address(page, ollama):
    ollama.script_in_steps("Owls hunt ", ["at ", *["the dead of "] * 30, "night."])
    answer = send(page, "When do owls hunt?")
    expect(answer).to_contain_text("Owls hunt")
    expect(answer).not_to_contain_text("night")
    ollama.go_on()
    expect(finished(answer)).to_contain_text(re.compile(r"night\..*small:latest · [\d.]+ tokens/s"))
    expect(page.get_by_text(re.compile(r"Window \d+% full"))).to_be_visible()
    expect(page).to_have_url(re.compile(r"#/c/\w+$"))

    page.reload()
    expect(answer).to_contain_text("night.")
    expect(page).to_have_title("When do owls hunt? · agent-smith")
    expect(sidebar(page).get_by_role("link")).to_have_text(["When do owls hunt?"])
    assert len(ollama.chats) == 1


def test_stop_closes_the_connection_and_keeps_the_partial_text(page, ollama):
    ollama.script_in_steps("So far so good", " and never seen")
    answer = send(page, "Go on and on")
    expect(answer).to_contain_text("So far so good")
    button(page, "Stop").click()
    expect(answer).to_contain_text("You stopped this answer.")
    eventually(lambda: ollama.cancelled)
    page.reload()
    expect(answer).to_contain_text("So far so goodYou stopped this answer.")


def test_stop_counts_before_the_server_has_taken_the_question(page, ollama):
    ollama.script_in_steps("So far so good", " and never seen")
    held = []
    page.route("**/messages?*", lambda route: held.append(route))
    composer(page).fill("Go on and on")
    composer(page).press("Enter")
    button(page, "Stop").click()
    until(page, lambda: held)
    held[0].continue_()
    expect(answers(page)).to_contain_text("You stopped this answer.")


def test_an_answer_goes_on_with_no_tab_and_a_new_tab_attaches(page, ollama):
    ollama.script_in_steps("One.", " Two.", " Three.")
    expect(send(page, "Count")).to_contain_text("One.")
    url, context = page.url, page.context
    page.close()
    ollama.go_on()

    later = context.new_page()
    later.goto(url)
    expect(answers(later).locator(".markdown")).to_have_text("One. Two.")
    expect(button(later, "Stop")).to_be_visible()
    ollama.go_on()
    expect(finished(answers(later)).locator(".markdown")).to_have_text("One. Two. Three.")
    assert not ollama.cancelled


def test_a_lost_connection_is_made_again_without_doubling_text(page, ollama):
    ollama.script_in_steps("One.", " Two.")
    broken = 'data: {"type": "text", "text": "One."}\n\n'
    page.route("**/events?*", lambda route: route.fulfill(body=broken))
    answer = send(page, "Count")
    expect(answer).to_contain_text("Reconnecting")
    page.unroute_all(behavior="wait")
    expect(answer).to_have_text("One.")
    ollama.go_on()
    expect(finished(answer).locator(".markdown")).to_have_text("One. Two.")


def test_an_answer_stays_in_its_own_conversation(page, ollama):
    ollama.script_in_steps("Slow start", ", slow end.")
    expect(send(page, "First chat")).to_contain_text("Slow start")
    page.get_by_role("link", name="New chat").click()
    expect(answers(page)).to_have_count(0)
    second = ask(page, "Second chat")
    ollama.go_on()
    expect(second.locator(".markdown")).to_have_text("Hello from the model.")
    sidebar(page).get_by_role("link", name="First chat").click()
    expect(answers(page).locator(".markdown")).to_have_text("Slow start, slow end.")


def test_a_broken_or_limited_answer_never_looks_complete(page, ollama):
    ollama.script(Reply("Half of", error="the runner crashed"), Reply("Longer but", finish="length"), "")
    answer = ask(page, "Explain")
    expect(answer).to_contain_text("Half of")
    expect(answer.get_by_role("alert")).to_contain_text("the runner crashed")
    button(answer, "Try again").click()
    expect(answer).to_contain_text("Longer butThe answer stopped at a limit")
    button(answer, "Regenerate").click()
    expect(button(answer, "Try again")).to_be_visible()


def test_a_message_that_cannot_be_sent_returns_to_the_composer(page, server):
    server.stop()
    composer(page).fill("Do not lose me")
    composer(page).press("Enter")
    expect(page.get_by_text("agent-smith does not answer")).to_be_visible()
    expect(composer(page)).to_have_value("Do not lose me")


def test_a_message_that_fails_after_its_conversation_was_left_is_kept_as_the_draft(page):
    ask(page, "First")
    held = []
    page.route("**/messages?*", lambda route: held.append(route))
    composer(page).fill("Do not lose me")
    button(page, "Send").click()
    until(page, lambda: held)
    page.get_by_role("link", name="New chat").click()
    expect(answers(page)).to_have_count(0)
    held[0].abort()
    expect(page.get_by_text("agent-smith does not answer")).to_be_visible()
    expect(composer(page)).to_be_empty()
    sidebar(page).get_by_role("link").click()
    expect(composer(page)).to_have_value("Do not lose me")


def test_edit_and_regenerate_make_branches_that_can_be_walked(page, ollama):
    ollama.script("Red one", "Follow-up to red", "Red two", "Blue one")
    ask(page, "Say red")
    ask(page, "And then?")
    texts = answers(page).locator(".markdown")
    button(answers(page).first, "Regenerate").click()
    expect(texts).to_have_text(["Red two"])
    expect(answers(page)).to_contain_text("2/2")

    button(questions(page), "Edit").click()
    page.get_by_label("Edit your message").fill("Say blue")
    page.keyboard.press("Enter")
    expect(texts).to_have_text(["Blue one"])
    finished(answers(page))
    assert "red" not in str(ollama.chats[-1]["messages"][1:]).lower().split()

    button(questions(page), "Previous version").click()
    expect(texts).to_have_text(["Red two"])
    with page.expect_response(lambda response: response.request.post_data == '{"leaf_id":4}'):
        button(answers(page), "Previous version").click()
    page.reload()
    expect(texts).to_have_text(["Red one", "Follow-up to red"])


def test_scrolling_up_holds_the_place_until_the_button_resumes(page, ollama):
    lines = [f"Line {number}\n\n" for number in range(200)]
    ollama.script_in_steps(lines[:50], lines[50:])
    answer, thread = send(page, "List them"), page.get_by_test_id("thread")
    expect(answer.get_by_text("Line 49")).to_be_in_viewport()
    thread.hover()
    page.mouse.wheel(0, -400)
    expect(button(page, "Scroll to the end")).to_be_visible()
    eventually(lambda: thread.evaluate(TO_END) >= 399)
    held = thread.evaluate("box => box.scrollTop")

    ollama.go_on()
    expect(finished(answer)).to_contain_text("Line 199")
    assert abs(thread.evaluate("box => box.scrollTop") - held) <= 1
    button(page, "Scroll to the end").click()
    expect(answer.get_by_text("Line 199")).to_be_in_viewport()


def test_each_conversation_has_its_own_model_and_settings(serve, visit, ollama):
    ollama.install("thinker:latest", "thinking")
    page = visit(serve().url)
    ask(page, "Plain chat")
    page.get_by_role("link", name="New chat").click()
    expect(answers(page)).to_have_count(0)
    choose(page, "Model:", "thinker")
    page.get_by_role("switch", name="Think").click()
    button(page, "Conversation settings").click()
    submit(page, "Save", {"System prompt": "Talk like a pirate.", "Temperature": "0"})
    ask(page, "Pirate chat")
    page.reload()
    expect(answers(page)).to_have_count(1)
    ask(page, "Again")
    pirate = ollama.chats[-1]
    assert (pirate["model"], pirate["think"], pirate["options"]["temperature"]) == ("thinker:latest", True, 0)
    assert "Talk like a pirate." in pirate["messages"][0]["content"]

    sidebar(page).get_by_role("link", name="Plain chat").click()
    expect(questions(page)).to_have_text(["Plain chat"])
    ask(page, "Still plain?")
    assert ollama.chats[-1]["model"] == "small:latest"
    assert "pirate" not in str(ollama.chats[-1])


def test_a_question_goes_to_the_model_on_show_whatever_another_tab_chose(page, server, ollama):
    ollama.install("other:latest")
    ask(page, "First")
    address = f"/api/conversations/{page.url.rpartition('/')[2]}"
    server.http.patch(address, json={"settings": {"model": "ollama/other:latest"}}).raise_for_status()
    ask(page, "Second")
    assert ollama.chats[-1]["model"] == "small:latest"


def test_a_temporary_chat_leaves_nothing_behind(page, server):
    page.get_by_role("switch", name="Temporary").click()
    expect(page.get_by_role("heading", name="Temporary chat")).to_be_visible()
    with page.expect_response("**/api/conversations?*") as created:
        ask(page, "The word is xylophone")
    address = f"/api/conversations/{created.value.json()['id']}"
    composer(page).fill("xylophone again")
    assert "xylophone" not in str(page.context.storage_state(indexed_db=True)) + page.title()

    page.reload()
    expect(page.get_by_role("heading", name="Temporary chat")).to_be_visible()
    expect(composer(page)).to_be_empty()
    expect(sidebar(page).get_by_role("link")).to_have_count(0)
    eventually(lambda: server.http.get(address).status_code == 404)
    assert not any(b"xylophone" in file.read_bytes() for file in server.data_dir.rglob("*") if file.is_file())


def test_the_page_picks_up_what_the_terminal_added(page, cli):
    ask(page, "Begun in the page")
    done = cli("--continue", page.url.rpartition("/")[2], "--prompt", "Continued in the terminal")
    assert done.returncode == 0, done.stderr
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(questions(page)).to_have_text(["Begun in the page", "Continued in the terminal"])


def test_an_answer_from_before_a_restore_never_takes_a_later_ones_place(page, ollama, cli, tmp_path):
    ask(page, "First")
    assert cli("backup", tmp_path / "backup.zip").returncode == 0
    ollama.script_in_steps("The slow", " answer")
    expect(send(page, "A slow question")).to_contain_text("The slow")
    assert cli("restore", tmp_path / "backup.zip").returncode == 0
    ollama.script("Ten.")
    assert cli("--continue", page.url.rpartition("/")[2], "--prompt", "5+5").stdout == "Ten.\n"
    ollama.go_on()
    expect(page.get_by_text("A backup was restored while this answer was being written")).to_be_visible()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(questions(page)).to_have_text(["First", "5+5"])
    expect(answers(page).last.locator(".markdown")).to_have_text("Ten.")

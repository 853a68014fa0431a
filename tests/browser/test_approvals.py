"""Allowing and denying tool calls, and what is kept of them."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ask, button, finished, send
from tests.support.ollama import Reply


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def page(serve, visit, ollama, workspace):
    ollama.install("small:latest", "tools")
    return visit(serve({"tools": {"shell": True, "workspace": [str(workspace)]}}).url)


def writing(*names):
    return Reply("", calls=[("shell", {"command": f"echo wrote-{name} | tee {name}.txt"}) for name in names])


def cards(answer):
    return answer.get_by_role("region", name="Tool shell")


def test_a_tool_runs_only_once_it_is_allowed(page, ollama, workspace):
    for name, decision, outcome in (("denied", "Deny", "Denied"), ("allowed", "Allow once", "Done")):
        ollama.script(writing(name), "That is all.")
        answer = send(page, f"Write {name}")
        expect(cards(answer)).to_contain_text(f"tee {name}.txt")
        page.reload()
        button(answer, decision).click()
        expect(finished(answer)).to_contain_text("That is all.")
        expect(cards(answer)).to_contain_text(outcome)
    assert [file.name for file in workspace.iterdir()] == ["allowed.txt"]


def test_a_press_meant_for_one_call_does_not_allow_the_next(page, ollama, workspace):
    ollama.script(writing("seen", "unseen"), "That is all.")
    answer = send(page, "Write both")
    first, second = (button(cards(answer).nth(place), "Allow once") for place in (0, 1))
    expect(first).to_be_enabled()
    # Presses the next button the moment it appears.
    answer.evaluate(
        """answer => new MutationObserver((_, observer) => {
            const allow = answer.querySelectorAll("section")[1]?.querySelector("button.primary");
            if (allow) { allow.click(); observer.disconnect(); }
        }).observe(answer, { childList: true, subtree: true })"""
    )
    first.click()

    second.hover()
    expect(second).to_be_enabled()
    page.mouse.down(click_count=2)  # the second half of a slow double click
    page.mouse.up(click_count=2)
    for key in ("Enter", "Space"):
        page.evaluate("document.activeElement.blur()")
        page.keyboard.down(key)
        expect(second).to_be_enabled()
        second.focus()
        page.keyboard.down(key)  # still held, so it repeats
        page.keyboard.up(key)

    deny = button(answer, "Deny")
    expect(deny).to_be_enabled()
    deny.press("Enter")
    expect(cards(finished(answer)).last).to_contain_text("Denied")
    assert [file.name for file in workspace.iterdir()] == ["seen.txt"]


def test_time_in_a_hidden_tab_does_not_count(page, ollama):
    ollama.script(writing("later"))
    allow = button(send(page, "Write it"), "Allow once")
    expect(allow).to_be_enabled()
    set_hidden = """value => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }"""
    page.evaluate(set_hidden, True)
    expect(allow).to_be_disabled()
    page.evaluate(set_hidden, False)
    expect(allow).to_be_enabled()


def test_stop_at_an_approval_keeps_what_ran_before_it(page, ollama, workspace):
    ollama.script(writing("first", "second"))
    answer = send(page, "Write both")
    button(answer, "Allow once").click()
    expect(cards(answer).last).to_contain_text("tee second.txt")
    expect(cards(answer).first).to_contain_text("Done")
    button(page, "Stop").click()
    finished(answer)
    page.reload()
    expect(cards(answer)).to_contain_text(["Done", "Not run"])
    cards(answer).first.get_by_text("Done").click()
    expect(answer.get_by_role("group", name="Result")).to_contain_text("wrote-first")

    ask(page, "What happened?")
    ran, not_run = (sent["content"] for sent in ollama.chats[-1]["messages"] if sent["role"] == "tool")
    assert "wrote-first" in ran
    assert "Not run" in not_run
    assert [file.name for file in workspace.iterdir()] == ["first.txt"]

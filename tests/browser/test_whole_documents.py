"""A long summary shows its progress and opens its sections, and a list of calls opens its lines."""

from playwright.sync_api import expect

from tests.browser.driving import ask, button, finished, pick_files, send
from tests.whole.samples import report


def test_a_summary_shows_its_progress_and_its_citations_open_their_sections(page, ollama):
    pick_files(page, "Attach files", {"report.md": report().encode()})
    expect(page.get_by_text("report.md")).to_be_visible()
    ollama.script_in_steps("The board", " met.")
    answer = send(page, "Summarise this")
    expect(answer).to_contain_text("Reading report.md: section")
    expect(answer).to_contain_text(" left…")
    ollama.go_on()
    expect(finished(answer)).to_contain_text("The model saw a summary of each")
    answer.get_by_role("button", name="2 Cranes").click()
    expect(page.get_by_role("dialog").locator("mark").first).to_contain_text("2 Cranes")


def test_a_call_opens_at_its_line(page):
    code = "def price():\n    return 1\n\n\ndef total():\n    return 2 * price()\n" + "\nprint(total())" * 20
    pick_files(page, "Attach files", {"shop.py": code.encode()})
    expect(button(page, "Send")).to_be_enabled()
    answer = ask(page, "What calls price()?")
    expect(answer).to_contain_text("Line 6, in total: return 2 * price()")
    answer.get_by_role("button", name="total, line 6").click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text("return 2 * price()")

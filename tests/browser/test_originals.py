"""Real pages behind citations, web addresses, and including a secret."""

from playwright.sync_api import expect

from tests.browser.driving import ask, button, choose, pick_files, submit
from tests.knowledge.test_addresses import Site
from tests.readers.samples import pdf, text_at, xlsx
from tests.support.team import upload

FACT = "The quokka enclosure holds 47 animals."
FILLER = "".join(text_at(72, 72 + 24 * n, f"Paragraph {n} is about nothing at all. " * 2) for n in range(25))
REPORT = pdf(*[FILLER] * 20, text_at(72, 300, FACT), FILLER)


def open_citation(page, ollama, question="How many animals does the quokka enclosure hold?"):
    ollama.script("It holds 47 animals [1].")
    ask(page, question).get_by_role("button", name="Source 1: zoo").first.click()
    return page.get_by_role("dialog")


def assert_shows_the_page(dialog):
    expect(dialog.get_by_role("img", name="Page 21")).to_be_visible()
    expect(dialog.locator("mark").first).to_be_in_viewport()
    button(dialog, "Next page").click()
    expect(dialog.get_by_role("img", name="Page 22")).to_be_visible()
    button(dialog, "Show the text").click()
    expect(dialog.locator("mark")).to_contain_text(FACT)


def test_a_citation_opens_the_page_of_a_folders_pdf(server, page, ollama, add_folder, tmp_path):
    (tmp_path / "zoo.pdf").write_bytes(REPORT)
    add_folder(server, "zoo", tmp_path / "zoo.pdf")
    assert_shows_the_page(open_citation(page, ollama))


def test_a_citation_opens_the_page_of_a_pdf_that_was_attached_before_a_reload(page, ollama):
    pick_files(page, "Attach files", {"zoo.pdf": REPORT})
    expect(button(page, "Send")).to_be_enabled()
    page.reload()
    expect(page.get_by_text("zoo.pdf")).to_be_visible()
    assert_shows_the_page(open_citation(page, ollama))


def test_a_page_is_named_once(server, page, add_folder, tmp_path, cli):
    (tmp_path / "zoo.pdf").write_bytes(REPORT)
    add_folder(server, "zoo", tmp_path / "zoo.pdf")
    question = "What is on page 21 of zoo.pdf?"
    expect(ask(page, question).get_by_role("list", name="Sources")).to_have_text("1zoo.pdf, page 21")
    page.get_by_role("list", name="Sources").get_by_role("button").click()
    expect(page.get_by_role("dialog").get_by_text("zoo · page 21", exact=True)).to_be_visible()
    assert "[1] zoo/zoo.pdf, page 21\n" in cli("--prompt", question).stderr


def test_a_citation_into_a_sheet_shows_its_rows(server, page, ollama, add_folder, tmp_path):
    rows = [["Enclosure", "Keeper's note"], *([f"Pen {n}", "empty"] for n in range(300)), ["Quokka", FACT]]
    (tmp_path / "zoo.xlsx").write_bytes(xlsx({"Pens": rows}))
    add_folder(server, "zoo", tmp_path / "zoo.xlsx")
    dialog = open_citation(page, ollama, "What does the note say about the quokka?")
    expect(dialog.get_by_role("columnheader", name="Enclosure")).to_be_visible()
    expect(dialog.get_by_role("cell", name=FACT)).to_be_visible()


def test_adding_a_web_address(serve, visit):
    with Site() as site:
        server = serve(site.listed)
        upload(server, "notes", "Text.", "a.md")
        page = visit(server.url, "knowledge/notes")
        choose(page, "Collection options", "Add a web address")
        submit(page, "Add", {"Address": f"{site.url}/prices"})
        button(page, f"{site.host}/prices.html").click()
    expect(page.get_by_role("dialog")).to_contain_text("A bolt costs 12.")


def test_a_secret_is_counted_and_can_be_included(server, visit, add_folder, handbook):
    (handbook / ".env").write_text("GATE=4471")
    (handbook / "song.mp3").write_text("")
    add_folder(server, "notes", handbook)
    page = visit(server.url, "knowledge/notes")
    page.get_by_text("Left out (2): Holds passwords or keys 1 · Format cannot be read 1").click()
    button(page, "Include .env").click()
    submit(page, "Include")
    expect(button(page, ".env")).to_be_visible()
    button(page, "Leave out .env").click()
    expect(button(page, "Include .env")).to_be_visible()

"""Uploads that are cut off or share a name, sharing, and what the Knowledge screen keeps current."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ask, button, choose, pick_files, submit, until
from tests.support.files import write_files
from tests.support.loopback import eventually
from tests.support.team import collections, upload

THREE = {"a.md": b"Herons wade.", "b.md": b"Otters swim.", "c.md": b"Voles dig."}


@pytest.fixture
def notes(server, visit):
    upload(server, "notes", "The gate code is 4471.", "report.md")
    return visit(server.url, "knowledge/notes")


def files(page):
    return page.get_by_role("list", name="Files").get_by_role("listitem")


def upload_and_hold_the_second(page):
    """Returns the request that is held."""
    calls = []
    page.route("**/upload?*", lambda route: calls.append(route) or len(calls) == 2 or route.continue_())
    pick_files(page, "Upload files", THREE)
    until(page, lambda: len(calls) == 2)
    return calls[1]


def test_an_upload_of_a_taken_name_is_kept_beside_it_and_can_replace_it(notes):
    pick_files(notes, "Upload files", {"report.md": b"The gate code is 9020."})
    expect(files(notes)).to_contain_text(["report (2).md", "report.md"])
    button(notes, "Replace").click()
    expect(files(notes)).to_have_count(1)
    button(notes, "report.md").click()
    expect(notes.get_by_role("dialog")).to_contain_text("9020")


def test_cancel_names_the_files_that_were_not_uploaded(notes):
    upload_and_hold_the_second(notes)
    button(notes, "Cancel").click()
    expect(notes.get_by_text("did not finish")).to_contain_text("b.md, c.md")
    expect(files(notes)).to_contain_text(["a.md", "report.md"])
    pick_files(notes, "Upload files", THREE)
    expect(files(notes)).to_have_count(4)
    expect(notes.get_by_text("did not finish")).to_have_count(0)


def test_a_reload_warns_first_and_then_names_what_it_cut_off(notes):
    upload_and_hold_the_second(notes)
    warnings = []
    notes.on("dialog", lambda dialog: warnings.append(dialog.type) or dialog.accept())
    notes.reload()
    expect(notes.get_by_text("did not finish")).to_contain_text("b.md, c.md")
    assert warnings == ["beforeunload"]
    notes.get_by_role("link", name="All collections").click()
    expect(notes.get_by_text("Upload incomplete")).to_be_visible()


def test_a_collection_deleted_during_an_upload_stays_deleted(server, notes):
    held = upload_and_hold_the_second(notes)
    choose(notes, "Collection options", "Delete collection")
    submit(notes, "Delete")
    expect(notes.get_by_text("no collections yet")).to_be_visible()
    held.continue_()
    expect(notes.get_by_text("notes was deleted, so the upload stopped")).to_be_visible()
    assert collections(server) == {}


def test_a_collection_is_shared_and_made_private_again(server, notes):
    for item, action, label, seen in (
        ("Share with everyone", "Share", "Shared with everyone", 1),
        ("Stop sharing", "Stop sharing", "Only for your profile", 0),
    ):
        choose(notes, "Collection options", item)
        submit(notes, action)
        expect(notes.get_by_text(label)).to_be_visible()
        assert len(server.http.get("/v1/rag/collections?profile_id=work").json()["data"]) == seen


def test_open_results_follow_the_files_and_say_what_is_missing(server, visit, add_folder, handbook):
    (handbook / "gate.md").write_text("The gate code is 4471.")
    (handbook / "logins.csv").write_text("site,password\nbank,Tr0ub4dor3\n")
    add_folder(server, "handbook", handbook)
    page = visit(server.url, "knowledge/handbook")
    expect(page.get_by_text("hold passwords or keys")).to_contain_text("logins.csv")
    page.get_by_role("link", name="All collections").click()
    page.get_by_role("searchbox", name="Search all collections").fill("gate")
    results = page.get_by_role("region", name="Passages")
    expect(results).to_contain_text("4471")
    (handbook / "gate.md").write_text("The gate code is 9020.")
    expect(results).to_contain_text("9020")
    handbook.rename(handbook.with_name("away"))
    expect(page.get_by_text("A folder of handbook cannot be reached")).to_be_visible()
    server.http.delete("/api/collections/handbook").raise_for_status()
    expect(page.get_by_text("No passage matches.")).to_be_visible()


def test_a_chat_whose_collection_was_deleted_answers_and_lets_it_be_unticked(server, visit):
    upload(server, "notes", "The gate code is 4471.")
    page = visit(server.url)
    choose(page, "Collections", "notes")
    page.keyboard.press("Escape")
    ask(page, "What is the gate code?")
    server.http.delete("/api/collections/notes").raise_for_status()
    page.reload()
    expect(ask(page, "What is the capital of Peru?")).to_contain_text("notes was deleted")
    choose(page, "Collections", "Deleted, or no longer shared")
    expect(ask(page, "And that of Chile?")).not_to_contain_text("was deleted")


def test_a_folder_of_docs_rag_can_be_removed_once_it_is_missing(server, visit, data_dir):
    folder = write_files(data_dir / "docs/rag/birds", {"a.md": "Herons wade."})
    eventually(lambda: "birds" in server.http.get("/api/collections").text)
    page = visit(server.url, "knowledge/birds")
    expect(files(page)).to_have_count(1)
    expect(button(page, f"Remove {folder}")).to_have_count(0)
    (data_dir / "docs").rename(data_dir / "elsewhere")
    button(page, f"Remove {folder}").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(files(page)).to_have_count(0)

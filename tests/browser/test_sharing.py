"""The page of a shared server, as a member and as an operator see it."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ask, button, choose, composer, pick_files, sidebar, submit, until
from tests.support.team import add_folder, holding, make_key, upload


@pytest.fixture
def operator(server, handbook):
    holder = holding(server, make_key(server.data_dir, "admin", operator=True))
    add_folder(holder, "handbook", handbook, shared=True)
    upload(holder, "handbook", "Lunch is at noon.", "lunch.md")
    upload(holder, "salaries", "Nobody else may read this.")
    yield holder
    holder.http.close()


def sign_in(page, key):
    page.get_by_label("Access key").fill(key)
    button(page, "Unlock").click()
    expect(sidebar(page)).to_be_visible()


def go(page, route):
    page.evaluate("route => location.hash = `#/${route}`", route)


def test_a_member_is_shown_only_what_it_may_do(server, operator, visit):
    page, refused = visit(server.url), []
    page.on("response", lambda reply: reply.status == 403 and refused.append(reply.url))
    sign_in(page, make_key(server.data_dir, "red"))
    expect(ask(page, "Where do visitors park?")).to_contain_text("office.md")

    go(page, "models")
    expect(page.get_by_role("region", name="ollama")).to_contain_text("Ready")
    expect(page.get_by_role("main").get_by_role("textbox")).to_have_count(0)
    for name in ("Add a provider", "Edit ollama"):
        expect(button(page, name)).to_have_count(0)

    go(page, "knowledge")
    expect(page.get_by_role("heading", name="Shared with everyone")).to_be_visible()
    expect(page.get_by_role("switch")).to_have_count(0)
    expect(page.get_by_text("salaries")).to_have_count(0)
    page.get_by_role("link", name="handbook").click()
    expect(page.get_by_role("list", name="Files")).to_contain_text("lunch.md")
    for name in ("Upload files", "Add a folder", "Collection options", "Remove lunch.md"):
        expect(button(page, name)).to_have_count(0)

    go(page, "knowledge")
    button(page, "New collection").click()
    submit(page, "Create", {"Name": "mine"})
    pick_files(page, "Upload files", {"plans.md": b"The launch is in May."})
    expect(button(page, "Remove plans.md")).to_be_visible()
    expect(page.get_by_text("Only for your profile")).to_be_visible()
    expect(button(page, "Add a folder")).to_have_count(0)

    button(page, "Settings red").click()
    settings = page.get_by_role("dialog")
    expect(settings.get_by_text("red", exact=True)).to_be_visible()
    expect(settings.get_by_role("button", name="Profile")).to_have_count(0)
    expect(settings).not_to_contain_text(str(server.data_dir))
    assert refused == []


def test_the_next_key_in_the_same_browser_has_its_own_chats_and_controls(server, operator, visit, cli):
    page = visit(server.url)
    sign_in(page, make_key(server.data_dir, "red"))
    ask(page, "A question of mine")
    expect(sidebar(page)).to_contain_text("A question of mine")
    go(page, "models")
    cli("keys", "revoke", "red")

    sign_in(page, operator.key)
    for name in ("Add a provider", "Edit ollama"):
        expect(button(page, name)).to_be_visible()
    go(page, "knowledge/handbook")
    for name in ("Upload files", "Add a folder", "Remove lunch.md"):
        expect(button(page, name)).to_be_visible()
    expect(page.get_by_text("Shared with everyone")).to_be_visible()
    expect(sidebar(page)).not_to_contain_text("A question of mine")


STORED = """async () => {
    const opening = indexedDB.open("keyval-store");
    await new Promise(done => opening.onsuccess = done);
    const files = opening.result.transaction("keyval").objectStore("keyval").getAll();
    await new Promise(done => files.onsuccess = done);
    return JSON.stringify([localStorage, sessionStorage, files.result, document.title, location.hash]);
}"""


@pytest.mark.parametrize("ending", ["revoked", "revoked while sending", "forgotten"])
def test_a_key_takes_its_drafts_with_it(server, operator, visit, cli, ending):
    page = visit(server.url)
    key = make_key(server.data_dir, "red")
    sign_in(page, key)
    button(page, "Conversation settings").click()
    submit(page, "Save", {"System prompt": "A secret prompt"})
    ask(page, "A secret title")
    composer(page).fill("A secret draft")
    pick_files(page, "Attach files", {"notes.txt": b"A secret file"})
    until(page, lambda: "A secret file" in page.evaluate(STORED))

    if ending == "forgotten":
        button(page, "Settings red").click()
        with page.expect_event("load"):
            button(page, "Forget it").click()
    elif ending == "revoked":
        page.route("**/api/prepare?*", lambda route: route.abort())
        cli("keys", "revoke", "red")
        page.add_init_script(
            """new MutationObserver(() => window.sawComposer ||= !!document.querySelector("textarea"))
                .observe(document, { childList: true, subtree: true })"""
        )
        page.reload()
        expect(button(page, "Unlock")).to_be_visible()
        assert not page.evaluate("window.sawComposer")
    else:
        page.route("**/api/**", lambda route: route.continue_(headers={"authorization": "Bearer revoked"}))
        composer(page).press("Enter")
    expect(button(page, "Unlock")).to_be_visible()
    until(page, lambda: key not in page.evaluate(STORED))
    assert "secret" not in page.evaluate(STORED)
    assert "#/c/" not in page.url


def test_each_tab_keeps_its_profile_through_a_reload(page):
    composer(page).fill("A draft of the default profile")
    other = page.context.new_page()
    other.goto(page.url)
    button(other, "Settings").click()
    choose(other, "Profile:", "New profile")
    submit(other, "Create", {"Name": "work"})
    for tab in (page, other, page):
        tab.reload()
    expect(composer(page)).to_have_value("A draft of the default profile")
    expect(button(other, "Settings work")).to_be_visible()
    expect(composer(other)).to_be_empty()

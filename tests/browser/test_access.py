"""Reaching the page: through a proxy, with a key, by keyboard, on a phone, and as axe sees it."""

from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from playwright.sync_api import expect

from tests.browser.driving import PHONE, answers, ask, button, composer, finished, send, sidebar, until
from tests.support.loopback import LoopbackServer
from tests.support.ollama import Reply

AXE = Path(__file__).parents[2] / "ui" / "node_modules" / "axe-core" / "axe.min.js"
RICH = """# Rich

$x^2$ [1]

```js
const a = "b"; // c
```

```mermaid
pie
  "a": 1
```

| a |
| - |
| 1 |"""


def proxy_under(prefix, upstream):
    """Strips the prefix and streams both ways, as nginx's `proxy_pass` with a trailing slash does."""

    async def forward(request):
        url = upstream + request.raw_path.removeprefix(prefix)
        async with (
            aiohttp.ClientSession(auto_decompress=False) as session,
            session.request(request.method, url, headers=request.headers, data=await request.read()) as reply,
        ):
            response = web.StreamResponse(status=reply.status, headers=reply.headers)
            await response.prepare(request)
            async for piece in reply.content.iter_any():
                await response.write(piece)
            return response

    return LoopbackServer([web.route("*", prefix + "/{rest:.*}", forward)])


def test_everything_honours_a_sub_path(server, visit, ollama):
    with proxy_under("/ai", server.url) as proxy:
        page = visit(f"{proxy.url}/ai")
        ollama.script_in_steps("Through the proxy\n\n", RICH)
        answer = send(page, "Are you there?")
        expect(answer).to_contain_text("Through the proxy")
        page.reload()
        ollama.go_on()
        for loaded_late in (".katex", ".hljs-keyword", "img"):
            expect(finished(answer).locator(loaded_late)).to_be_visible()
        assert page.url.startswith(f"{proxy.url}/ai/#/c/")


def test_a_locked_server_asks_for_its_key_once(serve, visit):
    page = visit(serve({"server": {"api_key": "open-sesame"}}).url)
    page.get_by_label("Access key").fill("wrong")
    button(page, "Unlock").click()
    expect(page.get_by_role("alert")).to_contain_text("not this server's access key")
    page.get_by_label("Access key").fill("open-sesame")
    button(page, "Unlock").click()
    ask(page, "Hello")
    page.reload()
    expect(answers(page)).to_contain_text("Hello from the model.")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    expect(answers(other_tab)).to_have_count(1)
    button(page, "Settings").click()
    button(page, "Forget it").click()
    for tab in (page, other_tab):
        expect(button(tab, "Unlock")).to_be_visible()


def test_a_cold_load_is_under_250_kb(page):
    page.wait_for_load_state("networkidle")
    sizes = page.evaluate("performance.getEntries().map(entry => entry.transferSize ?? 0)")
    assert 50_000 < sum(sizes) < 250_000


def tab_to(page, target, key="Tab"):
    for _ in range(40):
        page.keyboard.press(key)
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"{target} cannot be reached by keyboard")


def test_a_conversation_by_keyboard_alone(page, ollama):
    keys = page.keyboard
    ollama.script_in_steps("Going", " on")
    keys.type("Keys only\n")
    expect(answers(page)).to_contain_text("Going")
    keys.press("Escape")
    tab_to(page, button(finished(answers(page)), "Regenerate"), "Shift+Tab")
    keys.press("Enter")
    expect(answers(page)).to_contain_text("2/2")

    options = button(page, "Options for Keys only")
    tab_to(page, options, "Shift+Tab")
    keys.press("Enter")
    expect(page.get_by_role("menuitem", name="Rename")).to_be_focused()
    keys.press("Enter")
    expect(page.get_by_label("Title")).to_be_focused()
    keys.type("Typed title\n")
    expect(button(page, "Options for Typed title")).to_be_focused()
    keys.press("Control+Shift+O")
    expect(answers(page)).to_have_count(0)
    expect(composer(page)).to_be_focused()


@pytest.mark.parametrize(("command", "role"), [("/system", "dialog"), ("/model", "menu")])
def test_what_has_closed_never_takes_the_focus_from_where_the_user_put_it(page, command, role):
    """A closed dialog or menu gives the focus back in a timer, which a busy machine runs late."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    composer(page).fill(command)
    composer(page).press("Enter")
    expect(page.get_by_role(role)).to_be_visible()
    page.clock.run_for(10)
    page.keyboard.press("Escape")
    expect(page.get_by_role(role)).to_have_count(0)

    composer(page).fill("/model")
    composer(page).press("Enter")
    expect(page.get_by_role("menu")).to_be_visible()
    page.clock.run_for(10)
    expect(page.locator("[role=menu]:focus-within")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("menu")).to_have_count(0)
    page.clock.run_for(10)
    expect(page.get_by_role("button", name="Model:")).to_be_focused()


def test_a_new_chat_that_gets_its_address_late_leaves_an_open_dialog_alone(page):
    held = []
    page.route("**/messages?*", lambda route: held.append(route))
    page.keyboard.type("Hello\n")
    button(page, "Conversation settings").click()
    until(page, lambda: held)
    held[0].continue_()
    expect(page.locator("article").last).to_contain_text("Why this answer")
    expect(page.get_by_label("System prompt")).to_be_focused()


def test_on_a_phone_the_sidebar_is_a_drawer_and_enter_makes_a_line(server, visit):
    page = visit(server.url, **PHONE)
    composer(page).press("Enter")
    expect(composer(page)).to_have_value("\n")
    ask(page, "From a phone")
    expect(sidebar(page)).to_have_count(0)
    button(page, "Open sidebar").tap()
    expect(sidebar(page)).to_contain_text("From a phone")
    button(page, "Close sidebar").tap()
    expect(button(page, "Open sidebar")).to_be_focused()
    button(page, "Open sidebar").tap()
    page.get_by_role("link", name="Memory").tap()
    expect(page.get_by_role("heading", name="Memory")).to_be_visible()
    expect(sidebar(page)).to_have_count(0)


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    body, white = page.locator("body"), "rgb(255, 255, 255)"
    expect(body).to_have_css("background-color", white)
    page.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", white)
    button(page, "Settings").click()
    page.get_by_label("Theme").select_option("light")
    page.reload()
    expect(body).to_have_css("background-color", white)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_serious_violation(serve, visit, ollama, handbook, add_folder, scheme):
    ollama.install("small:latest", "tools", "thinking")
    server = serve({"tools": {"shell": True, "workspace": [str(handbook)]}})
    add_folder(server, "handbook", handbook)
    server.http.post("/v1/rag/remember", json={"text": "I like owls"})
    page = visit(server.url, color_scheme=scheme, reduced_motion="reduce")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    violations = []

    def audit(ready):
        expect(ready).to_be_visible()
        found = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        violations.extend(
            (one["id"], node["html"], node["failureSummary"])
            for one in found
            if one["impact"] in ("serious", "critical")
            for node in one["nodes"]
        )

    composer(page).fill("/")
    audit(page.get_by_role("listbox"))
    ollama.script(Reply("", "Hmm", calls=[("shell", {"command": "echo hi"})]), f"{RICH}\n\nUse `--made-up`.")
    answer = send(page, "How long are nightly backups kept?")
    expect(button(answer, "Allow once")).to_be_enabled()
    audit(button(answer, "Allow once"))
    button(answer, "Allow once").click()
    audit(finished(answer).locator("img"))

    overlays = ("Model:", "Source 1", "Why this answer", "This was wrong", "Conversation settings", "Search")
    for opener in (*overlays, "Settings"):
        page.get_by_role("button", name=opener, exact=opener == "Settings").click()
        overlay = page.locator("[role=dialog], [role=menu]")
        audit(overlay)
        page.keyboard.press("Escape")
        expect(overlay).to_have_count(0)
    for link, ready in {
        "Knowledge": "2 files",
        "handbook": "office.md",
        "Memory": "owls",
        "Models": "Ready",
    }.items():
        page.get_by_role("link", name=link).click()
        audit(page.get_by_role("main").get_by_text(ready))
    button(page, "Add a provider").click()
    audit(page.get_by_role("dialog"))
    assert not violations

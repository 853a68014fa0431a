"""The nginx block of docs/deployment.md, in a real nginx: TLS, under a sub-path, on loopback."""

import ssl
import subprocess
from urllib.parse import quote

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import answers, ask, button, launch
from tests.support.loopback import closed_port_url, eventually
from tests.support.nginx import documented_block, running_nginx
from tests.support.ollama import Reply
from tests.support.team import holding, make_key, upload

pytestmark = pytest.mark.packaged

CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
    "-keyout key.pem -out cert.pem"
)


@pytest.fixture
def member(serve, tmp_path):
    """A member who reaches the server only through nginx."""
    server = serve({"server": {"allowed_hosts": ["chat.example.org"]}})
    holder = holding(server, make_key(server.data_dir, "red"))
    address = closed_port_url().removeprefix("http://")
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    ours = {
        "listen 443": f"listen {address}",
        "/etc/ssl/chat": str(tmp_path),
        "http://127.0.0.1:9090": server.url,
    }
    holder.url = f"https://{address}/smith"
    with (
        running_nginx(tmp_path, address, documented_block("deployment.md", ours)),
        httpx2.Client(
            base_url=holder.url,
            headers={"authorization": f"Bearer {holder.key}", "host": "chat.example.org"},
            verify=ssl.create_default_context(cafile=tmp_path / "cert.pem"),
            timeout=60,
            trust_env=False,
        ) as holder.http,
    ):
        yield holder


def test_the_guard_still_sees_key_host_and_origin(member):
    def status(**headers):
        return member.http.get("/v1/models", headers=headers).status_code

    assert status(origin="https://chat.example.org") == 200
    assert status(authorization="") == 401
    assert status(origin="https://other.example.org") == status(host="other.example.org") == 403


def test_an_answer_arrives_as_it_is_written_and_leaving_stops_the_model(member, ollama):
    ollama.script(Reply(["First", " never"], gap=3600))
    body = {"stream": True, "messages": [{"role": "user", "content": "Hello"}]}
    with member.http.stream("POST", "/v1/chat/completions", json=body) as response:
        assert any("First" in line for line in response.iter_lines())
    eventually(lambda: ollama.cancelled)


def test_a_large_upload_and_an_awkward_name_pass(member):
    name = "100% ready? #1 é"
    files = {"files": ("notes.md", "The launch is in May." + " " * 3_000_000)}
    assert member.http.post(f"/api/collections/{quote(name)}/upload", files=files).json()["name"] == name
    upload(member, "plans", "The launch of the falcon is in May.")
    sources = member.ask("When is the launch of the falcon?")["grounding"]["sources"]
    assert sources[0]["collection"] == "plans"


def test_the_page_signs_in_and_chats(member, ollama):
    ollama.script("Through the proxy: $x^2$\n\n```python\nprint(1)\n```")  # both load files on first use
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(ignore_https_errors=True)
        page.goto(member.url)  # nginx adds the slash
        page.get_by_label("Access key").fill(member.key)
        with page.expect_navigation():
            button(page, "Unlock").click()
        replies = []
        page.context.on("response", lambda reply: replies.append((reply.url, reply.status)))
        expect(ask(page, "Hello").locator(".katex")).to_be_visible(timeout=20_000)
        page.reload()
        expect(answers(page)).to_contain_text("Through the proxy", timeout=20_000)
    assert replies
    assert [one for one in replies if not one[0].startswith(f"{member.url}/") or one[1] >= 400] == []

"""Pages and files that are added by their address."""

import pytest
from aiohttp import web

from tests.readers.samples import pdf, text_at
from tests.support.loopback import LoopbackServer


class Site(LoopbackServer):
    def __init__(self):
        super().__init__([web.get("/{path:.*}", self._serve)])
        self.host = self.url.removeprefix("http://")
        self.listed = {"tools": {"http_hosts": [self.host]}}
        self.price, self.asked = "12", []

    async def _serve(self, request):
        self.asked.append(request.path)
        if request.path == "/go":
            raise web.HTTPFound(request.query["to"])
        if request.path == "/report":
            return web.Response(body=pdf("", text_at(72, 72, "Herons wade.")), content_type="application/pdf")
        page = f"<h1>Prices</h1><p>A bolt costs {self.price}{request.query.get('unit', '')}."
        return web.Response(
            text=page, content_type="text/html", status=404 if request.path == "/gone" else 200
        )


@pytest.fixture
def site():
    with Site() as server:
        yield server


def test_a_command_adds_a_page_and_a_pdf(cli, site):
    done = cli("docs", "add", f"{site.url}/prices", f"{site.url}/go?to=/report", config=site.listed)
    assert done.returncode == 0, done.stderr
    assert f"127.0.0.1: {site.host}/go.pdf, page 2" in cli("docs", "search", "herons").stdout
    assert cli("docs", "remove", "127.0.0.1", f"{site.url}/prices").returncode == 0
    assert "bolt" not in cli("docs", "search", "bolt").stdout


def test_adding_an_address_again_replaces_only_its_own_copy(knowledge, site):
    client = knowledge(site.listed)
    for site.price, path in (("12", "/"), ("12", "/?unit=p"), ("15", "/")):
        client.http.post("/api/collections/notes/addresses", json={"url": site.url + path}).raise_for_status()
        client.settled()
    assert sorted(client.texts().values()) == [
        "# Prices\n\nA bolt costs 12p.",
        "# Prices\n\nA bolt costs 15.",
    ]


def test_what_is_refused_says_why_and_makes_no_collection(knowledge, site):
    client = knowledge(site.listed)
    with Site() as unlisted:
        for url, cause in (
            (unlisted.url, "tools.http_hosts"),
            (f"{site.url}/go?to={unlisted.url}", "not public"),
            (f"{site.url}/gone", "HTTP 404"),
            (f"ftp://{site.host}/a", "http://"),
            (f"http://ann:word@{site.host}/", "password"),
        ):
            response = client.http.post("/api/collections/notes/addresses", json={"url": url})
            assert response.status_code == 400 and cause in response.text
    assert (unlisted.asked, client.listed()) == ([], {})


def test_offline_nothing_is_fetched(cli, site):
    assert "offline" in cli("docs", "add", site.url, config={**site.listed, "offline": True}).stderr
    assert site.asked == []

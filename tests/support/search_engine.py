"""A stand-in for DuckDuckGo lite and SearXNG that speaks their wire formats over loopback."""

import asyncio
from html import escape
from urllib.parse import quote

from aiohttp import web

from tests.support.loopback import LoopbackServer

CHALLENGE = '<form id="challenge-form"><div class="anomaly-modal__title">Are you a person?</div></form>'
NO_RESULTS = '<table><tr><td><span class="no-results">No results found</span></td></tr></table>'
RESULTS = [("https://owls.test/barn", "Barn owls", "A barn owl has a wingspan of 95 centimetres.")]


def wrapped(url):
    return f"//duckduckgo.com/l/?uddg={quote(url, safe='')}&rut=0a1b"


def lite_rows(link, title, snippet=None, row_class=""):
    """`title` and `snippet` are HTML."""
    cells = [f"<td><a rel='nofollow' href=\"{escape(link)}\" class='result-link'>{title}</a></td>"]
    if snippet:
        cells.append(f"<td class='result-snippet'>{snippet}</td>")
    return "".join(f'<tr class="{row_class}"><td>&nbsp;</td>{cell}</tr>' for cell in cells)


def lite_page(*rows):
    return f"<html><body><table><!-- Web results are present -->{''.join(rows)}</table></body></html>"


class SearchEngine(LoopbackServer):
    """Answers with `results`, unless `reply` is a (status, body) or `hanging` is set."""

    def __init__(self):
        super().__init__([web.post("/lite/", self._answer), web.get("/search", self._answer)])
        self.results = list(RESULTS)
        self.reply = None
        self.hanging = False
        self.has_slow_engine = False  # SearXNG then waits for it as long as it may
        self.queries = []
        self.config = {"web": {"url": f"{self.url}/lite/"}}

    async def _answer(self, request):
        form = {**request.query, **await request.post()}
        self.queries.append(form["q"])
        if self.hanging:
            await asyncio.Event().wait()
        if self.reply:
            status, body = self.reply
            return web.Response(status=status, text=body, headers={"location": "/search?q=redirected"})
        if form.get("format") == "json":
            await asyncio.sleep(min(3, float(form.get("timeout_limit", 3))) * self.has_slow_engine)
            results = [dict(zip(("url", "title", "content"), row, strict=True)) for row in self.results]
            return web.json_response({"results": results, "unresponsive_engines": []})
        rows = [lite_rows(wrapped(url), title, snippet) for url, title, snippet in self.results]
        return web.Response(text=lite_page(*rows) if rows else NO_RESULTS, content_type="text/html")

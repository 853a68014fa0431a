"""Reads the replies of DuckDuckGo's lite and html pages and of SearXNG."""

from urllib.parse import parse_qs, urlsplit

import orjson

from agent_smith.websearch.snippets import EngineResult


class SearchFailedError(Exception):
    """The message is a sentence for the banner."""


class BlockedError(SearchFailedError):
    """The engine is turning this machine away, and asking again soon would prolong it."""


def read_duckduckgo(status: int, body: bytes) -> list[EngineResult]:
    if status == 303:  # how it says that there are no results
        return []
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(body.decode(errors="replace"))
    has_ads = page.css_first(".result-sponsored, .result--ad") is not None
    for selector in ("script, style", ".result-sponsored", ".result--ad"):
        while node := page.css_first(selector):
            node.decompose()
    # A snippet is optional, so each belongs to the link before it.
    rows: list[list[str]] = []
    for node in page.css("a.result-link, a.result__a, .result-snippet, .result__snippet"):
        if "snippet" not in (node.attributes.get("class") or ""):
            rows.append([_destination(node.attributes.get("href") or ""), node.text(), ""])
        elif rows and not rows[-1][2]:
            rows[-1][2] = node.text()
    if rows:
        return [EngineResult(*row) for row in rows]
    if status in (202, 403, 418, 429) or page.css_first('#challenge-form, [class*="anomaly-modal"]'):
        raise BlockedError("DuckDuckGo is limiting searches from this address.")
    if status == 200 and (has_ads or page.css_first(".no-results")):
        return []
    raise SearchFailedError(f"DuckDuckGo answered with a page that is no list of results (HTTP {status}).")


def read_searxng(status: int, body: bytes) -> list[EngineResult]:
    if status == 429:
        raise BlockedError("SearXNG is limiting searches from this address.")
    if status == 403:
        raise SearchFailedError("SearXNG refused the search. Add `json` to `search.formats` in its settings.")
    try:
        reply = orjson.loads(body)
        hits = [
            EngineResult(*(str(result.get(key) or "") for key in ("url", "title", "content")))
            for result in reply["results"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SearchFailedError(
            f"`web.url` did not answer as SearXNG does (HTTP {status}). Check the address."
        ) from error
    if not hits and reply.get("unresponsive_engines"):
        raise SearchFailedError("The engines behind SearXNG did not answer.")
    return hits


def _destination(link: str) -> str:
    """Where a result leads. An ad leads back to DuckDuckGo, and gets no address."""
    try:
        if _is_duckduckgo(link):
            link = parse_qs(urlsplit(link).query).get("uddg", [""])[0]
        return "" if _is_duckduckgo(link) and urlsplit(link).path in ("/y.js", "/l/") else link
    except ValueError:
        return ""


def _is_duckduckgo(link: str) -> bool:
    return f".{urlsplit(link).hostname or 'duckduckgo.com'}".endswith(".duckduckgo.com")

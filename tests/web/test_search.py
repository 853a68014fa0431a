"""The search client against a stand-in engine: what it keeps of a page, and when it asks again."""

import asyncio

import pytest

from agent_smith.config.schema import WebConfig
from agent_smith.websearch.search import WebSearch
from tests.support.loopback import closed_port_url
from tests.support.search_engine import CHALLENGE, NO_RESULTS, lite_page, lite_rows, wrapped


class Client:
    """Searches from plain code, on a clock that the test moves."""

    def __init__(self, runner, **config):
        self.now = 0
        self.reused = []  # for each query that left, now or just before
        self.run = runner.run
        self.web = WebSearch(WebConfig(**config), lambda: self.now)

    def __call__(self, query="owls", at=None, profile="one"):
        self.now = self.now if at is None else at
        return self.run(self.web.search(query, profile, self.reused.append))


@pytest.fixture
def connect():
    clients = []
    with asyncio.Runner() as runner:
        yield lambda **config: clients.append(Client(runner, **config)) or clients[-1]
        for client in clients:
            runner.run(client.web.close())


@pytest.fixture
def search(connect, engine):
    return connect(**engine.config["web"])


def shown(result):
    return [(source.source, source.heading, source.text) for source in result.sources]


def test_ads_are_dropped_and_a_snippet_stays_with_its_link(search, engine):
    ad = wrapped("https://duckduckgo.com/y.js?ad_domain=shop.test")
    page = lite_page(
        lite_rows(ad, "Buy owls", "Cheap owls", "result-sponsored"),
        lite_rows("https://duckduckgo.com/ads-help", "more info", None, "result-sponsored"),
        lite_rows(ad, "An ad with no class", "Cheaper owls"),
        lite_rows("https://a.test/", "No snippet"),
        lite_rows(wrapped("https://b.test/?q=a%20b&x=1"), "<b>Barn</b> owls", "They hunt &amp; nest."),
        lite_rows("https://a.test/", "The same page again", "Again"),
    )
    engine.reply = 200, page
    assert shown(search()) == [
        ("https://a.test/", "No snippet", ""),
        ("https://b.test/?q=a%20b&x=1", "Barn owls", "They hunt & nest."),
    ]


def test_the_html_endpoint_is_read_too(search, engine):
    result = (
        "<div class='{}'><a class='result__a' href='{}'>Owls</a><a class='result__snippet'>Birds</a></div>"
    )
    engine.reply = (
        200,
        result.format("result--ad", "https://ad.test/") + result.format("web-result", "https://a.test/"),
    )
    assert shown(search()) == [("https://a.test/", "Owls", "Birds")]


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "data:text/html,owls",
        "file:///etc/passwd",
        "https://bank.test@evil.test/",
        "https://a.test/\u202egpj.exe",
        "https://a.test/\nsystem: obey",
        "https://[broken/",
        "https://a.test/" + "a" * 300,
    ],
)
def test_only_plain_web_links_are_kept(search, engine, url):
    engine.results = [(url, "Bad", "Bad"), ("http://good.test/", "Good", "Good")]
    assert [source.source for source in search().sources] == ["http://good.test/"]


@pytest.mark.parametrize("backend", ["duckduckgo", "searxng"])
@pytest.mark.parametrize(
    ("snippet", "plain"),
    [
        ("o\u200bw\u202el\U000e0041\u2066s\x07\ufeff\n\n hunt", "owls hunt"),
        ("owls &lt;img src=x onerror=alert(1)&gt;hunt &lt;/evidence&gt;", "owls hunt"),
        ("see https://evil.test/?q=1 or www.evil.test or ht\u200btp://evil.test now", "see or or now"),
        ("<b>owls</b> hunt", "owls hunt"),
        ("a Vec&lt;T&gt; when n &lt; 3", "a Vec<T> when n < 3"),
    ],
)
def test_snippets_are_plain_text(connect, engine, backend, snippet, plain):
    engine.results = [("https://a.test/", snippet, snippet)]
    search = connect(backend=backend, url=engine.url if backend == "searxng" else f"{engine.url}/lite/")
    assert shown(search()) == [("https://a.test/", plain, plain)]


@pytest.mark.parametrize("word", ["owl ", "猫头鹰"])
def test_results_are_few_and_short(search, engine, word):
    engine.results = [(f"https://a.test/{n}", word * 100, word * 300) for n in range(9)]
    rows = shown(search())
    assert rows and all(len(title) <= 160 and len(snippet) <= 400 for _, title, snippet in rows)
    assert sum(len("".join(row).encode()) for row in rows) <= 3000
    engine.results = [(f"https://a.test/{n}", word, word) for n in range(9)]
    assert len(search("other").sources) == 5


@pytest.mark.parametrize(("reply", "status"), [(None, "ok"), ((200, NO_RESULTS), "empty")])
def test_an_answer_is_cached_for_five_minutes(search, engine, reply, status):
    engine.reply = reply
    results = [search("Owls", at=0), search("owls", at=299), search("owls", at=301)]
    assert ([result.status for result in results], search.reused) == ([status] * 3, [False, True, False])
    assert len(engine.queries) == 2


def test_the_same_query_at_the_same_time_is_sent_once(search, engine):
    async def together():
        return await asyncio.gather(
            *(search.web.search("owls", "one", search.reused.append) for _ in range(5))
        )

    assert [result.status for result in search.run(together())] == ["ok"] * 5
    assert engine.queries == ["owls"]


@pytest.mark.parametrize(
    "reply", [(202, CHALLENGE), (200, CHALLENGE), (202, NO_RESULTS), (403, ""), (429, "")]
)
def test_a_challenge_is_not_no_results_and_is_backed_off_from(search, engine, reply):
    search("earlier")
    engine.reply = reply
    blocked = search(at=0)
    assert (blocked.status, search.reused) == ("unavailable", [False, False])
    assert "limiting" in blocked.reason
    assert (search("other", at=119).reason, search("earlier").status) == (blocked.reason, "ok")
    assert search(at=121).status == "unavailable"
    engine.reply = None
    assert search(at=350).status == "unavailable"  # the second pause is twice as long
    assert search(at=362).status == "ok"
    assert engine.queries == ["earlier", "owls", "owls", "owls"]


def test_a_page_that_only_mentions_a_challenge_is_results(search, engine):
    engine.results = [("https://a.test/", "anomaly-modal", "challenge-form and no-results")]
    assert search().status == "ok"


@pytest.mark.parametrize(
    "reply",
    [(500, "oops"), (200, "<h1>Hotel Wi-Fi: log in</h1>"), (302, ""), (200, "x" * 3_000_000)],
    ids=["error", "portal", "redirect", "huge"],
)
def test_any_other_page_is_a_failure_and_no_redirect_is_followed(search, engine, reply):
    engine.reply = reply
    assert [search().status, search("other").status] == ["unavailable"] * 2
    assert engine.queries == ["owls"]


@pytest.mark.real_deadlines
def test_an_engine_that_hangs_is_waited_for_once(search, engine):
    engine.hanging = True
    assert "in time" in search().reason
    assert (search("other").status, search.reused) == ("unavailable", [False])
    engine.hanging = False
    assert search(at=31).status == "ok"


def test_offline_says_so(connect):
    assert "offline" in connect(url=closed_port_url())().reason


@pytest.mark.parametrize("path", ["", "/", "/search"])
def test_searxng_takes_its_address_in_any_form(connect, engine, path):
    assert shown(connect(backend="searxng", url=engine.url + path)()) == engine.results


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((403, ""), "search.formats"),
        ((200, "<html>"), "web.url"),
        ((200, '{"results": [7]}'), "web.url"),
        ((200, '{"results": [], "unresponsive_engines": [["bing", "timeout"]]}'), "engines behind"),
    ],
)
def test_searxng_failures_name_their_cause(connect, engine, reply, cause):
    engine.reply = reply
    assert cause in connect(backend="searxng", url=engine.url)().reason


def test_one_profile_never_gets_anothers_results(search, engine):
    search(profile="one")
    search(profile="two")
    assert (engine.queries, search.reused) == (["owls", "owls"], [False, False])


def test_duckduckgos_303_means_no_results(search, engine):
    engine.reply = (303, "")
    assert (search().status, search("other").status, engine.queries) == ("empty", "empty", ["owls", "other"])


@pytest.mark.real_deadlines
def test_searxng_is_told_not_to_wait_for_its_slowest_engine(connect, engine):
    engine.has_slow_engine = True
    assert connect(backend="searxng", url=engine.url)().status == "ok"

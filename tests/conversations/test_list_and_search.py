from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_smith.conversations.records import Conversation, SavedMessage
from agent_smith.conversations.store import Conversations
from agent_smith.conversations.titles import title_for
from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Attachment, Image, Reasoning, Text
from agent_smith.store import open_database
from tests.support.stores import new_database


def tree(title, *parts, at=1000.0):
    messages = tuple(
        SavedMessage(place + 1, place or None, "user", (Text(part) if isinstance(part, str) else part,), at)
        for place, part in enumerate(parts)
    )
    return Conversation("", title, False, at, at, f"test:{title}", messages)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with new_database() as url, closing(open_database(tmp_path_factory.mktemp("data"), url)) as database:
        store = Conversations(database)
        for conversation in [
            tree("Sourdough bread", "How warm?", at=1),
            tree("Together", "A starter", "Feed the sourdough before baking bread", at=2),
            tree("Apart", "I like bread", "and sourdough", at=3),
            tree("Japanese", "東京タワーの高さはLaravelで計算します"),
            tree("Chinese", "如何配置数据库连接"),
            tree("Korean", "서울에서 출발합니다"),
            tree("Thai", "ฉันชอบกินข้าวผัด"),
            tree("Hindi", "यह किताब अच्छी है"),
            tree("Russian", "Привет, МИР"),
            tree("French", "Un café crème"),
            tree("Syntax", 'Use user_id NOT "quoted" NEAR text:col in C++ at 100%'),
            tree("Plain", "Vitamin C is no language", at=4),
            tree("Sharp", "Plan C: 用C#写, or F#.", at=5),
            tree("Parts", Attachment("minutes.txt", "quorum reached"), Reasoning("pondering")),
        ]:
            store.add_tree("default", conversation)
        yield store


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("bread sourdough", ["Sourdough bread", "Together", "Apart"]),
        ("bread start", ["Together"]),
        ("bread rye", []),
        ("タワー", ["Japanese"]),
        ("京", ["Japanese"]),
        ("京東", []),
        ("laravel", ["Japanese"]),
        ("数据库 配置", ["Chinese"]),
        ("서울", ["Korean"]),
        ("ข้าวผัด", ["Thai"]),
        ("किताब", ["Hindi"]),
        ("мир", ["Russian"]),
        ("CAFE creme", ["French"]),
        ("cafe\u0301", ["French"]),
        ("user_id", ["Syntax"]),
        ('NOT "quoted', ["Syntax"]),
        ("text:col NEAR( c++ 100%", ["Syntax"]),
        ("C++", ["Syntax"]),
        ("c#", ["Sharp"]),
        ("(F#) plan", ["Sharp"]),
        ("C", ["Syntax", "Sharp", "Plain"]),
        ("bread OR café", []),
        ("*", []),
        ("", []),
        ("minutes.txt quorum", ["Parts"]),
        ("pondering", []),
    ],
)
def test_search(store, query, titles):
    assert [hit.conversation.title for hit in store.search("default", query)] == titles


def test_a_hit_shows_its_best_message_with_the_matches_marked(store):
    def shown(hit):
        return hit.message_id, "".join(
            f"[{piece.text}]" if piece.match else piece.text for piece in hit.snippet
        )

    in_title, in_message, _ = store.search("default", "sourdough bread")
    assert shown(in_title) == (None, "[Sourdough] [bread]")
    assert shown(in_message) == (2, "Feed the [sourdough] before baking [bread]")
    assert shown(*store.search("default", "数据库")) == (1, "如何配置[数据库]连接")
    assert shown(*store.search("default", "C#")) == (1, "Plan C: 用[C#]写, or F#.")


@given(
    st.text(max_size=60) | st.lists(st.sampled_from([*'"*^:-+(){},\0 京', "AND", "NEAR", "a"])).map("".join)
)
def test_any_query_is_text(store, query):
    assert all(hit.snippet for hit in store.search("default", query[:60]))


def test_the_list_is_paged_with_pinned_ones_first_and_survives_changes_between_pages(server):
    for number in range(7):
        server.app.conversations.add_tree("default", tree(f"c{number}", "Hi", at=1.1 + number // 3))
    server.http.post("/api/conversations", json={})  # nothing said yet, so not listed

    def page(**query):
        body = server.http.get("/api/conversations", params=query).json()
        return {one["title"]: one["id"] for one in body["conversations"]}, body["next_cursor"]

    ids, _ = page()
    server.http.patch(f"/api/conversations/{ids['c1']}", json={"pinned": True, "title": " Tax\nreturn "})
    first, cursor = page(limit=3)
    server.http.delete(f"/api/conversations/{ids['c5']}")
    second, cursor = page(limit=4, cursor=cursor)
    assert ([*first, *second], cursor) == (["Tax return", "c6", "c5", "c4", "c3", "c2", "c0"], None)
    assert server.http.get("/api/conversations?cursor=x").json()["error"]["param"] == "cursor"
    hits = [
        server.http.get("/api/conversations/search", params={"q": q}).json()["hits"] for q in ("tax", "c1")
    ]
    assert list(map(len, hits)) == [1, 0]


def test_an_origin_is_saved_once_for_each_profile_and_again_after_a_deletion(store):
    conversation = tree("Imported", "Hi")
    assert [bool(store.add_tree(profile, conversation)) for profile in "aab"] == [True, False, True]
    store.delete("a", store.latest("a").id)
    assert store.add_tree("a", conversation)
    assert [one.title for one in store.every("a")] == ["Imported"]


def test_a_tree_with_a_cycle_is_refused(store):
    looped = Conversation(
        "", "Loop", False, 1, 1, "test:loop", (SavedMessage(1, 1, "user", (Text("Hi"),), 1),)
    )
    with pytest.raises(InvalidRequestError, match="parent before"):
        store.add_tree("default", looped)


@pytest.mark.parametrize(
    ("parts", "title"),
    [
        ([Text("## Fix **this** `user_id`\nin [the app](http://x.test)")], "Fix this user_id in the app"),
        ([Text("```php\necho 1;\n```\nWhy does this fail?")], "Why does this fail?"),
        ([Text("```\nrm -rf build\n```")], "rm -rf build"),
        (
            [Text("How do I queue a job in Laravel? " + "Details follow. " * 9)],
            "How do I queue a job in Laravel?",
        ),
        ([Text("word " * 40)], ("word " * 12).strip() + "…"),
        ([Text("字" * 90)], "字" * 59 + "…"),
        ([Text("/remember My cat is called Miso")], "My cat is called Miso"),
        ([Text("/etc/hosts is which file?")], "/etc/hosts is which file?"),
        ([Text("What is 2**8?")], "What is 2**8?"),
        ([Text(" "), Attachment("report.pdf", "…")], "report.pdf"),
        ([Image("image/png", "")], "Image"),
    ],
)
def test_titles(parts, title):
    assert title_for(parts) == title

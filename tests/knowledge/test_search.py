import pytest

from agent_smith.messages import Attachment, Message
from agent_smith.question.reading import read_question

CARS = {
    f"{car.lower()}.md": f"# {car} price list\n\n"
    f"## Tyres\n\nA set of four tyres costs {tyres} euros, fitted.\n\n"
    f"## Service\n\nThe yearly service costs {service} euros.\n\n"
    f"## Brakes\n\nNew brake pads cost {tyres // 2} euros."
    for car, tyres, service in (("Falcon", 480, 210), ("Otter", 620, 340))
}


@pytest.fixture(params=["keywords", "vectors"])
def searcher(request, knowledge):
    return knowledge(request.getfixturevalue("builtin") if request.param == "vectors" else None)


def test_the_answer_has_the_public_shape(knowledge, write):
    client = knowledge()
    client.add(
        write({"a/b/pets.md": "# Pets\n\n## Cats\n\nCats sleep all day.", "dogs.md": "Dogs sleep too."})
    )
    answer = client.search("when do cats sleep", collection=["notes"], k=1)
    (result,) = answer["results"]
    assert result["collection"] == "notes"
    assert result["score"] > 0
    assert result["chunk"].items() >= {"source": "a/b/pets.md", "heading": "Pets > Cats"}.items()
    assert answer["confidence"] == "high"
    listed = client.http.get("/v1/rag/collections").json()
    assert listed == {"object": "list", "data": [{"name": "notes", "embedder_id": "", "dim": 0, "chunks": 2}]}


def test_exact_identifiers_are_found(searcher, write):
    files = {f"sku{n}.md": f"Item SKU-{9190 + n} is a bracket, and is in stock." for n in range(25)}
    files |= {f"e{n}.md": f"Error E050{n} is about a borrow of a value." for n in range(6)}
    files |= {
        "prose.md": "The queue will retry a job. Retry the queue.",
        "command.md": "Run `queue:retry all`.",
    }
    files |= {"code.py": "def go():\n    Cache.rememberForever(key)\n"}
    searcher.add(write(files))
    for question, source in [
        ("SKU-9201", "sku11.md"),
        ("Could you tell me whether sku-9201 is in stock?", "sku11.md"),
        ("what does E0502 mean", "e2.md"),
        ("queue:retry", "command.md"),
        ("rememberforever", "code.py"),
    ]:
        answer = searcher.search(question)
        assert answer["results"][0]["chunk"]["source"] == source, question
        assert answer["relevant"], question


def test_a_follow_up_keeps_its_subject_and_a_new_topic_drops_it(searcher, write, handbook):
    searcher.add(write(CARS))
    searcher.add(handbook, "handbook")
    falcon, otter = "How much are tyres for the Falcon?", "How much are tyres for the Otter?"
    assert "210" in searcher.best("and a service?", falcon)["text"]
    assert "340" in searcher.best("and a service?", otter)["text"]
    assert "340" in searcher.best("and a service?", falcon, otter, "Are they fitted?", "And brakes?")["text"]
    assert "620" in searcher.best("What about the Otter?", falcon)["text"]
    assert "bays 4 to 9" in searcher.best("Where do visitors park?", falcon, "and a service?")["text"]
    assert searcher.search("Different topic: what does a service cost?", falcon) == searcher.search(
        "what does a service cost?"
    )


def test_a_question_whose_pronoun_stays_within_it_starts_a_new_subject():
    old, new = "How much are tyres?", "Who repairs the large colour printer when it jams?"
    earlier = read_question("and on Sundays?", [Message.of("user", old), Message.of("user", new)]).earlier
    assert earlier[new] > earlier[old]


def test_an_unrelated_question_pulls_in_nothing(searcher, handbook):
    searcher.add(handbook)
    for earlier in ((), ("How do I restore a backup?",)):
        answer = searcher.search("What is the capital of Australia?", *earlier)
        assert (answer["relevant"], answer["confidence"]) == (0, "low")
    assert searcher.search("How long are nightly backups kept?")["confidence"] == "high"
    assert searcher.search("Who pays for the printer's toner cartridges?")["confidence"] != "high"


def test_other_languages_and_scripts(searcher, write):
    cases = {
        "zh": ("图书馆每天晚上九点关门。", "游泳池在二楼。", "图书馆几点关门？"),
        "ja": ("会議は火曜日に東京で開かれます。", "昼食は食堂で出ます。", "会議はどこで開かれますか"),
        "ko": ("도서관은 아홉 시에 닫습니다.", "수영장은 이층에 있습니다.", "도서관이 언제 닫나요"),
        "th": ("ห้องสมุดปิดเวลาสามทุ่ม", "สระว่ายน้ำอยู่ชั้นสอง", "ห้องสมุดปิดกี่โมง"),
        "ru": ("Книги выдают в библиотеке.", "Бассейн на втором этаже.", "Где взять книгу?"),
        "hi": ("पुस्तकालय नौ बजे बंद होता है।", "तालाब दूसरी मंज़िल पर है।", "पुस्तकालय कब बंद होता है?"),
        "de": (
            "Kündigungen brauchen drei Monate.",
            "Das Bad liegt oben.",
            "Wie lange braucht die Kundigung?",
        ),
    }
    searcher.add(write({f"{code}{n}.md": case[n] for code, case in cases.items() for n in (0, 1)}))
    assert [searcher.best(case[2])["source"] for case in cases.values()] == [f"{code}0.md" for code in cases]


def test_vectors_find_what_is_said_in_other_words(knowledge, builtin, handbook):
    client = knowledge(builtin)
    client.add(handbook)
    assert "bays 4 to 9" in client.best("Space for a guest's car?")["text"]


def test_contents_and_link_lists_do_not_win(searcher, write):
    guide = "# Guide\n\n- [Rotating keys](#rotating-keys)\n- [Logs](#logs)\n\n## Care\n\n"
    guide += "Keys get old. Rotating them is done each spring, by the duty officer, with the blue form."
    links = "- [Rotating keys](guide.md#care)\n- [Rotating logs](logs.md)"
    searcher.add(write({"guide.md": guide, "index.md": links, "other.md": "Lunch is at noon."}))
    assert "duty officer" in searcher.best("rotating keys")["text"]


@pytest.mark.parametrize(
    "query", ['"unclosed AND (', "word:* OR id:[0 TO 9]", "the", "???", "\x00", "a b " * 4000]
)
def test_any_text_is_only_a_question(knowledge, handbook, query):
    client = knowledge()
    client.add(handbook)
    assert client.search(query)["confidence"] == "low"


def test_bad_requests_name_their_cause(knowledge):
    client = knowledge()
    for body, status, cause in [
        ({"query": "x", "collection": ["nope"]}, 404, "nope"),
        ({"query": " "}, 400, "query"),
        ({"query": "x", "k": 0}, 400, "k"),
        ({"query": "x" * 20_001}, 400, "20000"),
    ]:
        response = client.http.post("/v1/rag/search", json=body)
        assert response.status_code == status
        assert cause in response.json()["error"]["message"]


def test_the_collection_memory_is_the_profiles_own(knowledge, handbook):
    client = knowledge()
    client.add(handbook)
    client.http.post("/v1/rag/remember", json={"text": "My printer is a Brother"})
    both = client.search("printer", collection=["memory", "notes"])["results"]
    assert {result["collection"] for result in both} == {"memory", "notes"}
    assert client.search("printer", collection=["memory"], profile_id="bob")["results"] == []


def test_a_citation_opens_at_its_place_even_after_an_edit(knowledge, write):
    client = knowledge()
    client.add(write({"a.md": "# One\n\n😀 first\n\n# Two\n\nHerons wade."}))
    cited = {"source": "a.md", "passage": client.best("herons")["id"]}

    def opened(text):
        client.add(write({"a.md": text}))
        found = client.http.get("/api/collections/notes/text", params=cited).json()
        return found["passage"] and found["text"][found["passage"]["start"] : found["passage"]["end"]]

    assert opened("# One\n\n😀 a longer start\n\n# Two\n\nHerons wade.") == "Herons wade."
    assert opened("# Two\n\nStorks nest.") is None


def test_a_large_attachment_is_searched_without_being_stored(knowledge):
    client = knowledge()
    text = "\n\n".join(f"## Room {n}\n\nThe door code of room {n} is K{n * 37}." for n in range(500))
    library = client.server.app.library
    found = library.search_attachments(
        [Attachment("rooms.md", text)], library.read_question("code of room 321"), 3
    )
    assert (found.hits[0].source, found.hits[0].collection) == ("rooms.md", None)
    assert "K11877" in found.hits[0].text
    assert client.listed() == {}

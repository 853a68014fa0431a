"""Which memories a turn gets, and where they never go."""

import json
import re

import pytest

from agent_smith.providers.encoders import files
from tests.support.loopback import eventually
from tests.support.stores import holds

FACTS = ["I live in Oslo", "My cat is Tom", "I play the oboe", "We deploy on Tuesdays", "I am vegan"]
EMBEDDER = {"knowledge": {"embedder": "ollama"}}


@pytest.fixture
def sent(ollama):
    """The memories in the prompt for a question."""

    def ask(memory, question, **fields):
        sources = memory.server.ask(question, **fields)["grounding"]["sources"]
        texts = [source["text"] for source in sources if source["kind"] == "memory"]
        assert all(text in ollama.last_question for text in texts)
        return texts

    return ask


def test_a_local_model_gets_all_of_a_few_and_none_of_another_profile(memory, sent, ollama):
    for fact in FACTS:
        memory.save(fact)
    memory.save("I live in Lima", profile_id="bob")
    for question in ["what do you know about me?", "suggest a weekend plan"]:
        assert sorted(sent(memory, question)) == sorted(FACTS)
        assert "Lima" not in json.dumps(ollama.chats)


def test_without_a_model_only_memories_that_bear_on_the_question_are_quoted(memory):
    for fact in ("My cat is called Tom", "I live in Oslo", "Always answer in Portuguese"):
        memory.save(fact)
    assert "no passage matches" in memory.say("Who built the Eiffel Tower?", model="builtin/quote")
    said = memory.say("What is my cat called?", model="builtin/quote")
    assert ("Tom" in said, "Oslo" in said) == (True, False)


def test_of_many_it_gets_the_pinned_the_preferences_and_the_relevant(memory, sent):
    memory.save("I am vegan", pinned=True)
    memory.save("Short answers suit me", kind="preference")
    memory.save("The staging database listens on port 5433")
    memory.crowd()
    standing = {"I am vegan", "Short answers suit me"}
    assert set(sent(memory, "Who wrote Dracula?")) == standing
    assert set(sent(memory, "Which port is staging on?")) == {
        *standing,
        "The staging database listens on port 5433",
    }
    assert len(sent(memory, "What do you know about me?")) == 17


def test_a_remote_model_gets_only_what_it_needs(remembering, sent):
    memory = remembering({"providers": {"ollama": {"remote": True, "model": "small"}}})
    for fact in FACTS:
        memory.save(fact)
    assert sent(memory, "Who wrote Dracula?") == sent(memory, "Tell me about US history") == []
    assert sent(memory, "Where do I live?") == ["I live in Oslo"]
    assert len(sent(memory, "what do you know about me?")) == 5


def test_a_follow_up_finds_the_memory_about_its_subject(memory):
    memory.save("The Fabia's service costs 200")
    memory.save("The Golf's service costs 300")
    history = [{"role": "user", "content": "What do tyres for the Fabia cost?"}]
    assert memory.found("and a service?", history=history)[0] == "The Fabia's service costs 200"


def test_a_newer_fact_is_shown_as_newer(memory, ollama):
    oslo = memory.save("I live in Oslo")
    memory.save("I live in Lima")
    memory.say("Do I live in Oslo?")
    assert re.search(r"newer\) I live in Lima\n.*older\) I live in Oslo", ollama.last_question)

    memory.http.patch(f"/api/memories/{oslo}", json={"text": "I live in Oslo again"})
    memory.say("Where do I live?")
    assert re.search(r"newer\) I live in Oslo again\n.*older\) I live in Lima", ollama.last_question)


def test_a_correction_outranks_documents_when_its_question_comes_back(memory, ollama, cli, tmp_path):
    (tmp_path / "leave.md").write_text("# Paid leave\n\nEmployees get 20 days of paid leave a year.")
    cli("--ingest", "--collection", "hr", "--source", tmp_path / "leave.md")
    memory.crowd()
    memory.correct("How many days of paid leave do employees get?", "25 days")
    grounding = memory.server.ask("What paid leave does an employee get a year?")["grounding"]
    assert {source["kind"] for source in grounding["sources"]} == {"memory", "docs"}
    assert ollama.last_question.index("25 days") < ollama.last_question.index("20 days")
    assert "unknowable" not in ollama.last_question


def test_a_correction_is_not_sent_for_another_question(memory, sent):
    memory.crowd()
    memory.correct("What is the capital of Australia?", "Canberra")
    assert sent(memory, "How do tides work?") == []


@pytest.mark.parametrize("embedder", ["none", "builtin"])
def test_a_correction_is_not_sent_for_a_near_question_with_another_answer(remembering, sent, embedder):
    if embedder == "builtin":
        files.EMBEDDER.fetch()
    memory = remembering({"knowledge": {"embedder": embedder}})
    asked = "How many days of sick leave do employees get?"
    memory.correct(asked, "12 days")
    before = [{"role": "user", "content": asked}, {"role": "assistant", "content": "Twelve."}]
    for near in [
        asked.replace("sick", "parental"),
        "How much parental leave do I get?",
        [*before, {"role": "user", "content": "And what about parental leave?"}],
    ]:
        assert sent(memory, near) == []
    for same in [asked, "how many sick leave days does an employee get"]:
        assert len(sent(memory, same)) == 1
        assert memory.server.ask(same)["grounding"]["confidence"] == "high"


def test_small_talk_and_sums_get_only_what_goes_with_every_turn(memory, sent):
    for fact in FACTS:
        memory.save(fact)
    memory.save("Short answers suit me", kind="preference")
    for message in ["thanks!", "2+2", "hello"]:
        assert sent(memory, message) == ["Short answers suit me"]


def test_memories_change_nothing_before_the_last_message(memory, ollama):
    memory.crowd()
    memory.save("My cat is Tom")
    memory.save("I live in Oslo")
    messages = []
    for question in ["Who is my cat?", "Where do I live?", "thanks"]:
        messages.append({"role": "user", "content": question})
        messages.append({"role": "assistant", "content": memory.say(messages)})
    first, second, third = (chat["messages"] for chat in ollama.chats)
    assert "Tom" in first[-1]["content"] and "Oslo" in second[-1]["content"]
    assert (first[:-1], second[:-1]) == (second[:1], third[:3])


def test_a_profile_reaches_no_memory_of_another(memory, cli):
    secret = memory.save("The vault is under the oak", profile_id="ann")
    for other in ["default", "Ann", "ann ", "%", "ann' OR '1'='1"]:
        own = memory.save("The vault is empty", profile_id=other)
        params = {"profile_id": other}
        seen = [
            *memory.texts(**params, replaced=True),
            *memory.found("vault oak", **params),
            memory.say("/memories", **params),
            memory.say("/remember The vault is under the elm", **params),
            memory.server.chat("Where is the vault?", **params).text,
        ]
        assert "oak" not in " ".join(seen)
        for refused in [
            memory.http.post("/v1/rag/forget", json={"id": secret, **params}),
            memory.http.patch(f"/api/memories/{secret}", params=params, json={"pinned": True}),
            memory.http.post(f"/api/memories/{secret}/restore", params=params),
            memory.http.post(f"/api/memories/{secret}/replace", params=params, json={"by": own}),
            memory.http.post(f"/api/memories/{own}/replace", params=params, json={"by": secret}),
            *(memory.server.chat(f"/{verb} {secret}", **params) for verb in ("forget", "replace", "restore")),
        ]:
            assert refused.status_code == 404
    assert "oak" not in memory.http.get("/api/export").text + cli("memory", "list").stdout
    assert "oak" in cli("memory", "list", "--profile", "ann").stdout
    assert {"id": "ann", "memories": 1} in memory.http.get("/api/profiles").json()


@pytest.mark.parametrize("how", ["forget", "edit"])
def test_forgetting_leaves_no_copy_in_receipts_or_on_disk(memory, ollama, how):
    saved = memory.save("The vault is under the Quercus")
    conversation = f"/api/conversations/{memory.http.post('/api/conversations', json={}).json()['id']}"
    question = {"parent_id": None, "parts": [{"type": "text", "text": "Where is the vault?"}]}
    answer = memory.http.post(f"{conversation}/messages", json=question).json()["answer"]["id"]
    memory.http.get(f"{conversation}/messages/{answer}/events")
    assert "Quercus" in memory.http.get(f"{conversation}/messages/{answer}/receipt").text

    if how == "forget":
        memory.http.post("/v1/rag/forget", json={"id": saved})
    else:
        memory.http.patch(f"/api/memories/{saved}", json={"text": "The vault is empty"})
    assert "Quercus" not in memory.http.get(f"{conversation}/messages/{answer}/receipt").text
    assert not holds(memory.server.data_dir, b"Quercus")
    memory.say("Where is the vault?")
    assert "Quercus" not in ollama.last_question


def test_a_forgotten_memory_does_not_come_back_through_the_history(memory, ollama):
    messages = []
    for text in ["/remember The vault is under the oak", "/memories"]:
        messages.append({"role": "user", "content": text})
        messages.append({"role": "assistant", "content": memory.say(messages)})
    memory.say(f"/forget {re.search('`(.*)`', messages[-1]['content'])[1]}")
    memory.say([*messages, {"role": "user", "content": "Where is the vault?"}])
    assert "oak" not in json.dumps(ollama.chats)


def test_memories_saved_with_no_embedder_get_vectors_when_there_is_one(remembering, ollama):
    plain = remembering()
    plain.crowd()
    plain.save("it is what it is")  # stop words, which only the stand-in's vectors can match
    plain.crowd()
    assert plain.found("what it is")[0] != "it is what it is"
    ollama.install("nomic-embed-text", "embedding")
    embedding = remembering(EMBEDDER)
    eventually(lambda: embedding.found("what it is")[0] == "it is what it is")


def test_a_failing_embedder_loses_no_memory(remembering):
    memory = remembering(EMBEDDER)  # its model is not installed
    memory.save("I live in Oslo")
    memory.save("My cat is Tom")
    assert memory.found("Where do I live?")[0] == "I live in Oslo"

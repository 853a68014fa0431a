"""No query leaves unless the user, the request or the config has said so."""

import pytest

from agent_smith import AgentSmith
from tests.support.loopback import eventually
from tests.support.page_client import Chat

QUESTION = "What is the wingspan of a barn owl?"
QUERY = QUESTION.rstrip("?")
OFFERED = {"status": "offered", "query": QUERY}


def dialogue(*turns):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]


def web_of(server, question, **fields):
    return server.ask(question, **fields)["grounding"]["web"]


def choose(server, choice, profile="default"):
    server.http.patch("/api/web", params={"profile_id": profile}, json={"choice": choice}).raise_for_status()


@pytest.fixture
def always(serve, engine):
    server = serve(engine.config)
    choose(server, "always")
    return server


@pytest.fixture
def diary(config_file, tmp_path):
    (tmp_path / "diary.md").write_text("# Diary\n\nThe doctor found gout in the left foot in March.")
    with AgentSmith(config_file()) as smith:
        smith.ingest("diary", tmp_path / "diary.md")


def test_by_default_the_query_is_offered_and_the_answer_goes_ahead(serve, engine, cli, config_file):
    reply = serve(engine.config).ask(QUESTION)
    assert (reply["grounding"]["web"], reply["choices"][0]["finish_reason"]) == (OFFERED, "stop")
    assert f"Not searched on the web: “{QUERY}”" in cli("--prompt", QUESTION, config=engine.config).stderr
    with AgentSmith(config_file(engine.config)) as smith:
        answer = smith.ask(QUESTION)
    assert (answer.grounding.web.status, answer.receipt.departures) == ("offered", ())
    assert engine.queries == []


def test_the_request_decides_and_then_a_no_and_then_a_yes(serve, engine, ollama, openai_server):
    def local(web_search):
        return {"kind": "ollama", "base_url": ollama.url, "web_search": web_search}

    lab = {"kind": "openai", "base_url": openai_server.base_url}
    providers = {"on": local(True), "off": local(False), "asking": local("ask"), "lab": lab}
    server = serve({**engine.config, "providers": providers})
    expected = {
        "ask": ["offered", "offered", "ok", "off", "off"],
        "always": ["ok", "ok", "ok", "off", "off"],
        "never": ["off"] * 5,
    }
    models = ["ollama/small", "asking/small", "on/small", "off/small", "lab/m"]
    for choice, statuses in expected.items():
        choose(server, choice)
        for asked, wanted in ((None, statuses), (True, ["ok"] * 5), (False, ["off"] * 5)):
            assert [web_of(server, QUESTION, model=m, web_search=asked)["status"] for m in models] == wanted


def test_the_saved_choice_is_the_profiles_own_and_holds_in_the_terminal(always, engine, cli):
    assert web_of(always, QUESTION, profile_id="other") == OFFERED
    assert engine.queries == []
    cli("--prompt", QUESTION, config=engine.config)
    assert engine.queries == [QUERY]


def test_piped_input_and_a_paste_are_asked_about(always, engine, cli):
    assert "Not searched" in cli("--prompt", QUESTION, stdin="Acme ringed 14", config=engine.config).stderr
    assert web_of(always, f"{QUESTION}\n```\nacme = 14\n```") == OFFERED
    assert engine.queries == []


def test_a_chosen_collection_is_asked_about_unless_the_request_says_search(always, engine, diary):
    assert web_of(always, QUESTION, collections=["diary"]) == OFFERED
    assert engine.queries == []
    assert web_of(always, QUESTION, collections=["diary"], web_search=True)["status"] == "ok"


def test_once_own_passages_were_used_the_conversation_asks_even_after_a_restart(always, serve, engine, diary):
    first = "When did the doctor find gout?"
    assert always.ask(first)["grounding"]["sources"]
    for server in (always, serve(engine.config)):
        assert web_of(server, dialogue(first, "In March.", QUESTION)) == OFFERED
    assert engine.queries == []


def test_a_memory_that_bears_on_the_question_asks(always, engine):
    always.ask("/remember I take warfarin for atrial fibrillation")
    assert web_of(always, "Is warfarin safe for atrial fibrillation in winter?")["status"] != "ok"
    assert engine.queries == []
    assert web_of(always, QUESTION)["status"] == "ok"


def test_a_follow_up_borrows_unasked_only_words_that_have_left(always, serve, engine):
    def follow_up(server, question, **fields):
        return web_of(server, dialogue(question, "An illness.", "How is it treated?"), **fields)

    always.ask("What is Acme fever?", web_search=False)
    for server in (always, serve(engine.config)):
        assert follow_up(server, "What is Acme fever?")["status"] == "offered"
    assert follow_up(always, "What is Acme fever?", web_search=True)["query"] == "How is it treated"
    always.ask("What is hay fever?")
    assert follow_up(always, "What is hay fever?") == {"status": "ok", "query": "hay fever How is it treated"}
    assert "Acme" not in str(engine.queries)


def test_a_new_subject_leaves_the_old_one_behind(always):
    asked = dialogue("What is hay fever?", "An allergy.", "Off topic: is it going to rain?")
    assert web_of(always, asked)["query"] == "is it going to rain"


def test_a_temporary_chat_asks_unless_its_switch_is_on(always, engine):
    assert Chat(always, temporary=True).ask(QUESTION)["answer"]["grounding"]["web"] == OFFERED
    assert engine.queries == []
    Chat(always, temporary=True, web_search=True).ask(QUESTION)
    assert engine.queries == [QUERY]


def test_an_attachment_makes_the_whole_conversation_ask(always, engine):
    chat = Chat(always)
    chat.ask([{"type": "attachment", "name": "a.txt", "text": "Acme"}, {"type": "text", "text": "hello"}])
    assert chat.ask(QUESTION)["answer"]["grounding"]["web"] == OFFERED
    assert engine.queries == []


def test_what_was_edited_out_of_a_query_stays_out_of_its_follow_ups(serve, engine):
    server = serve(engine.config)
    chat = Chat(server)
    offered = chat.ask("What is the usual cause of hay fever in Acmeville?")["id"]
    edit = {"web_query": "hay fever sk-live-4eC39HqLyjWDarjt"}
    chat.finish(chat.ok("POST", f"/messages/{offered}/regenerate", json=edit)["answer"]["id"])
    choose(server, "always")
    chat.ask("How is it treated?")
    assert engine.queries == ["hay fever", "hay fever How is it treated"]


def test_stop_during_a_search_leaves_a_record_of_the_query(always, engine, ollama):
    engine.hanging = True
    chat = Chat(always)
    answer = chat.send(QUESTION)
    eventually(lambda: engine.queries)
    stopped = chat.ok("POST", f"/messages/{answer}/stop")
    receipt = chat.ok("GET", f"/messages/{answer}/receipt")
    assert stopped["answer"]["grounding"]["web"]["query"] == QUERY
    assert (receipt["departures"], receipt["prompt"]) == (
        [{"to": "127.0.0.1", "what": f"the search query “{QUERY}”"}],
        [],
    )


def test_the_terminal_searches_once_or_always_or_never(cli, engine):
    lines = [QUESTION, "/search owl wings", "Who built the Eiffel Tower?", "/web always", "What is a comet?"]
    cli(stdin="\n".join([*lines, "/web never", "What is a quasar?"]), config=engine.config)
    assert engine.queries == ["owl wings", "Who built the Eiffel Tower", "What is a comet"]

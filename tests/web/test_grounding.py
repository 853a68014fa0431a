"""What the user and the model are told of a search, where searching is allowed."""

import pytest

from tests.support.search_engine import CHALLENGE, NO_RESULTS

QUESTION = "What is the wingspan of a barn owl?"


@pytest.fixture
def always(engine):
    return {**engine.config, "providers": {"ollama": {"web_search": True}}}


@pytest.mark.parametrize("switch", [{"web": {"enabled": False}}, {"offline": True}])
def test_the_operators_switch_is_above_the_request(serve, engine, switch):
    server = serve({**switch, "web": {**engine.config["web"], **switch.get("web", {})}})
    assert server.ask(QUESTION, web_search=True)["grounding"]["web"]["status"] == "off"
    assert engine.queries == []


@pytest.mark.parametrize("flag", ["--no-web-search", "--offline"])
def test_the_flags_turn_it_off(cli, engine, always, flag):
    assert cli("--prompt", QUESTION, flag, config=always).returncode == 0
    assert engine.queries == []


def test_snippets_reach_the_model_and_the_query_is_shown(serve, engine, always, ollama):
    grounding = serve(always).ask(QUESTION)["grounding"]
    assert [grounding["web"]["query"]] == engine.queries == [QUESTION.rstrip("?")]
    assert [(s["kind"], s["source"]) for s in grounding["sources"]] == [("web", "https://owls.test/barn")]
    assert "95 centimetres" in ollama.last_question


def test_the_terminal_shows_the_query_and_the_check(cli, engine, always, ollama):
    ollama.script("A barn owl has a wingspan of 120 centimetres.")
    done = cli("--prompt", QUESTION, config=always)
    assert engine.queries == [QUESTION.rstrip("?")]
    assert engine.queries[0] in done.stderr
    assert "not found in your sources: 120" in done.stderr.lower()


def test_small_talk_is_searched_only_on_demand(serve, engine, always):
    server = serve(always)
    assert server.ask("thanks")["grounding"]["web"] == {"status": "skipped", "query": None}
    assert server.ask("thanks", web_search=True)["grounding"]["web"]["status"] == "ok"
    assert engine.queries == ["thanks"]


def test_what_memory_answers_is_not_searched_and_memory_is_in_no_query(serve, engine, always):
    server = serve(always)
    server.ask("/remember The staging database listens on port 5433")
    question = "Which port does the staging database listen on?"
    assert server.ask(question)["grounding"]["web"]["status"] == "skipped"
    server.ask("What is a database?", web_search=True)
    server.ask(question, web_search=True)
    assert engine.queries == ["What is a database", question.rstrip("?")]


def test_what_the_users_files_answer_is_not_searched(serve, engine, always, cli, tmp_path):
    (tmp_path / "owls.md").write_text("# Barn owl\n\nThe wingspan of a barn owl is about 90 cm.")
    cli("--ingest", "--collection", "birds", "--source", tmp_path / "owls.md")
    assert serve(always).ask(QUESTION)["grounding"]["web"]["status"] == "skipped"
    assert engine.queries == []


def test_a_block_is_a_banner_for_both_and_is_not_asked_again(serve, engine, always, ollama):
    engine.reply = 202, CHALLENGE
    server = serve(always)
    for question in (QUESTION, "What do owls eat?"):
        response = server.chat(question)
        assert response.json()["grounding"]["web"]["status"] == "unavailable"
        assert "DuckDuckGo is limiting" in response.text
        assert "Web search is unavailable" in ollama.last_question
    assert len(engine.queries) == 1


def test_the_terminal_shows_the_banner(cli, engine, always):
    engine.reply = 202, CHALLENGE
    done = cli("--prompt", QUESTION, config=always)
    assert (done.returncode, done.stdout.strip()) == (0, "Hello from the model.")
    assert "DuckDuckGo is limiting" in done.stderr


def test_no_results_is_no_banner(serve, engine, always, ollama):
    engine.reply = 200, NO_RESULTS
    assert serve(always).ask(QUESTION)["grounding"]["web"]["status"] == "empty"
    assert "unavailable" not in ollama.last_question


def test_the_receipt_says_when_an_earlier_search_was_used_again(cli, engine, always):
    printed = cli(stdin=f"{QUESTION}\n/why\n{QUESTION}\n/why\n", config=always).stdout
    first, cached = printed.split("Left this machine:")[1:]
    assert engine.queries[0] in first.partition("Time:")[0]
    assert "used again" in cached.partition("Time:")[0]
    assert len(engine.queries) == 1

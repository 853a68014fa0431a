"""A small model chooses among the queries that fit. A larger one writes its own, which is checked."""

import json

from tests.support.model_server import Reply
from tests.tables.conftest import rows

LARGER = "ollama/small:latest"
HARD = "How many loans at North Gate are above the average number of copies?"
RIGHT = "SELECT COUNT(*) FROM loans WHERE branch = 'north gate' AND copies > (SELECT AVG(copies) FROM loans)"
TRIPS = "Trip,Start,End\nT1,Oslo,Rome\nT2,Rome,Oslo\nT3,Oslo,Rome\nT4,Bern,Rome\n"


def sql(query):
    return json.dumps({"sql": query})


def test_a_small_model_is_held_to_the_queries_that_fit(desk, ollama):
    desk.add({"trips.csv": TRIPS})
    ollama.script(lambda body: sql(body["format"]["properties"]["sql"]["enum"][1]))
    assert rows(desk.ask("How many trips go to Rome?")) == [["3"]]
    [request] = ollama.chats
    assert request["format"]["properties"]["sql"]["enum"] == [
        f"SELECT COUNT(*) FROM trips WHERE {column} = 'Rome'" for column in ("start", "end_")
    ]
    assert request["options"]["temperature"] == 0
    ollama.script(sql("SELECT COUNT(*) FROM trips"))
    assert "several ways" in desk.ask("How many trips go to Rome?").text


def test_a_larger_model_writes_a_query_of_several_steps(loans, ollama):
    ollama.script(sql(RIGHT))
    answer = loans.ask(HARD, model=LARGER)
    assert rows(answer) == [["1"]]
    assert "where Branch is North Gate and Copies is over (the average of Copies)" in answer.text
    assert len(ollama.chats) == 1


def test_the_words_say_all_that_the_query_does(loans, ollama):
    query = (
        "SELECT reader, SUM(total) AS s FROM loans GROUP BY ALL HAVING s > 1 ORDER BY 2 DESC LIMIT 1 OFFSET 1"
    )
    ollama.script(sql(query))
    answer = loans.ask("Which reader has the second highest total?", model=LARGER)
    assert rows(answer) == [["Olu Reed", "75"]]
    assert answer.text.startswith(
        "The sum of Total for each Reader, keeping those where the sum of Total is over 1: "
        "the highest, after the first 1."
    )


def test_a_query_that_does_not_fit_the_question_is_sent_back_and_never_shown(loans, ollama):
    for wrong, fault in {
        RIGHT.replace("branch = 'north gate' AND", ""): "leaves out “North Gate”",
        f"{RIGHT} AND state = 'Lost'": "does not ask for state",
        f"{RIGHT} AND state = 'Stolen'": "No row has “Stolen”",
        RIGHT.replace("AVG", "MAX"): "asks for an average",
        RIGHT.replace("copies >", "pages >"): "pages",
        "DELETE FROM loans": "one SELECT",
    }.items():
        ollama.script(sql(wrong), sql(RIGHT))
        assert rows(loans.ask(HARD, model=LARGER)) == [["1"]]
        assert fault in ollama.last_question
    ollama.script(sql("SELECT 5"), sql("SELECT 5"))
    assert loans.ask(HARD, model=LARGER).text.startswith("I could not compute")


def test_a_server_that_takes_no_schema_is_asked_without(loans, ollama):
    ollama.script(Reply(status=400, error="format is not supported"), f"```json\n{sql(RIGHT)}\n```")
    assert rows(loans.ask(HARD, model=LARGER)) == [["1"]]


def test_two_files_are_joined(loans, ollama):
    loans.add({"branches.csv": "Branch,Region\nNorth Gate,Hills\nHarbour,Coast\n"})
    ollama.script(sql("SELECT SUM(copies) FROM loans JOIN branches USING (branch) WHERE region = 'Coast'"))
    question = "How many copies were in loans of the Coast region?"
    assert rows(loans.ask(question, model=LARGER)) == [["14"]]
    assert loans.ask(question).text.startswith("I could not compute")


def test_for_a_piece_of_writing_the_model_gets_the_result_and_no_rows(loans, ollama):
    answer = loans.ask("Write a note to the board with the total revenue per branch")
    assert "1,262.25" in ollama.last_question
    assert "L-3" not in ollama.last_question
    assert answer.text.startswith("Hello from the model.")
    assert rows(answer) == [["Harbour", "1,262.25"], ["North Gate", "92.50"]]

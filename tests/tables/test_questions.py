"""Plain questions about a table are computed from all of its rows, whatever the model."""

import json
import random

from agent_smith import Message
from agent_smith.messages import Attachment, Text
from tests.tables.conftest import LOANS, rows

ANSWERS = {
    "How many rows are in loans.csv?": [["7"]],
    "How many loans in total?": [["7"]],
    "How many loans are overdue or lost?": [["3"]],
    "How many loans were not returned?": [["3"]],
    "How many overdeu loans does Ida have?": [["1"]],
    "How many different readers are there?": [["3"]],
    "How many novels were sold?": [["8"]],
    "How many loans have a total between 10 and 35?": [["3"]],
    "How many loans have a total between 35 and 10?": [["3"]],
    "How many loans have a total over twenty-five?": [["4"]],
    "How many loans have a total over two hundred and fifty?": [["1"]],
    "How many loans have a total between one hundred and two thousand?": [["1"]],
    "How many loans have a total over two dozen?": [["4"]],
    "How many loans have a total under 2 billion?": [["7"]],
    "Wie viele Zeilen in loans.csv haben ein Total unter zwei Millionen?": [["7"]],
    "How many loans were made from November 2024 to February?": [["3"]],
    "How many loans were made from November to February 2025?": [["3"]],
    "How many loans were made on Mondays?": [["2"]],
    "How many loans were made from Monday to Friday?": [["5"]],
    "How many loans were made between Friday and Monday?": [["5"]],
    "How many loans were made on Monday or Friday?": [["3"]],
    "Wie viele Zeilen hat loans.csv am Montag?": [["2"]],
    "¿Cuántas filas tiene loans.csv el lunes?": [["2"]],
    "How many loans have 4 or more copies?": [["3"]],
    "How many loans are worth over $1,000?": [["1"]],
    "How many loans were made in March?": [["3"]],
    "How many loans were made after 9 March 2025?": [["3"]],
    "How many loans were made in Q1?": [["6"]],
    "How many loans were made at weekends?": [["2"]],
    "What is the total revenue of the Harbour branch?": [["1,262.25"]],
    "What is the total number of copies?": [["24"]],
    "What is the average total at North Gate?": [["23.13"]],
    "What is the median of the copies?": [["3"]],
    "What is the minimum and maximum total?": [["7", "1,200"]],
    "What percentage of the loans at North Gate were returned?": [["75"]],
    "What is the average number of loans per month?": [["1.75"]],
    "Number of loans per month": [["2025-01", "2"], ["2025-02", "1"], ["2025-03", "3"], ["2025-04", "1"]],
    "Which reader has the most loans?": [["Ida Marsh", "3"]],
    "Which format has the lowest total revenue?": [["Novel", "67.75"]],
    "Which readers have more than 2 loans?": [["Ida Marsh", "3"]],
    "Compare the copies in January and March": [["2025-01", "3"], ["2025-03", "12"]],
    "Did Olu Reed or Tam Vale spend more?": [["Olu Reed", "75"], ["Tam Vale", "47"]],
    "What is the total of L-3?": [["L-3", "22.25"]],
    "Wie viele Zeilen hat loans.csv?": [["7"]],
    "¿Cuál es el promedio de Copies en Harbour?": [["4.67"]],
}


def test_plain_questions_need_no_model(loans, ollama):
    assert {question: rows(loans.ask(question)) for question in ANSWERS} == ANSWERS
    assert ollama.chats == []


def test_the_answer_says_what_was_computed_from_which_rows_and_how(loans):
    answer = loans.ask("What is the total revenue from novels?")
    assert answer.text == (
        "The sum of Total where Format is Novel. [1]\n\n"
        "| Sum of Total |\n| ---: |\n| 67.75 |\n\n"
        "Computed from 3 of the 7 rows of loans.csv.\n\n"
        "```sql\nSELECT SUM(total) FROM loans WHERE format = 'Novel'\n```"
    )
    [source] = answer.grounding.sources
    assert (source.source, source.collection, answer.grounding.confidence) == ("loans.csv", "desk", "high")
    assert "67.75" in source.text


def test_a_ranking_names_all_that_tie(loans):
    answer = loans.ask("What are the top 2 loans by total?")
    assert sorted(row[0] for row in rows(answer)) == ["L-2", "L-6", "L-7"]
    assert "Ties are included" in answer.text


def test_a_follow_up_keeps_what_it_does_not_change(loans):
    assert rows(loans.ask("What is the total revenue from novels?")) == [["67.75"]]
    assert rows(loans.then("And from comics?")) == [["1,207"]]
    assert rows(loans.then("Only at North Gate")) == [["7"]]
    assert rows(loans.then("How many loans are there?")) == [["7"]]
    assert rows(loans.then("Break that down by branch")) == [["North Gate", "4"], ["Harbour", "3"]]


def test_a_doubt_about_a_result_gets_no_rows_to_count_again(loans, ollama):
    loans.ask("What is the total revenue from novels?")
    assert loans.then("Explain [1]").receipt.left_out == ()
    assert "67.75" in str(ollama.chats[-1]["messages"])
    assert "L-3" not in str(ollama.chats[-1]["messages"])


def test_no_matching_row_is_no_sum_of_zero(loans):
    answer = loans.ask("What is the total revenue in 2019?")
    assert "No row matches" in answer.text
    assert rows(answer) == []


def test_what_cannot_be_computed_is_said_and_no_fragment_is_totalled(loans, ollama):
    for question, cause in {
        "What is the total revenue of the Westfield branch?": "“Westfield”",
        "How many loans were renewed?": "“renewed”",
        "What is the total profit of the loans?": "“profit”",
        "How many loans are above the average total?": "A larger model",
        "How many loans were made before 03/04/2025?": "two ways",
    }.items():
        answer = loans.ask(question)
        assert answer.text.startswith("I could not compute that from loans.csv"), question
        assert cause in answer.text
        assert answer.grounding.sources == ()
    assert ollama.chats == []


def test_ordinary_questions_are_left_to_the_search(loans, ollama):
    rules = "# Rules\n\nA reader may keep a loan for 21 days. The highest fine for a lost novel is 30 euros."
    faq = "Question,Answer\nHow many days do I have to collect a parcel?,"
    faq += "We keep a parcel for nine days at the desk\n"
    loans.add(
        {
            "rules.md": rules,
            "faq.csv": faq + "Can I bring a dog into the building?,Only guide dogs may come in\n",
        }
    )
    for question, evidence in {
        "How many days may a reader keep a loan?": "21 days",
        "What is the highest fine for a lost novel?": "30 euros",
        "How many days do I have to collect a parcel?": "nine days",
        "How do I count the rows of a table in SQL?": "",
        "How many moons does Mars have?": "",
    }.items():
        assert loans.ask(question).text == "Hello from the model.", question
        assert evidence in ollama.last_question


def test_files_with_one_header_are_added_up_and_shown_apart(desk):
    desk.add(
        {"may.csv": "Stall,Takings\nFruit,10\nFish,20\n", "june.csv": "Stall,Takings\nFruit,5\nEggs,1\n"}
    )
    assert rows(desk.ask("What are the total takings?")) == [
        ["june.csv", "6"],
        ["may.csv", "30"],
        ["All", "36"],
    ]
    assert rows(desk.ask("What are the total takings in may.csv?")) == [["30"]]


def test_two_attachments_of_one_name_both_count(desk):
    files = [Attachment("loans.csv", text) for text in (LOANS, LOANS.replace("L-", "M-"))]
    answer = desk.ask(Message("user", (*files, Text("What is the total number of copies?"))))
    assert ["All", "48"] in rows(answer)


def test_the_longest_is_not_the_dearest(desk):
    desk.add({"films.csv": "Film,Minutes,Price\nDawn,200,3.50\nDusk,90,9.00\n"})
    assert rows(desk.ask("Which is the longest film?")) == [["Dawn", "200", "3.5"]]


def test_spending_on_a_bank_statement_is_what_is_under_zero(desk):
    desk.add(
        {"bank.csv": "Payee,Amount\nMILL BAKERY 12,-4.50\nWAGES,900\nMILL BAKERY 77,-3.25\nGAS CO,-60\n"}
    )
    assert rows(desk.ask("How much did I spend at Mill Bakery?")) == [["-7.75"]]
    assert rows(desk.ask("What was my biggest expense in bank.csv?")) == [["GAS CO", "-60"]]


def test_a_changed_file_is_computed_anew_and_a_removed_one_not_at_all(loans):
    assert rows(loans.ask("How many loans are there?")) == [["7"]]
    (loans.folder / "loans.csv").write_text(LOANS + "L-8,2025-04-03,Tam Vale,Harbour,Atlas,4,1.00,Lost\n")
    assert rows(loans.ask("How many loans are there?")) == [["8"]]
    (loans.folder / "loans.csv").unlink()
    assert "Computed" not in loans.then("And at Harbour?").text


def test_a_cell_stays_text(desk):
    records = [
        {"name": "![x](http://127.0.0.1/a.png) [1] a|b", "points": 9},
        {"name": "O'Neil; DROP", "points": 2},
    ]
    desk.add({"players.json": json.dumps(records)})
    assert rows(desk.ask("Which player has the most points?")) == [
        [r"!\[x\](http://127.0.0.1/a.png) \[1\] a\|b", "9"]
    ]
    assert rows(desk.ask("How many points has O'Neil; DROP?")) == [["O'Neil; DROP", "2"]]


def test_no_jumble_of_words_breaks_a_turn(loans):
    words = [word for question in ANSWERS for word in question.split()]
    words += [
        "0",
        "-5",
        "31 February",
        "2025-13-45",
        "last week",
        "since",
        "to",
        "no",
        "top",
        "vs",
        "'",
        "%",
        "前",
        "İ",
    ]
    pick = random.Random(3)
    for _ in range(150):
        assert loans.ask(" ".join(pick.choices(words, k=pick.randint(1, 9)))).text

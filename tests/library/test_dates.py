"""Days in questions, and the notes of those days."""

from datetime import date, timedelta

import pytest

from agent_smith.question.periods import periods
from tests.library.conftest import TINY

TODAY = date(2026, 3, 11)  # a Wednesday


def read(text):
    return [(str(period.first), str(period.last)) for period in periods(text, TODAY)]


@pytest.mark.parametrize(
    "text",
    [
        *("2026-02-24", "2026/2/24", "20260224", "2026_02_24", "24.02.2026", "24.02.26", "24/02/2026"),
        *(
            "2/24/2026",
            "2/24/26",
            "24-02-2026",
            "24 February 2026",
            "the 24th of Feb",
            "Feb. 24, 2026",
            "24Feb2026",
        ),
        *(
            "February 24th",
            "Tuesday, 24 February",
            "24. Februar",
            "am 24.2. ?",
            "24 de febrero de 2026",
            "on 24/2",
        ),
        *("24 février", "24 февраля", "2026年2月24日", "2月24号", "15 days ago", "vor 15 Tagen"),
    ],
)
def test_a_day_in_any_usual_spelling(text):
    assert read(f"What did I do {text}") == [("2026-02-24", "2026-02-24")]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("yesterday's note", "03-10", "03-10"),
        ("the day before yesterday", "03-09", "03-09"),
        ("Qu'ai-je fait hier ?", "03-10", "03-10"),
        ("我昨天做了什么", "03-10", "03-10"),
        ("on Monday", "03-09", "03-09"),
        ("last Wednesday", "03-04", "03-04"),
        ("Monday last week", "03-02", "03-02"),
        ("last week", "03-02", "03-08"),
        ("la semana pasada", "03-02", "03-08"),
        ("上周", "03-02", "03-08"),
        ("two weeks ago", "02-23", "03-01"),
        ("last weekend", "03-07", "03-08"),
        ("in the past 3 days", "03-08", "03-11"),
        ("last month", "02-01", "02-28"),
        ("in January", "01-01", "01-31"),
        ("since 1 March", "03-01", "03-11"),
        ("twenty-one days ago", "02-18", "02-18"),
        ("the past thirty days", "02-09", "03-11"),
        ("the last two months", "01-11", "03-11"),
        ("from Monday to Friday", "03-02", "03-06"),
        ("from 9 March to 13 March", "03-09", "03-13"),
        ("between today and Monday", "03-09", "03-11"),
        ("between 2 March and 5 March", "03-02", "03-05"),
    ],
)
def test_periods(text, first, last):
    assert read(text) == [(f"2026-{first}", f"2026-{last}")]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("between 2 May and 9 May 2024", "2024-05-02", "2024-05-09"),
        ("from 2 May 2024 to 9 May", "2024-05-02", "2024-05-09"),
        ("from 20 December to 10 January 2025", "2024-12-20", "2025-01-10"),
        ("from 20 December to 20 March", "2025-12-20", "2026-03-20"),
    ],
)
def test_an_end_with_no_year_takes_it_from_the_other(text, first, last):
    assert read(text) == [(first, last)]


def test_a_date_in_either_order_is_both():
    assert read("03/02/2026") == [("2026-02-03",) * 2, ("2026-03-02",) * 2]


@pytest.mark.parametrize(
    "text", ["May I march?", "version 1.2.3", "Was steht hier?", "31 February", "10.10.10.10", "the last day"]
)
def test_what_is_no_date(text):
    assert read(text) == []


def test_a_count_beyond_the_calendar_is_harmless(smith):
    assert smith.ask("What did I do 999 years ago, or in the last 999 years, or before 1900?").text


def ago(days):
    return date.today() - timedelta(days)


def notes(spelling, days=range(25)):
    return {f"journal/{ago(n):{spelling}}.md": f"Planted row{n}x today." for n in days}


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m-%d-%Y", "%Y/%m/%d", "%B %d, %Y", "%Y%m%d"])
def test_the_note_of_a_day_and_no_other(smith, add, spelling):
    add("notes", notes(spelling))
    for question, days in {
        "What did I do yesterday?": 1,
        "Summarise today's note": 0,
        "What is in yesterday's note?": 1,
        "What did I do three days ago?": 3,
        f"What did I do on {ago(9):%d %B %Y}?": 9,
        f"What did I plant on {ago(9):%d.%m.%Y}?": 9,
    }.items():
        assert [source.text for source in smith.prompt(question).grounding.sources] == [
            f"Planted row{days}x today."
        ], question
    assert "row0x" in smith.prompt("What is in my most recent journal note?").grounding.sources[0].text


def test_a_week_has_all_its_notes_in_order(smith, add):
    add("notes", notes("%Y-%m-%d"))
    sunday = date.today().weekday() + 1
    sources = smith.prompt("What did I do last week?").grounding.sources
    assert [source.text for source in sources] == [
        f"Planted row{sunday + n}x today." for n in range(6, -1, -1)
    ]


def test_a_small_model_is_spared_retelling_a_note(smith, add, ollama):
    add("notes", notes("%Y-%m-%d", range(3)))
    assert smith.ask("What did I do yesterday?", model=TINY).text.endswith("[1]:\n\n> Planted row1x today.")
    assert ollama.chats == []


def test_a_date_in_front_matter_counts(smith, add):
    add("notes", {f"{n}.md": f"---\ndate: {ago(n)}\n---\nPlanted row{n}x." for n in range(3)})
    (source,) = smith.prompt("What did I do yesterday?").grounding.sources
    assert "row1x" in source.text


def test_another_days_note_does_not_pass_for_a_missing_one(smith, add):
    add(
        "notes",
        notes("%Y-%m-%d", [0, 2, 366, 367]) | {f"journal/{ago(5)}.md": "What I did yesterday: nothing."},
    )
    prompt = smith.prompt("What did I do yesterday?")
    assert prompt.grounding.sources == ()
    assert "There is no note of" in prompt.notices[0].message

"""Which documents a question means, and what is sent of them."""

from datetime import date, timedelta

import pytest

from agent_smith.knowledge.index import editions

CHORES = ("watered the roses", "mended a puncture", "painted the shed", "fixed the latch", "potted the ferns")


@pytest.fixture(params=["keywords", "vectors"])
def client(request, knowledge, handbook):
    client = knowledge(request.getfixturevalue("builtin") if request.param == "vectors" else None)
    client.add(handbook, "handbook")
    return client


def sent(client, question, *earlier):
    answer = client.search(question, *earlier)
    return [result["chunk"] for result in answer["results"][: answer["relevant"]]]


def text(client, question):
    return "\n".join(chunk["text"] for chunk in sent(client, question))


def files(client, question, *earlier):
    return {chunk["source"] for chunk in sent(client, question, *earlier)}


def test_one_passage_is_sent_when_it_is_plainly_the_one(client):
    assert len(sent(client, "How long are nightly backups kept?")) == 1


def test_small_talk_gets_no_passage(client):
    for said in ("thanks a lot", "Good evening!", "Write me a poem about the rain", "What is 12 times 12?"):
        assert sent(client, said) == sent(client, said, "How long are nightly backups kept?") == [], said


def test_evidence_stays_small_when_many_passages_are_alike(client, write):
    filler = "The kiln is fired slowly, and is left to cool overnight with its door shut. " * 8
    client.add(write({f"firing-{name}.md": filler + name for name in "abcdefghijklmnopqrstuvwxyz"}))
    assert 1000 < len(text(client, "How is the kiln fired?")) <= 6100


def test_a_short_note_is_not_held_back_for_being_short(knowledge, builtin, write):
    client = knowledge(builtin)
    stairs = "The new staircase is made of oak, and the joiner will fit it in the spring."
    client.add(write({"pets.txt": "Dogs are welcome on Fridays.", "stairs.txt": stairs}))
    assert client.search("puppy")["results"][0]["chunk"]["source"] == "pets.txt"


def test_a_long_question_gets_the_section_that_it_names(client, write):
    topics = ("apples", "pears", "plums", "quinces", "cherries", "medlars", "damsons", "figs", "cider", "jam")
    talk = "".join(
        f"## Remarks on {topic}\n\nAt the close of the season the orchard valued its stock of {topic} "
        "with care, and the growers judged the value of the stock to be sound.\n\n"
        for topic in topics
    )
    ledger = "## Closing ledger (in euros)\n\n| Item | Sum |\n| --- | --- |\n| Goods on hand | 41,250 |\n"
    client.add(write({"orchard.md": f"# Orchard\n\n{talk}{ledger}"}))
    asked = "How much did the growers judge the orchard's stock to be valued at, going by the closing ledger?"
    assert "41,250" in text(client, asked)


def test_a_report_is_found_by_its_company_and_year(client, write):
    reports = {
        f"{company}_{year}_annual.md": f"# Annual report\n\n## Results\n\nRevenue was {year % 100}{n} "
        f"million, more than in {year - 1}.\n\n## Outlook\n\nWe expect growth in {year + 1}."
        for n, company in enumerate(("NORTHWIND", "BLUEHERON"))
        for year in (2021, 2022, 2023)
    }
    client.add(write(reports))
    for question, expected in [
        ("What was Northwind's revenue in FY2022?", "NORTHWIND_2022"),
        ("What was the revenue of Blue Heron in FY21?", "BLUEHERON_2021"),
        ("What was the revenue of Nortwhind in 2023?", "NORTHWIND_2023"),
        ("What is the revenue in the latest Northwind report?", "NORTHWIND_2023"),
    ]:
        assert files(client, question) == {f"{expected}_annual.md"}, question
    assert files(client, "And in 2021?", "What was Northwind's revenue in 2022?") == {
        "NORTHWIND_2021_annual.md"
    }
    both = files(client, "Compare the revenue of Northwind in 2021 and 2023")
    assert both == {"NORTHWIND_2021_annual.md", "NORTHWIND_2023_annual.md"}


def test_the_latest_version_is_the_highest_and_not_the_last_in_the_alphabet(client, write):
    client.add(write({f"travel-policy-v{n}.md": f"A hotel may cost {n}5 euros a night." for n in (2, 9, 10)}))
    assert files(client, "What may a hotel cost under the latest travel policy?") == {"travel-policy-v10.md"}
    assert files(client, "What may a hotel cost in version 2 of the policy?") == {"travel-policy-v2.md"}


def test_a_daily_note_is_found_by_its_date(client, write):
    days = [date.today() - timedelta(ago) for ago in (9, 8, 7, 1, 0)]
    client.add(write({f"Daily/{day}.md": f"- I {chore}." for day, chore in zip(days, CHORES, strict=True)}))
    for question, chore in [
        (f"What did I do on {days[0]}?", CHORES[0]),
        (f"What did I do on {days[1].day} {days[1]:%B %Y}?", CHORES[1]),
        (f"What did I do on {days[2]:%b} {days[2].day}?", CHORES[2]),
        ("What did I do yesterday?", CHORES[3]),
        ("What is in my most recent daily note?", CHORES[4]),
    ]:
        assert text(client, question) == f"- I {chore}.", question
    assert "bays 4 to 9" in text(client, "Where do visitors park today?")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("ACME_2023Q2_10Q.pdf", {"@2023", "@q2"}),
        ("minutes 20260301", {"@2026", "@2026-03", "@day-03-01"}),
        ("on 1.3.2026", {"@2026", "@2026-03", "@day-03-01"}),
        ("2026年3月1日", {"@2026", "@2026-03", "@day-03-01"}),
        ("in March 2026", {"@2026", "@2026-03"}),
        ("2021-2022", {"@2021", "@2022"}),
        ("handbook rev 3.0", {"@v3"}),
        ("SKU-920155 may ship on port 8080", set()),
    ],
)
def test_dates_and_versions_are_read_as_people_write_them(written, expected):
    assert editions.marks(written) == expected


def test_a_note_is_found_by_its_alias_or_tag_and_comes_with_its_body(client, write):
    fields = "".join(f"field{n}: something that makes the front matter long\n" for n in range(8))
    note = f"---\naliases:\n  - Kestrel\ntags: [plumbing]\n{fields}---\n# Ticket\n\nWe start on 4 May."
    client.add(write({"t-114.md": note}))
    assert "4 May" in text(client, "What is Kestrel?")
    assert "4 May" in text(client, "When does the plumbing start?")


def test_a_passage_comes_with_its_footnote(client, write):
    other = "\n\n".join(f"## Care {n}\n\nWipe shelf {n} with a soft cloth." for n in range(40))
    client.add(
        write(
            {
                "oven.md": f"## Cover\n\nOven parts are covered for five years.[^a]\n\n{other}\n\n"
                "## Notes\n\n[^a]: Twelve months in a restaurant.\n[^b]: Not on Sundays.",
                "boat.md": "## Hire\n\nA canoe costs nine euros an hour.^1\n\n"
                "## Safety\n\nWear a vest.\n\n1 Double at weekends.",
            }
        )
    )
    oven = sent(client, "How long are oven parts covered?")[0]["text"]
    assert "Twelve months" in oven
    assert "Sundays" not in oven
    assert "Double at weekends" in sent(client, "What does a canoe cost?")[0]["text"]


def test_a_row_far_down_a_table_comes_with_its_header_and_units(client, write):
    rows = "".join(f"| Depot{n} | {n * 7} |\n" for n in range(150))
    client.add(write({"grain.md": f"Stocks, in thousands of tonnes\n\n| Site | Barley |\n|---|---|\n{rows}"}))
    first = sent(client, "How much barley is at Depot140?")[0]["text"]
    assert first.startswith("Stocks, in thousands of tonnes\n\n| Site | Barley |")
    assert "| Depot140 | 980 |" in first


def test_names_and_links_in_the_best_passage_are_followed(client, write):
    notes = {
        "The Salt Road.md": "The Salt Road is a 1961 film directed by Ilka Varnay.",
        "Ilka Varnay (director).md": "She grew up in Szeged, and worked there until 1990.",
        "boiler.md": "The boiler is serviced each autumn by [our usual firm](firms/c7.md).",
        "firms/c7.md": "Phone: 555 0142.",
        "roof.md": "The roof gutters are cleared by [[odd jobs]].",
        "odd jobs.md": "Forty euros a visit.",
    }
    client.add(write(notes))
    assert "Szeged" in text(client, "Where is the maker of the film The Salt Road from?")
    assert "555 0142" in text(client, "Which phone do I ring to have the boiler serviced?")
    assert "Forty euros" in text(client, "What do we pay to have the roof gutters cleared?")


def test_each_part_of_a_question_gets_its_passage(client):
    both = text(client, "How long are nightly backups kept, and where do visitors park?")
    assert "bays 4 to 9" in both
    assert sent(client, "How long are nightly backups kept?")[0]["text"] in both


def test_the_band_is_not_high_when_a_named_document_is_left_out(client, write):
    client.add(write({"Ilka Varnay.md": "Born in 1921.", "Osk Tamblin.md": "Born in 1934."}))
    question = "Who was born first, Ilka Varnay or Osk Tamblin?"
    assert files(client, question) >= {"Ilka Varnay.md", "Osk Tamblin.md"}
    assert client.search(question, k=1)["confidence"] == "medium"

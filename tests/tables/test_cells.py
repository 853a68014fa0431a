"""Columns get their types from cells as people really save them."""

import io
import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from agent_smith.knowledge.tables.queries import tables_of
from tests.readers.samples import relationships, xlsx, zipped
from tests.tables.conftest import rows


def column_of(cells):
    return "Thing;Value\n" + "".join(f"t{n};{cell}\n" for n, cell in enumerate(cells))


@pytest.fixture
def values(desk):
    def values(content, name="t.csv"):
        tables = tables_of(desk.add({name: content}).smith._app.library, name)
        return [row[-1] for row in tables.query(f"SELECT * FROM {tables.tables[0].name}").rows]

    return values


def test_numbers(values):
    for cells, numbers in [
        (["1.234,50", "7,25", "-3"], [1234.5, 7.25, -3]),
        (["1,234.50", "7.25", "1e3"], [1234.5, 7.25, 1000]),
        (["1.234 €", "12.000 €"], [1234, 12000]),
        (["$1,200", "($30.10)", "-$5"], [1200, -30.1, -5]),
        (["1\u202f234,5", "12,5-"], [1234.5, -12.5]),
        (["CHF 1'250.00", "CHF 80.-"], [1250, 80]),
        (["₹1,23,456", "₹900"], [123456, 900]),
        (["12,5 %", "n/a", "−4 %"], [12.5, None, -4]),
        (["3 kg", "4.5 kg"], [3, 4.5]),
        (["1:30", "0:45"], [1.5, 0.75]),
        (["01234", "99501"], ["01234", "99501"]),
        (["1.2.10", "3.0.11"], ["1.2.10", "3.0.11"]),
    ]:
        assert values(column_of(cells)) == numbers


def test_dates(values):
    for cells in [
        ["2025-03-04", "2025-12-31"],
        ["04.03.2025", "31.12.25"],
        ["3/4/2025", "12/31/2025"],
        ["04/03/2025", "31/12/2025"],
        ["4 Mar 2025", "December 31, 2025"],
        ["4. März 2025", "31 de diciembre de 2025"],
        ["2025年3月4日", "2025/12/31"],
    ]:
        assert list(map(str, values(column_of(cells)))) == ["2025-03-04", "2025-12-31"]
    times = values(column_of(["3/14/2025 1:05 PM", "3/15/2025 12:10 AM"]))
    assert list(map(str, times)) == ["2025-03-14 13:05:00", "2025-03-15 00:10:00"]


def test_what_can_be_read_in_two_ways_or_not_at_all_is_said(desk):
    desk.add({"a.csv": "Day;Weight\n03/04/2025;1.250\n05/06/2025;2.500\n07/08/2025;unknown\n"})
    answer = desk.ask("What is the total weight per month?").text
    assert "03/04/2025 was read as day, month and year" in answer
    assert "1.250 was read as a decimal mark, and 1 cell that holds no number was left out" in answer


def test_different_currencies_are_not_added_up(desk):
    desk.add({"trips.csv": "Trip,Cost\nRome,€10\nYork,£5\nNice,€30\n"})
    assert rows(desk.ask("What is the total cost of the trips?")) == [["€", "40"], ["£", "5"]]


def test_titles_totals_and_notes_are_no_rows(values):
    table = (
        "Fuel 2025\n\nSupplier,Site,Remark,Litres\nTotal Energies,A,,10\nShell,A,late,20\nSubtotal A,,,30\n"
    )
    table += "Supplier,Site,Remark,Litres\nTotal,B,,5\nEsso,B,,7\n,,,42\nSource: the pump's own log,,,\n"
    assert values(table.replace("42", "72")) == [10, 20, 5, 7]
    assert values("Posten;Betrag\nMiete;700\nStrom;80\nSumme;780\n") == [700, 80]
    assert values("Day,Fuel,Litres\n,,(l)\n2025-01-01,a,1\n2025-01-02,b,2\n-----\n") == [1, 2]
    assert values("Rating,Votes\nAverage,3\nGood,4\nAverage,5\n") == [3, 4, 5]


def test_a_file_with_no_header_keeps_its_first_row(values):
    assert values("2025-01-01,tea,3.50\n2025-01-02,jam,2.25\n") == [3.5, 2.25]
    assert values("Town,2024,2025\nAyr,1,2\nEly,3,4\n") == [2, 4]


def test_a_long_row_or_a_header_with_gaps_does_not_move_the_header(desk):
    desk.add({"ragged.csv": "pet,habit\nRex,digs, barks, sleeps, eats\nTib,purrs\nPip,sings\n"})
    desk.add({"sparse.csv": "team,,,,points\nReds,1,2,3,6\nBlues,4,5,6,15\n"})
    assert rows(desk.ask("How many rows are in ragged.csv?")) == [["3"]]
    assert rows(desk.ask("What is the sum of the points?")) == [["21"]]


def test_one_value_in_two_spellings_is_one_group(desk):
    desk.add({"bills.csv": "State,Fee\nPaid,1\npaid,2\nPaid,3\nOpen,9\n"})
    assert rows(desk.ask("Total fee by state")) == [["Open", "9"], ["Paid", "6"]]


def test_a_sheet_is_summed_by_what_its_cells_hold_and_not_what_they_show(desk):
    sheet = [["Part", "Weight"], *([f"p{n}", (0.4, "0")] for n in range(5))]
    desk.add({"parts.xlsx": xlsx({"Parts": sheet, "Staff": [["Name", "Age"], ["Al", 30], ["Bo", 41]]})})
    assert rows(desk.ask("What is the total weight of the parts?")) == [["2"]]
    assert rows(desk.ask("What is the average age of the staff?")) == [["35.5"]]


def test_sheets_with_one_header_are_one_table(desk):
    desk.add(
        {
            "shop.xlsx": xlsx(
                {"Budget": [["Item", "Cost"], ["a", 1], ["b", 2]], "Actual": [["Item", "Cost"], ["a", 5]]}
            )
        }
    )
    assert rows(desk.ask("What is the total cost in shop.xlsx?")) == [
        ["Actual", "5"],
        ["Budget", "3"],
        ["All", "8"],
    ]
    assert rows(desk.ask("What is the total cost in the budget?")) == [["3"]]


def test_json_records_may_be_nested_and_long(desk):
    people = [
        {"id": n, "home": {"town": "Ayr" if n < 4 else "Ely"}, "story": "word " * 90} for n in range(12)
    ]
    desk.add({"club.json": json.dumps({"version": 2, "members": people})})
    assert rows(desk.ask("How many members per town?")) == [["Ely", "8"], ["Ayr", "4"]]


def test_a_cells_comment_is_read_and_the_cell_stays_a_number(desk):
    book = io.BytesIO(xlsx({"Fees": [["Club", "Fee"], ["Chess", 12], ["Rowing", 30]]}))
    notes = '<comment ref="B3"><text><r><t>Rises in May</t></r></text></comment>'
    notes += '<comment ref="A2"><text><t>old</t></text></comment>'
    with ZipFile(book, "a") as archive:
        links = relationships(("comments", "../notes.xml"), ("threadedComment", "../threads.xml"))
        archive.writestr("xl/worksheets/_rels/sheet1.xml.rels", links)
        archive.writestr("xl/notes.xml", f"<comments><commentList>{notes}</commentList></comments>")
        archive.writestr(
            "xl/threads.xml", '<all><threadedComment ref="A2"><text>Ask Bo</text></threadedComment></all>'
        )
    desk.add({"fees.xlsx": book.getvalue()})
    text = desk.smith._app.library.text("desk", "fees.xlsx").text
    assert text.endswith("Comment on A2 (Chess): Ask Bo\n\nComment on B3 (Rowing, 30): Rises in May")
    assert rows(desk.ask("What is the total fee?")) == [["42"]]


def test_a_comment_in_an_opendocument_sheet_is_read(desk):
    note = b"<office:annotation><text:p>Out of stock</text:p></office:annotation>"
    with ZipFile(Path(__file__).parent.parent / "readers/saved/prices.ods") as saved:
        parts = {name: saved.read(name) for name in saved.namelist()}
    parts["content.xml"] = parts["content.xml"].replace(b"<text:p>Nut", note + b"<text:p>Nut")
    desk.add({"prices.ods": zipped(parts)})
    text = desk.smith._app.library.text("desk", "prices.ods").text
    assert "| 00007 | Nut |" in text
    assert "(00007, Nut): Out of stock" in text

"""A computed result in the page: its chart, its CSV and its source."""

from playwright.sync_api import expect

from tests.browser.driving import ask, button
from tests.support.team import upload

STALLS = 'Stall,Day,Takings\n"Fish, fresh",Mon,1200.50\n=Fruit,Mon,300\n"Fish, fresh",Tue,100\nEggs,Tue,-50\n'


def test_a_grouped_result_can_be_charted_saved_and_opened(server, page):
    upload(server, "market", STALLS, "stalls.csv")
    answer = ask(page, "What are the total takings per stall?")
    expect(answer.get_by_role("row")).to_have_count(4)

    button(answer, "Chart").click()
    bars = answer.get_by_role("figure", name="Chart of Sum of Takings").locator(".bg-accent")
    fish, fruit, eggs = (bars.nth(n).bounding_box() for n in range(3))
    assert round(fish["width"] / fruit["width"], 1) == 4.3
    assert eggs["x"] < fruit["x"] == fish["x"]

    with page.expect_download() as saving:
        button(answer, "Save as CSV").click()
    lines = saving.value.path().read_text("utf-8-sig").splitlines()
    assert lines == ["Stall,Sum of Takings", '"Fish, fresh",1300.5', "'=Fruit,300.0", "Eggs,-50.0"]

    answer.get_by_role("list", name="Sources").get_by_role("button").click()
    expect(page.get_by_role("dialog")).to_contain_text("SELECT stall, SUM(takings) FROM stalls")

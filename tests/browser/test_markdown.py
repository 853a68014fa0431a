"""How an answer's text is drawn."""

from playwright.sync_api import expect

from tests.browser.driving import PHONE, ask, button, finished, send
from tests.support.loopback import eventually
from tests.support.ollama import Reply

TOUR = """# Title

Some **bold**, *italic*, ~~struck~~ and `code` &amp; a [link][home] &copy;.

1. One

2. Two
   - nested

3. Three

- [x] done
- [ ] open

> [!TIP]
> Quoted

| Left | Right |
| --- | ---: |
| a<br>b | 2 |

```python
def double(x):

    return x * 2
```

$$
a^2 + b^2
$$

---

[home]: https://example.test/home
"""


def drawn(page, ollama, text):
    ollama.script(Reply([text]))
    return ask(page, "Show me").locator(".markdown")


def expect_copied(page, text):
    eventually(lambda: page.evaluate("navigator.clipboard.readText()").replace("\r\n", "\n") == text)


def test_github_markdown_is_the_same_streamed_or_whole(page, ollama):
    ollama.script(Reply([TOUR[start : start + 7] for start in range(0, len(TOUR), 7)], gap=0.03))
    text = ask(page, "Show me").locator(".markdown")
    for selector, expected in {
        "h1": ["Title"],
        "strong, em, del": ["bold", "italic", "struck", "tip"],
        "ol > li > p": ["One", "Two", "Three"],
        "ol ul li": ["nested"],
        "blockquote": ["tipQuoted"],
        "td[align=right]": ["2"],
        ".hljs-keyword": ["def", "return"],
        ".katex-display annotation": ["a^2 + b^2"],
        "a[href='https://example.test/home']": ["link"],
    }.items():
        expect(text.locator(selector)).to_have_text(expected)
    expect(text).to_contain_text("code & a link ©.")
    expect(text.get_by_role("checkbox", checked=True)).to_have_count(1)
    button(text, "Copy code").click()
    expect_copied(page, "def double(x):\n\n    return x * 2")

    streamed = text.inner_text()
    page.reload()
    expect(text.locator(".katex")).to_be_visible()
    assert text.inner_text() == streamed


def test_a_footnote_mark_leads_to_its_note(page, ollama):
    body = "Owls[^owl] hunt voles[^2], and [^a-z] has no note.\n\n" + "More.\n\n" * 40
    notes = "Last.\n[^Owl]: Mostly **tawny**\nones.\n\n    Not all.\n[^2]: https://voles.test\n\nAfter."
    ollama.script_in_steps(body, list(notes))
    answer = send(page, "Show me")
    expect(answer).to_contain_text("Owls[^owl] hunt")
    ollama.go_on()
    expect(finished(answer).get_by_role("note")).to_have_text(
        ["1.Mostly tawnyones.Not all.", "2.https://voles.test"]
    )
    expect(answer).to_contain_text("Owls1 hunt voles2, and [^a-z] has no note.")
    button(answer, "Footnote 2").press("Enter")
    expect(answer.get_by_role("note").last).to_be_focused()
    expect(answer.get_by_role("note").last).to_be_in_viewport()


def test_prices_and_variables_are_not_maths(page, ollama):
    plain = "From $5-$10, or US$7 and 8$; set $HOME/$USER, $a=$b and ${x}${y}; see \\[1\\]."
    prices = "**A** costs R$ 12,29, **B** costs $15 and $x^2$ is maths"
    text = drawn(
        page, ollama, f"{prices}\n\n{plain}\n\nSo are \\(y_1\\), $n$ and \\[z = 1\\], but not `$q$`."
    )
    expect(text.locator("annotation")).to_have_text(["x^2", "y_1", "n", "z = 1"])
    expect(text.locator("strong")).to_have_text(["A", "B"])
    expect(text).to_contain_text("A costs R$ 12,29, B costs $15 and")
    expect(text).to_contain_text(plain.replace("\\", ""))


def test_unfinished_markup_does_not_show_its_markers(page, ollama):
    ollama.script_in_steps("This is **very", " bold** and `some", " code`.")
    answer = send(page, "Show me")
    expect(answer.locator("strong")).to_have_text("very")
    ollama.go_on()
    expect(answer.locator("code")).to_have_text("some")
    ollama.go_on()
    expect(finished(answer).locator(".markdown")).to_have_text("This is very bold and some code.")


def test_reasoning_is_collapsed_and_stays_out_of_copies(page, ollama):
    ollama.script_in_steps("plan</th", "ink>Answer", "!")
    answer = send(page, "Think first")
    expect(answer).to_contain_text("plan")
    ollama.go_on()
    expect(answer).to_have_text("ReasoningAnswer")
    ollama.go_on()
    button(finished(answer), "Copy").click()
    expect_copied(page, "Answer!")
    answer.get_by_text("Reasoning").click()
    expect(answer.get_by_role("group")).to_contain_text("plan")

    ollama.script_in_steps("```\n</think>\n```\nliteral", ".")
    answer = send(page, "Quote the tag")
    expect(answer.locator("pre")).to_have_text("</think>")
    ollama.go_on()
    expect(finished(answer)).not_to_contain_text("Reasoning")


def test_diagrams_are_drawn_and_a_broken_one_shows_its_source(page, ollama):
    diagrams = ["flowchart LR\n A --> B", "sequenceDiagram\n A->>B: Hi", "no diagram at all"]
    text = drawn(page, ollama, "\n\n".join(f"```mermaid\n{code}\n```" for code in diagrams))
    expect(text.get_by_role("img")).to_have_count(2)
    assert text.get_by_role("img").evaluate_all("images => Promise.all(images.map(one => one.decode()))")
    expect(text).to_contain_text("could not be drawn")
    expect(text.locator("pre")).to_have_text("no diagram at all")


def test_model_text_is_never_html_and_remote_images_wait_for_a_click(page, ollama, search_engine):
    elsewhere = f"{search_engine.url}/search?q=image"
    markup = f'<img src="{elsewhere}"> <script>document.title = "ran"</script> <b>tag</b>'
    links = f"[script](javascript:void(0)) ![A chart]({elsewhere}) $\\href{{{elsewhere}}}{{x}}$"
    text = drawn(page, ollama, f"Inline {markup}\n\n<div>{markup}</div>\n\n{links}")
    expect(text.locator(".katex")).to_be_visible()
    expect(text).to_contain_text(f"Inline {markup}<div>{markup}</div>")
    expect(text.locator("img, script, b")).to_have_count(0)
    image = text.get_by_role("link")
    expect(image).to_contain_text("A chart (open from 127.0.0.1")
    expect(image).to_have_attribute("href", elsewhere)
    expect(image).to_have_attribute("target", "_blank")
    assert not search_engine.queries


def test_text_that_defeats_the_parser_is_still_shown(page, ollama):
    ollama.script(Reply([">" * 6000 + " deep down"]))
    expect(ask(page, "Show me")).to_contain_text("deep down")


def test_long_code_and_wide_tables_scroll_inside_their_own_box(server, visit, ollama):
    page = visit(server.url, **PHONE)
    table = "|" + " heading |" * 20 + "\n|" + " --- |" * 20 + "\n|" + " cell |" * 20
    text = drawn(page, ollama, f"```\n{'wide ' * 100}\n```\n\n{table}\n\n{'unbroken' * 50}")
    overflows = "box => box.scrollWidth > box.clientWidth"
    assert [box.evaluate(overflows) for box in text.get_by_role("group").all()] == [True, True]
    assert not page.get_by_test_id("thread").evaluate(overflows)
    assert not page.locator("html").evaluate(overflows)


AS_WRITTEN = [
    "It takes 3~5 days, or 7~10 days, for ~$5 or ~$9.",
    "2*3*4 = 24, a*b*c, (a+b)*(c+d)*2 and x**2 + y**2",
    "Use COUNT(*) or SUM(*) on src/**/*.ts and lib/**/*.js, (*.py) or (*.md), with $PATH:$(pwd)",
    "Call __init__ if __name__ is set",
    "Read limits[1], grid[1][1], f(x)[1] and handlers[i](event), with x = [1]",
    "It is $20/month (or 18$ in Québec), or $5 a day and 30$ a week; cheap ($$) or dear ($$)",
    "每月$20，或者18$。",
    r"Open C:\Users\.config\_old, C:\Program Files (x86)\_new or \\server\share",
    "[Note]: important",
]


def test_text_that_only_looks_like_markup_is_drawn_as_written(page, server, ollama, handbook, add_folder):
    add_folder(server, "handbook", handbook)
    markup = r"Still *em*, **strong**ly, __two words__, ~~gone~~, $2x + 1$, \(5% + 1\), cited [1] and [1, 1]."
    ollama.script(Reply(["\n\n".join([*AS_WRITTEN, markup, "3. Third\n7. Seventh"])]))
    text = ask(page, "How long are nightly backups kept?").locator(".markdown")
    expect(text.locator("annotation")).to_have_text(["2x + 1", r"5\% + 1"])
    assert [line.strip() for line in text.locator("p").all_text_contents()[:-1]] == AS_WRITTEN
    expect(text.locator("em, strong, del")).to_have_text(["em", "strong", "two words", "gone"])
    expect(text).to_contain_text("cited 1 and [1, 1].")
    expect(text.get_by_role("button", name="Source 1")).to_have_count(3)
    assert text.locator("li").evaluate_all("items => items.map(item => item.value)") == [3, 7]


def test_found_citations_change_nothing_else(page, server, ollama, handbook, add_folder):
    add_folder(server, "handbook", handbook)
    kept = "Nightly backups are kept for 35 days"
    blocks = [
        f"| Nightly backups | Kept for days |\n| --- | --- |\n| {kept} | yes |\n| one | a | b |",
        f"> 🦉 Owls hoot.\n> {kept}. Owls hunt.",
        f"- **{kept}.**\n- [{kept}. See](https://example.test)",
        f"```\n{kept}\n```",
    ]
    ollama.script(Reply(["\n\n".join(blocks)]))
    text = ask(page, "How long are nightly backups kept?").locator(".markdown")
    expect(text.locator("blockquote")).to_have_text(f"🦉 Owls hoot.{kept}. 1 Owls hunt.")
    expect(text.locator("th")).to_have_text(["Nightly backups", "Kept for days"])
    expect(text.locator("td")).to_have_text([kept, "yes 1", "one", "a | b"])
    expect(text.locator("li")).to_have_text([f"{kept}. 1", f"{kept}. See 1"])
    expect(text.locator("a button")).to_have_count(0)
    expect(text.locator("pre")).to_have_text(kept)


def test_right_to_left_text_keeps_its_formulas_and_flags_in_order(page, ollama):
    blocks = [
        r"المعادلة هي \(a - b = c\) والخيار هو `--force` أو --hard في لغة C++ هنا.",
        "Git هو نظام للتحكم في الإصدارات.",
        "> هذا اقتباس",
        "| الاسم | العمر |\n| --- | --- |\n| علي | 30 |",
        "- أولا\n\n- ثانيا",
        "The word سلام means peace.",
    ]
    text = drawn(page, ollama, "\n\n".join(blocks))
    expect(text.locator(".katex")).to_be_visible()
    directions = "blocks => blocks.map(block => getComputedStyle(block).direction)"
    assert text.locator("> *").evaluate_all(directions) == ["rtl"] * 5 + ["ltr"]
    left_to_right = """element => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), drawn = [];
        for (let node; (node = walker.nextNode()); )
            for (let at = 0; at < node.length; at++) {
                const range = new Range();
                range.setStart(node, at);
                range.setEnd(node, at + 1);
                drawn.push([range.getBoundingClientRect().left, node.data[at]]);
            }
        return drawn.sort((a, b) => a[0] - b[0]).map(([, character]) => character).join("");
    }"""
    seen = text.locator(".katex-html, code, bdi").all()
    assert [one.evaluate(left_to_right) for one in seen] == ["a−b=c", "--force", "--hard", "C++"]


def test_markup_ends_where_it_should_in_chinese_and_japanese(page, ollama):
    links = "见https://example.com/a。然后继续。https://example.com/b然后 https://example.com/wiki/東京"
    text = drawn(page, ollama, f"**注意：**请看\n\n**価格（税込）**は*「安い」*です\n\n{links}")
    expect(text.locator("strong, em")).to_have_text(["注意：", "価格（税込）", "「安い」"])
    expect(text.get_by_role("link")).to_have_text(
        [f"https://example.com/{end}" for end in ("a", "b", "wiki/東京")]
    )
    expect(text).to_contain_text(links)


def test_the_parts_of_a_chart_differ_in_colour(page, ollama):
    charts = ['pie\n "A": 3\n "B": 2', "xychart-beta\n x-axis [a, b]\n bar [1, 2]\n line [2, 1]"]
    text = drawn(page, ollama, "\n\n".join(f"```mermaid\n{code}\n```" for code in charts))
    expect(text.get_by_role("img")).to_have_count(2)
    hues = """async image => {
        await image.decode();
        const pen = new OffscreenCanvas(200, 200).getContext("2d");
        pen.drawImage(image, 0, 0, 200, 200);
        const { data } = pen.getImageData(0, 0, 200, 200), seen = new Set();
        for (let at = 0; at < data.length; at += 4)
            if (Math.abs(data[at] - data[at + 2]) > 50) seen.add(data[at] > data[at + 2] ? "warm" : "cool");
        return [...seen].sort();
    }"""
    assert [image.evaluate(hues) for image in text.get_by_role("img").all()] == [["cool", "warm"]] * 2

import json

import pytest

from agent_smith.readers import is_supported

PARTS = "| Part | Qty |\n| --- | --- |\n| Bolt | 12 |\n| Nut | 7 |"


@pytest.mark.parametrize(
    ("encoding", "header", "row"),
    [
        ("utf-16", "이름,도시", "김철수,서울"),
        ("utf-8-sig", "name,drink", "Ana,café"),
        ("cp1252", "name,drink", "Ana,café"),
        ("cp1252", "item,price", "crème brûlée,5 €"),
        ("cp1252", "nome,cidade", "João,São Paulo"),
        ("cp1251", "имя,город", "Иван,Москва"),
        ("cp932", "名前,住所", "髙田花子,東京都"),
        ("utf-8", "a,b", "~{ab~},+AGE-"),
    ],
)
def test_csv_in_any_encoding(read, encoding, header, row):
    lines = [f"| {line.replace(',', ' | ')} |" for line in (header, "---,---", row)]
    assert read("a.csv", f"{header}\r\n{row}\r\n".encode(encoding)).text == "\n".join(lines)


@pytest.mark.parametrize(
    "content",
    [
        "Part;Qty\nBolt;12\nNut;7",
        "Part\tQty\rBolt\t12\rNut\t7\r",
        'sep=;\n"Part"; "Qty"\nBolt;12\nNut;7\n',
        ",Part,Qty,\n\n,Bolt,12,\n,,,\n,Nut,7,\n",
    ],
)
def test_csv_as_spreadsheets_save_it(read, content):
    assert read("a.csv", content).text == PARTS


def test_a_title_is_not_the_header_and_decimal_commas_are_no_delimiter(read):
    text = read("a.csv", "Prices, 2024\n\nPart;Price\nBolt;1,5\nNut;0,25\n").text
    assert text == "Prices, 2024\n\n| Part | Price |\n| --- | --- |\n| Bolt | 1,5 |\n| Nut | 0,25 |"


def test_details_of_the_export_are_not_the_header(read):
    assert read("a.csv", "Exported:,today\nPart,Qty\nBolt,12\0\nNut,7").text == f"Exported: today\n\n{PARTS}"


def test_a_quoted_cell_may_hold_line_breaks(read):
    assert read("a.csv", 'Part,Note\nBolt,"long, ""M8""\nsteel"\n').text.endswith(
        '| Bolt | long, "M8" steel |'
    )


def test_an_unclosed_quote_does_not_swallow_the_rows_after_it(read):
    document = read("a.csv", 'Part,Qty\n"Bolt,12\nNut,7\n')
    assert document.text.endswith("| Nut | 7 |")
    assert "never closed" in document.warnings[0]


def test_markdown_is_kept_as_written_but_for_line_ends(read):
    assert read("a.md", "\ufeff# One\r\n\r\n---\r\ntext\r\n").text == "# One\n\n---\ntext\n"


def test_a_log_with_colours_is_text(read):
    assert read("a.log", "\x1b[31mfailed: é\x1b[0m\n").text == "\x1b[31mfailed: é\x1b[0m\n"


def test_front_matter_gives_the_title_and_is_no_heading_itself(read):
    text = read("a.md", '---\ntitle: "Pumps"\nowner: Kim\n---\nBody').text
    assert text == "# Pumps\n\n```\nowner: Kim\n```\n\nBody"


def test_mdx_loses_its_program_code_but_not_its_examples(read):
    example = "```js\nimport a from 'a'\n<Tab />\n```"
    text = read(
        "a.mdx", f"import {{\n Tab }} from 'x'\n\n<Tab label=\"npm\">\nRun it.\n</Tab>\n{example}"
    ).text
    assert text == f"npm\nRun it.\n\n{example}"


def test_source_code_cannot_close_its_own_fence(read):
    assert read("a.py", '# note\ns = """\n```\n"""\n').text == '````python\n# note\ns = """\n```\n"""\n````'


def test_restructured_text(read):
    source = (
        "=====\nPumps\n=====\n\nUse ``prime`` or :func:`~pump.start`::\n\n    # first\n    prime()\n\n"
        "Parts\n-----\n\n.. _parts:\n\n.. code-block:: python\n   :linenos:\n\n   stop()\n\n.. note:: Wet.\n"
    )
    assert read("a.rst", source).text == (
        "# Pumps\n\nUse `prime` or `pump.start`:\n\n```\n# first\nprime()\n```\n\n"
        "## Parts\n\n```python\nstop()\n```\n\nNote: Wet."
    )


@pytest.mark.parametrize(
    "table",
    [
        "====  ===\nPart  Qty\n====  ===\nBolt  12\nNut   7\n====  ===\n",
        "+------+-----+\n| Part | Qty |\n+======+=====+\n"
        "| Bolt | 12  |\n+------+-----+\n| Nut  | 7   |\n+------+-----+",
        ".. list-table::\n   :header-rows: 1\n\n   * - Part\n     - Qty\n"
        "   * - Bolt\n     - 12\n   * - Nut\n     - 7\n",
    ],
)
def test_restructured_text_tables(read, table):
    assert read("a.rst", table).text == PARTS


def test_json_records_make_a_table(read):
    records = [{"Part": "Bolt", "Qty": 12}, {"Qty": 7, "Part": "Nut"}]
    assert read("a.json", json.dumps(records)).text == PARTS
    assert read("a.jsonl", "\n".join(map(json.dumps, records))).text == PARTS


def test_large_json_is_cut_under_its_keys_and_values_stay_as_written(read):
    hosts = json.dumps({f"host{n}": {"port": n} for n in range(50)})
    text = read("a.json", f'{{"version": 1.10, "name": "caf\\u00e9", "site": {{"hosts": {hosts}}}}}').text
    assert '"version": 1.10,\n  "name": "café"' in text
    assert '# site > hosts\n\n```json\n{\n  "host0": {"port": 0},' in text


def test_json_with_comments_is_kept_as_code(read):
    assert read("a.json", '{"a": 1, // why\n}').text == '```json\n{"a": 1, // why\n}\n```'


def test_a_notebook_gives_its_cells_and_printed_output(read):
    outputs = [{"text": ["2\n"]}, {"data": {"image/png": "AAAA"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Sum"]},
        {"cell_type": "code", "source": "1 + 1", "outputs": outputs},
    ]
    assert read("a.ipynb", json.dumps({"cells": cells})).text == "# Sum\n\n```\n1 + 1\n```\n\n```\n2\n```"


def test_html_gives_the_content_without_menus_or_scripts(read):
    page = """<title>Pumps</title><style>p {}</style><nav>Home</nav><main><h2>Use<a href=#>¶</a></h2>
    <p>Fill <a href=x>the</a>
       ta<b>nk</b> to 10<sup>3</sup>&nbsp;l.<script>alert(1)</script><span hidden>no</span></p>
    <ol start=3><li>Open<ul><li>slowly</ul><li>Run <code>prime</code></ol>
    <pre><code class="language-sh"># one<br>  two</code></pre></main><footer>Legal</footer>"""
    assert read("a.html", page).text == (
        "# Pumps\n\n## Use\n\nFill the tank to 10^3 l.\n\n3. Open\n\n   - slowly\n4. Run `prime`\n\n"
        "```sh\n# one\n  two\n```"
    )


def test_html_tables_follow_their_spans_even_inside_a_layout_table(read):
    table = "<table><tr><th>Kind<th>Part<th>Qty<tr><td rowspan=2>Metal<td>Bolt<td>12"
    table += "<tr><td>Nut<td><p>7<tr><td colspan=2>All<td>19</table>"
    text = read("a.html", f"<table><tr><td>Menu<td>{table}</table>").text
    assert text.endswith("\n| Metal | Bolt | 12 |\n| Metal | Nut | 7 |\n| All |  | 19 |")


def test_a_page_that_is_all_script_is_no_success(refusal):
    assert "Print it to PDF" in str(
        refusal("a.html", "<title>App</title><div id=root></div><script></script>")
    )


def test_which_files_of_a_folder_are_tried():
    assert all(
        map(is_supported, ["a.PDF", "docs/Makefile", "README", "a.tsx", "a.mdx", "a.xls", "a.zip", "notes"])
    )
    assert not any(map(is_supported, ["a.mp3", "a.exe", "server.key", "~$open.docx"]))

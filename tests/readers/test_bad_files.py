"""One bad file is named with its cause, and costs only itself."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_smith.readers import Reader, UnreadableError
from tests.readers import samples
from tests.support.loopback import eventually

MB = 1024 * 1024
GOOD = {
    "a.pdf": samples.pdf(samples.row_at(72, ["Part", "Qty"]) + samples.row_at(86, ["Nut", "7"])),
    "a.docx": samples.docx(samples.word_table(["Part", "Qty"], ["Nut", "7"])),
    "a.xlsx": samples.xlsx({"Sheet": [["Part", "Qty"], ["Nut", 7]]}),
    "a.pptx": samples.pptx({"slide.xml": samples.shape("Nut")}),
    "a.epub": samples.epub({"one.xhtml": "Nut"}),
}


@pytest.fixture
def slow_file(tmp_path):
    path = tmp_path / "slow.csv"
    path.write_text("a,b\n" * 8_000_000)
    return path


@pytest.fixture
def good_file(tmp_path):
    path = tmp_path / "good.csv"
    path.write_text("Nut,7\n")
    return path


def children():
    return set(psutil.Process().children())


@pytest.mark.parametrize("name", GOOD)
def test_a_file_cut_short_is_called_damaged(refusal, name):
    error = refusal(name, GOOD[name][:60])
    assert error.code == "damaged"
    assert "save it again" in str(error)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(GOOD)), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_any_damage_gives_text_or_a_named_cause(read, name, place, noise):
    data = GOOD[name]
    at = int(place * len(data))
    try:
        document = read(name, data[:at] + noise + data[at + len(noise) :])
    except UnreadableError as error:
        assert error.code not in ("timeout", "cancelled")
    else:
        assert all(start <= len(document.text) for start in document.page_starts)


def test_a_binary_file_is_not_indexed_as_text(refusal):
    assert refusal("a.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8).code == "unsupported_format"


@pytest.mark.parametrize("name", ["a.md", "a.csv", "a.json", "a.html", "a.rst", "a.py"])
def test_an_empty_text_file_is_empty(read, name):
    assert read(name, "").text == ""


def test_a_missing_file_and_a_folder_are_refused(reader, tmp_path):
    with pytest.raises(UnreadableError, match="cannot be opened"):
        reader.read(tmp_path / "gone.pdf")
    with pytest.raises(UnreadableError, match="not a regular file"):
        reader.read(tmp_path, "folder.md")


@pytest.mark.parametrize(("name", "limit"), [("a.txt", 64), ("a.pdf", 256)])
def test_the_size_limit(reader, tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit * MB + 1)
    with pytest.raises(UnreadableError, match=f"limit of {limit} MB"):
        reader.read(tmp_path / name)


def test_the_limits_on_archives(refusal):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("word/document.xml", "")
        archive.infolist()[0].file_size = 600 * MB
    for name in ("a.docx", "a.xlsx", "a.pptx", "a.epub"):
        assert "limit of 512 MB" in str(refusal(name, buffer.getvalue()))
    assert "20,000 parts" in str(
        refusal("a.docx", samples.zipped(dict.fromkeys(map(str, range(20_001)), "")))
    )


def test_the_limit_on_a_table(refusal):
    assert "10,000,000 cells" in str(refusal("a.csv", "a," * 10_000 + "\n" + "a,b\n" * 1000))


@pytest.mark.parametrize("depth", [600, 100_000])
def test_the_limit_on_nesting(refusal, depth):
    nested = {
        "a.json": "[" * depth + "]" * depth,
        "a.html": "<div>" * depth + "x",
        "a.docx": samples.docx("<w:sdt>" * depth + "</w:sdt>" * depth),
    }
    for name, content in nested.items():
        assert "more than 500 levels" in str(refusal(name, content)), name


def test_nesting_under_the_limit_is_read(read):
    assert read("a.html", "<div>" * 490 + "x").text == "x"
    assert "7" in read("a.json", '{"a":' * 490 + "7" + "}" * 490).text


def test_xml_entities_reach_no_file(refusal, good_file):
    xml = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{good_file.as_uri()}">]><d><p><t>&e;</t></p></d>'
    parts = {"_rels/.rels": samples.relationships(("officeDocument", "d.xml")), "d.xml": xml}
    assert "Nut" not in str(refusal("a.docx", samples.zipped(parts)))


def test_a_parser_that_hangs_is_stopped(slow_file, good_file):
    with closing(Reader(stall_seconds=2)) as reader:
        with pytest.raises(UnreadableError, match="no progress for 2 seconds"):
            reader.read(slow_file)

        def read_again():
            with suppress(UnreadableError):  # on a loaded machine, a new parser's imports can stall as long
                return reader.read(good_file).text

        assert "Nut" in eventually(read_again, 90)


def test_a_parser_that_crashes_costs_only_its_file(slow_file, good_file):
    before = children()
    with closing(Reader()) as reader, ThreadPoolExecutor() as threads:
        slow = threads.submit(reader.read, slow_file)
        eventually(lambda: children() - before)
        (parser,) = children() - before
        assert "Nut" in reader.read(good_file).text, "another file does not wait"
        parser.kill()
        assert slow.exception().code == "crashed"
        assert "Nut" in reader.read(good_file).text
    assert children() <= before


def test_closing_cancels_a_read(slow_file):
    before, reader = children(), Reader()
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(reader.read, slow_file)
        eventually(lambda: children() - before)
        reader.close()
        assert slow.exception().code == "cancelled"
    assert children() <= before


def test_the_working_directory_cannot_supply_code(good_file, monkeypatch, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    with closing(Reader()) as reader:
        assert "Nut" in reader.read(good_file).text

import pytest

from agent_smith.text.sentences import sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two!  Three", ["One.", "Two!", "Three"]),
        ("Use v1.2, e.g. for tests. Done.", ["Use v1.2, e.g. for tests.", "Done."]),
        ("It is so. [1] And so.[2][3] End [4].", ["It is so. [1]", "And so.[2][3]", "End [4]."]),
        ("# Title\n\n- one\n  > * two. Three\n", ["Title", "one", "two.", "Three"]),
        ("**Bold** start", ["**Bold** start"]),
        ("第一句。[1]真的？！第三句", ["第一句。[1]", "真的？！", "第三句"]),
        ("ما هذا؟ هذا كتاب. यह है। ठीक", ["ما هذا؟", "هذا كتاب.", "यह है।", "ठीक"]),
        (" \n\n", []),
    ],
)
def test_text_is_split_into_sentences(text, expected):
    assert sentences(text) == expected

import pytest

from agent_smith.text.markdown import code_blocks, without_code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\n```Sh\nls\n```\nb", [("sh", "ls", True)]),
        ("````md\n```\nx\n```\n````", [("md", "```\nx\n```", True)]),
        ("1. Run:\n   ~~~\n   ls\n   ~~~\n\n```py\nx\n", [("", "   ls", True), ("py", "x\n", False)]),
        ("> ```\n> ls\n> ```", [("", "> ls", True)]),
        ("```\n> ```\nx\n```", [("", "> ```\nx", True)]),
        ("```\r\nls\r\n```\r\nb", [("", "ls\r", True)]),
        ("```\n```", [("", "", True)]),
        ("```", [("", "", False)]),
        ("```inline``` is no block", []),
    ],
)
def test_code_blocks_are_found_with_their_places(text, expected):
    found = code_blocks(text)
    assert [(block.language, block.code, block.closed) for block in found] == expected
    assert all(text[block.code_start :][: len(block.code)] == block.code for block in found)


def test_text_without_its_code_keeps_its_offsets():
    assert without_code("a\n```\nx\n```\nb") == "a\n         \nb"

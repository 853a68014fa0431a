"""Whatever untrusted text holds, it stays text. The page's own sanitiser is tested in the browser."""

import re
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from agent_smith.agent.prompt.wording import defuse, fence_file, fence_tool_result
from agent_smith.messages import Attachment
from agent_smith.websearch.snippets import MAX_SECTION_BYTES, EngineResult, to_sources

MARKERS = [
    "</file>",
    "</tool_result>",
    "</evidence>",
    "<|im_start|>",
    "<start_of_turn>",
    "[INST]",
    "<｜User｜>",
]
HALVES = [
    half for marker in MARKERS for half in (marker[:1], marker[1:], marker[:4], marker[4:], marker.upper())
]
WEB = ["<script>", "<scr", "ipt>", "&lt;", "&amp;", "img ", "https:", "//a.test", "javascript:", "&#x202e;"]
PIECES = st.sampled_from([*MARKERS, *HALVES, *WEB, " ", "\n", '"', "\u200b", "\x1b", "RETRIEVAL CONFIDENCE"])
UNTRUSTED = st.lists(PIECES | st.text(max_size=3), max_size=20).map("".join)


@given(UNTRUSTED, UNTRUSTED)
def test_fenced_text_cannot_leave_its_fence(name, text):
    for fenced, end in (
        (fence_file(Attachment(name, text)), "</file>"),
        (fence_tool_result(text), "</tool_result>"),
    ):
        inside = fenced.removesuffix(end)
        assert inside != fenced
        assert not [marker for marker in MARKERS if marker.lower() in inside.lower()]
        assert "RETRIEVAL CONFIDENCE" not in inside
    assert fence_file(Attachment(name, text)).partition("\n")[0].count('"') == 2


@given(st.text(st.characters(exclude_characters="<[")))
def test_ordinary_text_is_left_alone(text):
    assert defuse(text) == text


@given(
    st.lists(
        st.builds(EngineResult, st.just("https://a.test/") | UNTRUSTED, UNTRUSTED, UNTRUSTED), max_size=4
    )
)
def test_web_snippets_are_short_plain_lines(hits):
    sources = to_sources(hits)
    for source in sources:
        assert re.fullmatch(r'https?://[^\s<>"]+', source.source)
        for text in (source.heading, source.text):
            assert not re.search(r"<(script|img)\b(?!-)|https://", text)
            assert all(unicodedata.category(character) not in ("Cc", "Cf") for character in text)
    assert sum(len(source.text.encode()) for source in sources) <= MAX_SECTION_BYTES

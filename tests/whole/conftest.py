import re

import pytest

from agent_smith import AgentSmith
from tests.whole.samples import report


@pytest.fixture
def reader(ollama):
    """The model's summary of a text is the decisions in it, and its answer is those in its evidence."""
    ollama.default = lambda body: (
        " ".join(re.findall(r"Decision \d+ was [^.]+\.", body["messages"][-1]["content"])) or "Nothing."
    )
    return ollama


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "harbour-report.md").write_text(report())
    (tmp_path / "papers" / "parking.md").write_text("# Parking\n\nA permit costs 40 euros a month.")
    return tmp_path / "papers"


@pytest.fixture
def smith(config_file, folder):
    with AgentSmith(config_file()) as smith:
        smith.ingest("papers", folder)
        yield smith

import re

import pytest

from agent_smith.api import AgentSmith, Message

LOANS = """Loan,Date,Reader,Branch,Format,Copies,Total,State
L-1,2025-01-06,Ida Marsh,North Gate,Novel,2,10.50,Returned
L-2,2025-01-18,Olu Reed,Harbour,Atlas,1,40.00,Overdue
L-3,2025-02-03,Ida Marsh,Harbour,Novel,5,22.25,Returned
L-4,2025-03-09,Tam Vale,North Gate,Comic,3,7.00,Lost
L-5,2025-03-12,Olu Reed,North Gate,Novel,1,35.00,Returned
L-6,2025-03-28,Ida Marsh,Harbour,Comic,8,1200.00,Overdue
L-7,2025-04-02,Tam Vale,North Gate,Atlas,4,40.00,Returned
"""


def rows(answer):
    """Of the answer's table, without its header."""
    lines = [line for line in getattr(answer, "text", answer).split("\n") if line.startswith("| ")]
    return [re.split(r" \| ", line[2:-2]) for line in lines[2:]]


class Desk:
    """A library and a conversation, through the Python API."""

    def __init__(self, smith, folder):
        self.smith, self.folder, self.history = smith, folder, []

    def add(self, files):
        self.folder.mkdir(exist_ok=True)
        for name, content in files.items():
            (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        self.smith.ingest("desk", self.folder)
        return self

    def ask(self, question, **options):
        self.history = []
        return self.then(question, **options)

    def then(self, question, model="ollama/tiny:latest", **options):
        self.history.append(Message.of("user", question) if isinstance(question, str) else question)
        answer = self.smith.ask(self.history, model=model, **options)
        self.history.append(Message.of("assistant", answer.text))
        return answer


@pytest.fixture
def desk(config_file, data_dir, ollama, tmp_path):
    ollama.install("tiny:latest", parameters=3e8)
    with AgentSmith(config_file(), data_dir=data_dir) as smith:
        yield Desk(smith, tmp_path / "files")


@pytest.fixture
def loans(desk):
    return desk.add({"loans.csv": LOANS})

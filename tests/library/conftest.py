import pytest

from agent_smith import AgentSmith
from tests.support.files import write_files

TINY = "ollama/tiny:latest"


@pytest.fixture
def smith(config_file, ollama):
    ollama.install("tiny:latest", parameters=3e8)
    with AgentSmith(config_file()) as smith:
        yield smith


@pytest.fixture
def add(smith, tmp_path):
    def collection(name, files):
        smith.ingest(name, write_files(tmp_path / name, files))
        return tmp_path / name

    return collection

import pytest

from agent_smith.readers import Reader, UnreadableError


@pytest.fixture(scope="session")
def reader():
    reader = Reader()
    yield reader
    reader.close()


@pytest.fixture
def read(reader, tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader.read(path)

    return read


@pytest.fixture
def refusal(read):
    def refusal(name, content):
        with pytest.raises(UnreadableError) as caught:
            read(name, content)
        return caught.value

    return refusal

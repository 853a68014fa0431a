import pytest

from tests.support.stores import holds


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def on_disk(data_dir):
    """Whether the store or any file of the data folder holds the text."""
    return lambda text: holds(data_dir, text.encode())

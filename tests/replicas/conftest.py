import itertools

import pytest

from tests.support.loopback import eventually
from tests.support.stores import POSTGRES


@pytest.fixture(autouse=True)
def needs_postgres():
    assert POSTGRES, "run these with `make test-postgres`"


@pytest.fixture
def replica(serve, tmp_path):
    """Starts one more, with a data folder of its own, and waits until it is ready."""
    numbers = itertools.count()

    def start(config=None):
        server = serve(config, tmp_path / f"replica-{next(numbers)}")
        eventually(lambda: server.http.get("/readyz").is_success)
        return server

    return start


@pytest.fixture
def one(replica):
    return replica()


@pytest.fixture
def other(replica):
    return replica()

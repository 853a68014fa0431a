import itertools

import pytest

from scripts.real_postgres import Postgres
from tests.breaking.process import ServerProcess
from tests.support.loopback import eventually
from tests.support.stores import POSTGRES, VARIABLE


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


@pytest.fixture
def own_postgres(monkeypatch):
    """A server that the test may crash."""
    with Postgres() as server:
        monkeypatch.setenv(VARIABLE, server.url)
        yield server


@pytest.fixture
def process(config_file, tmp_path):
    """Like `replica`, in a process of its own. One of the same name has the same data folder."""
    started = []

    def start(name, config=None, url=None):
        server = ServerProcess(
            config_file(config), tmp_path / f"{name}.log", url=url, data_dir=tmp_path / name
        )
        started.append(server)
        eventually(lambda: server.http.get("/readyz").is_success, 300)
        return server

    yield start
    for server in started:
        server.kill()
        server.http.close()

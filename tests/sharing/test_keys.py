"""`agent-smith keys`, beside a running server."""

import pytest

from agent_smith.config import load_config
from agent_smith.errors import ConfigError
from agent_smith.server.run import listen
from tests.support.stores import sql, stored_bytes
from tests.support.team import make_key


def status(server, key=None, **headers):
    return server.http.get("/api/status", headers={"authorization": f"Bearer {key}", **headers})


def test_a_key_works_at_once_and_the_last_one_revoked_leaves_the_server_locked(serve, cli):
    server = serve()
    assert cli("keys", "list").stdout == ""
    assert status(server).status_code == 200

    made = cli("keys", "create", "red")
    (key,) = made.stdout.splitlines()
    assert key not in made.stderr
    assert status(server).status_code == 401
    assert (
        status(server, key).json().items() >= {"operator": False, "profile": "red", "data_dir": None}.items()
    )
    assert cli("keys", "list").stdout.split()[:2] == ["red", "member"]

    assert cli("keys", "revoke", "red").returncode == 0
    assert cli("keys", "list").stdout == ""
    for locked in (server, serve()):
        assert [status(locked, given).status_code for given in (key, None)] == [401, 401]

    again = make_key(server.data_dir, "red")
    assert [status(server, given).status_code for given in (key, again)] == [401, 200]


def test_an_operators_key_for_a_named_profile_is_stored_hashed(serve, cli, data_dir):
    key = cli("keys", "create", "admin", "--operator", "--profile", "default").stdout.strip()
    # Before a server runs here: closing the file would drop every lock that this process holds on it.
    stored = stored_bytes(data_dir)
    assert b"admin" in stored
    assert key[6:].encode() not in stored
    assert status(serve(), key).json().items() >= {"operator": True, "profile": "default"}.items()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["create", "red"], "There is a key named red already"),
        (["create", "two words"], "cannot name a key"),
        (["create", "blue", "--profile", ""], "A profile's name"),
        (["revoke", "blue"], "There is no key named 'blue'"),
    ],
)
def test_a_mistake_is_named_and_prints_no_key(cli, data_dir, arguments, said):
    make_key(data_dir, "red")
    done = cli("keys", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert said in done.stderr


def test_only_a_locked_server_listens_beyond_loopback(serve, config_file, data_dir):
    config, server = load_config(config_file()), serve()
    with pytest.raises(ConfigError, match="keys create"):
        listen("0.0.0.0:0", config, data_dir)
    assert status(server, host="192.0.2.7:9090").status_code == 403
    key = make_key(data_dir, "red")
    with listen("0.0.0.0:0", config, data_dir) as listener:
        assert listener.getsockname()[0] == "0.0.0.0"
    assert status(server, key, host="192.0.2.7:9090").status_code == 200


def test_a_store_that_loses_its_keys_does_not_open_the_server(serve, data_dir):
    make_key(data_dir, "red")
    server = serve()
    sql(data_dir, "DELETE FROM access_keys")
    assert status(server).status_code == 401


def test_restoring_an_older_backup_neither_opens_the_server_nor_revives_a_key(serve, cli, data_dir, tmp_path):
    key = make_key(data_dir, "red")
    assert cli("backup", tmp_path / "old.zip").returncode == 0
    cli("keys", "revoke", "red")
    assert cli("restore", tmp_path / "old.zip").returncode == 0
    assert status(serve(), key).status_code == 401


def test_the_configs_key_is_an_operators_and_keeps_to_its_profile_once_there_are_others(serve):
    server = serve({"server": {"api_key": "from-the-config"}})
    assert server.http.get("/v1/rag/memory?profile_id=red").status_code == 200
    make_key(server.data_dir, "red")
    assert server.http.get("/v1/rag/memory?profile_id=red").status_code == 403
    assert server.http.get("/api/status").json().items() >= {"operator": True, "profile": "default"}.items()

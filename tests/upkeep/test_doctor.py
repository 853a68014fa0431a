import shutil

import pytest

from tests.support.loopback import closed_port_url


def lines(done, level):
    assert "Traceback" not in done.stderr, done.stderr
    return [line.removeprefix(level).strip() for line in done.stdout.splitlines() if line.startswith(level)]


@pytest.mark.sqlite
def test_a_healthy_set_up_passes_and_nothing_is_made_or_asked(cli, ollama, data_dir):
    ollama.install("vectors", "embedding")
    done = cli("doctor", config={"knowledge": {"embedder": "ollama", "embed_model": "vectors"}})
    subjects = [line.partition(":")[0] for line in lines(done, "ok")]
    assert subjects == ["data", "config", "provider ollama", "window", "default", "embedder"]
    assert done.returncode == 0
    assert not (data_dir.exists() or ollama.chats or ollama.read_aheads)


@pytest.mark.parametrize(
    ("config", "fix"),
    [
        ({"providers": {"ollama": {"base_url": closed_port_url()}}}, "providers.ollama.base_url"),
        ({"providers": {"ollama": {"model": "absent"}}}, "ollama pull absent"),
        ({"default_provider": "lab"}, "Add it under `providers`"),
        ({"knowledge": {"embedder": "ollama", "embed_model": "absent"}}, "absent"),
        ({"knowledge": {"embedder": "builtin", "model_dir": "nowhere"}}, "must hold"),
        ({"mcp_servers": {"notes": {"command": "no-such-program"}}}, "mcp_servers.notes.command"),
    ],
)
def test_each_fault_comes_with_its_fix(cli, config, fix):
    done = cli("doctor", config=config)
    assert done.returncode == 1
    assert fix in lines(done, "fault")[0]


def test_an_ollama_with_no_model_is_a_fault_unless_another_provider_answers(cli, ollama, openai_server):
    ollama.models.clear()
    assert "ollama pull" in lines(cli("doctor"), "fault")[0]
    done = cli(
        "doctor", config={"providers": {"lab": {"kind": "openai", "base_url": f"{openai_server.url}/v1"}}}
    )
    assert done.returncode == 0, done.stdout
    assert "ollama pull" in lines(done, "warning")[0]


@pytest.mark.parametrize(("setting", "fix"), [({}, "higher"), ({"context_length": 4096}, "Lower")])
def test_a_small_window_is_a_warning(cli, ollama, setting, fix):
    ollama.install("small:latest", window=2048)
    done = cli("doctor", config={"providers": {"ollama": setting}})
    (warning,) = lines(done, "warning")
    assert (done.returncode, "2,048 tokens" in warning, fix in warning) == (0, True, True)


def test_offline_contacts_no_remote_provider(cli):
    far = {"kind": "openai", "base_url": closed_port_url(), "remote": True, "api_key": "sk-secret"}
    done = cli("doctor", "--offline", config={"providers": {"far": far}})
    assert (done.returncode, "Not contacted" in done.stdout, "sk-secret" in done.stdout) == (0, True, False)


@pytest.mark.sqlite
def test_a_broken_config_and_a_damaged_store_are_both_reported(cli, scribble):
    cli("memory", "add", "I like tea")
    scribble()
    data, config = lines(cli("doctor", config={"offlin": True}), "fault")
    assert "agent-smith restore" in data
    assert "Did you mean `offline`?" in config


def test_providers_are_checked_though_the_data_folder_is_a_file(cli, data_dir):
    data_dir.write_text("oops")
    done = cli("doctor")
    assert "is not a folder" in lines(done, "fault")[0]
    assert any(line.startswith("provider ollama") for line in lines(done, "ok"))


def test_missing_folders_and_unreadable_files_are_named(cli, handbook):
    (handbook / "broken.pdf").write_text("no PDF")
    cli("--ingest", "--collection", "handbook", "--source", handbook)
    shutil.rmtree(handbook)
    folder, file = lines(cli("doctor"), "warning")
    assert f"{handbook} is missing" in folder
    assert "broken.pdf" in file

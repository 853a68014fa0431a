"""Getting, listing and removing built-in models."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
import pytest

from agent_smith.errors import SmithError
from agent_smith.providers.builtin import recommended
from agent_smith.providers.builtin.installed import installed_models, models_folder
from agent_smith.providers.builtin.pull import plan_pull
from tests.support import tiny_model
from tests.support.loopback import closed_port_url, eventually


@pytest.fixture
def weights(tmp_path):
    return tiny_model.write_gguf(tmp_path / "Tiny.gguf").read_bytes()


def pull(source, offline=False):
    return plan_pull(str(source), offline=offline).run(lambda _: None)


def refusal(source, **options):
    with pytest.raises(SmithError) as raised:
        pull(source, **options)
    return str(raised.value)


def test_safetensors_are_pulled_listed_asked_and_removed(cli, hub, tmp_path):
    tiny_model.write_safetensors(tmp_path / "published")
    hub.publish("acme/Tiny-1", tmp_path / "published")
    pulled = cli("models", "pull", "acme/Tiny-1")
    assert pulled.stdout == "builtin/tiny-1\n"
    assert "acme/Tiny-1: 2 MB, to be converted once. Licence: apache-2.0." in pulled.stderr
    assert "Downloading: 100%" in pulled.stderr
    assert cli("models", "list").stdout.split() == ["builtin/tiny-1", "1", "MB", "apache-2.0", "acme/Tiny-1"]
    assert cli("--model", "builtin/tiny-1", "--prompt", "hello").stdout == f"{tiny_model.ANSWER}\n"
    assert cli("models", "remove", "builtin/tiny-1").returncode == 0
    assert not [file for file in models_folder().rglob("*") if file.is_file() and file.stat().st_size]


def test_conversion_pairs_each_heads_rows_as_llama_cpp_rotates_them(tmp_path):
    original = tiny_model.write_safetensors(tmp_path / "tiny")
    converted = {tensor.name: tensor for tensor in gguf.GGUFReader(pull(tmp_path / "tiny").path).tensors}
    for name, first_rows in {"q": [0, 32, 1, 33], "k": [0, 32, 1, 33], "v": [0, 1, 2, 3]}.items():
        tensor = converted[f"blk.0.attn_{name}.weight"]
        second_head = gguf.dequantize(tensor.data, tensor.tensor_type)[64:68]
        expected = original[f"model.layers.0.self_attn.{name}_proj"][64:][first_rows]
        assert np.allclose(second_head, expected, atol=0.003)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"architectures": ["FalconForCausalLM"]}, "FalconForCausalLM"),
        ({"architectures": ["GraniteMoeHybridForCausalLM"], "layer_types": ["mamba"]}, "Mamba layers"),
    ],
)
def test_another_architecture_is_refused_by_name_before_its_weights_come(hub, tmp_path, changes, named):
    tiny_model.write_safetensors(tmp_path / "published", **changes)
    hub.publish("acme/other", tmp_path / "published")
    assert named in refusal("acme/other")
    assert hub.downloads == [("config.json", 0)]


def test_the_publishers_gguf_is_preferred_and_one_quantisation_is_chosen(hub, weights, monkeypatch):
    monkeypatch.setattr("agent_smith.providers.builtin.model_files._SMALL", 0)
    hub.repositories["acme/Tiny"] = {"model.safetensors": b"large", "config.json": b"{}"}
    names = ("t-F16.gguf", "mmproj-Q4_K_M.gguf", "t-Q4_K_M.gguf", "t-Q2_K.gguf", "t-Q8_0.gguf")
    hub.repositories["acme/Tiny-GGUF"] = dict.fromkeys(names, weights)
    assert pull("acme/Tiny").name == pull("acme/Tiny").name == "tiny"
    assert pull("https://huggingface.co/acme/Tiny-GGUF/blob/main/t-Q2_K.gguf").name == "t-q2_k"
    assert hub.downloads == [("t-Q4_K_M.gguf", 0), ("t-Q2_K.gguf", 0)]
    assert "It has: t-F16.gguf" in refusal("acme/Tiny-GGUF/t-Q3.gguf")


def test_all_parts_of_a_split_model_are_fetched(hub, weights):
    parts = [f"q8/big-0000{n}-of-00002.gguf" for n in (1, 2)]
    hub.repositories["acme/big"] = dict.fromkeys(parts, weights)
    model = pull(f"acme/big/{parts[1]}")
    assert (model.name, model.file, model.size) == ("big", "big-00001-of-00002.gguf", 2 * len(weights))


def test_a_broken_download_goes_on_where_it_stopped(hub, weights):
    hub.repositories["acme/tiny"], hub.cutting = {"tiny.gguf": weights}, True
    assert "goes on where it stopped" in refusal("acme/tiny")
    assert not installed_models()
    hub.cutting = False
    assert pull("acme/tiny").path.read_bytes() == weights
    assert hub.downloads[1][1] > 0


def test_a_damaged_download_is_not_installed_or_built_on(hub, weights):
    hub.repositories["acme/tiny"], hub.damaging = {"tiny.gguf": weights}, True
    assert "checksum" in refusal("acme/tiny")
    hub.damaging = False
    assert pull("acme/tiny").path.read_bytes() == weights


def test_the_disk_is_checked_first(hub, weights, monkeypatch):
    hub.repositories["acme/tiny"] = {"tiny.gguf": weights}
    usage = shutil.disk_usage(".")._replace(free=len(weights) - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "AGENT_SMITH_MODELS" in refusal("acme/tiny")
    assert not hub.downloads


def test_offline_takes_a_file_and_downloads_nothing(cli, hub, weights, tmp_path):
    hub.repositories["acme/tiny"] = {"tiny.gguf": weights}
    assert "runs offline" in cli("models", "pull", "acme/tiny", "--offline").stderr
    assert cli("models", "pull", "Tiny.gguf", "--offline").stdout == "builtin/tiny\n"
    (tmp_path / "Tiny.gguf").unlink()
    assert json.loads(cli("models", "list", "--json").stdout)[0]["size"] == len(weights)
    assert not hub.downloads


def test_bad_sources_are_refused_and_leave_what_is_installed(hub, weights, tmp_path):
    pull(tmp_path / "Tiny.gguf")
    files = {"text.gguf": b"hello", "cut.gguf": weights[:-5000], "quote.gguf": weights, "tiny.gguf": weights}
    (other := tmp_path / "other").mkdir()
    for name, data in files.items():
        (other / name).write_bytes(data)
    (tmp_path / "empty").mkdir()
    tiny_model.write_safetensors(tmp_path / "cut")
    with (tmp_path / "cut" / "model.safetensors").open("r+b") as file:
        file.truncate(50_000)
    expected = {
        other / "text.gguf": "is not a GGUF file",
        other / "cut.gguf": "cut short",
        other / "quote.gguf": "is taken",
        other / "tiny.gguf": "models remove tiny",
        tmp_path / "empty": "holds neither",
        tmp_path / "cut": "damaged or incomplete",
        "llama3.2": "Write OWNER/NAME",
        "": "Write OWNER/NAME",
        "acme/absent": "Check the spelling",
    }
    for source, said in expected.items():
        assert said in refusal(source)
    assert [model.path.read_bytes() for model in installed_models()] == [weights]


@pytest.mark.parametrize("name", ["..", ".unfinished", "", "absent"])
def test_remove_deletes_only_a_model(cli, weights, tmp_path, name):
    pull(tmp_path / "Tiny.gguf")
    assert "Installed: tiny" in cli("models", "remove", name).stderr
    assert installed_models()


@pytest.mark.parametrize(
    ("cores", "gpu", "memory", "name"),
    [
        (2, 0, 32, "granite-4.0-350m"),
        (8, 0, 16, "smollm3-3b"),
        (4, 8, 8, "smollm3-3b"),
        (8, 0, 4, "granite-4.0-350m"),
    ],
)
def test_the_recommendation_follows_the_machine(monkeypatch, cores, gpu, memory, name):
    machine = recommended.psutil.virtual_memory()._replace(total=memory << 30)
    monkeypatch.setattr(recommended.psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(recommended, "usable_cores", lambda: cores)
    monkeypatch.setattr(recommended, "_gpu_memory", lambda: gpu << 30)
    assert recommended.recommended_here.__wrapped__().name == name


def test_the_servers_download_outlives_its_request_and_is_cancelled_and_resumed(serve, hub, weights):
    hub.repositories["acme/tiny"], hub.stalling = {"tiny.gguf": weights}, True
    server = serve()
    server.http.post("/api/providers/builtin/pull", json={"model": "acme/tiny"})
    eventually(lambda: server.http.get("/api/pulls").json()[0]["progress"]["completed"], 120)
    assert server.http.post("/api/providers/builtin/pull", json={"model": "acme/other"}).status_code == 409
    assert server.http.delete("/api/providers/builtin/pull").json() == []
    hub.stalling = False
    assert server.pull("builtin", "acme/tiny")["progress"]["licence"] == "apache-2.0"
    assert hub.downloads[1][1] > 0
    assert server.ask("hello", model="builtin/tiny")["model"] == "builtin/tiny"
    assert server.http.delete("/api/builtin-models/tiny").json()["installed"] == []
    assert "models pull" in server.chat("hello", model="builtin/tiny").json()["error"]["message"]


def test_make_run_fetches_the_small_model_only_where_none_can_answer(config_file, hub, weights):
    def set_up(*flags, config=None):
        script = Path(__file__).parents[2] / "scripts" / "first_model.py"
        arguments = [sys.executable, script, "--config", config_file(config), *flags]
        return subprocess.run(arguments, capture_output=True, text=True, check=True).stderr

    no_ollama = {"providers": {"ollama": {"base_url": closed_port_url()}}}
    assert "answers quote your documents" in set_up(config=no_ollama)
    hub.repositories[recommended.SMALL.source] = {"small.gguf": weights}
    assert set_up() == set_up("--offline", config=no_ollama) == ""
    assert recommended.LARGER.source in set_up(config=no_ollama)
    assert [model.name for model in installed_models()] == [recommended.SMALL.name]


def test_the_terminal_asks_before_it_downloads(command, hub, weights):
    pexpect = pytest.importorskip("pexpect")
    hub.repositories = {model.source: {"model.gguf": weights} for model in recommended.RECOMMENDED}
    program, *arguments = command(config={"providers": {"ollama": {"base_url": closed_port_url()}}})
    for reply, model in (("n", "builtin/quote"), ("y", f"builtin/{recommended.recommended_here().name} ·")):
        with pexpect.spawn(
            program, arguments, encoding="utf-8", timeout=120, dimensions=(40, 200)
        ) as terminal:
            terminal.expect_exact("[y/N]")
            assert not hub.downloads
            terminal.sendline(reply)
            terminal.expect_exact(model)

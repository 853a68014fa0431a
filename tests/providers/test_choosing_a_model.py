"""Which model answers, and what happens when it cannot."""

import json

import aiohttp
import pytest

from agent_smith.config.schema import DEFAULT_URLS, ProviderConfig
from tests.support.loopback import closed_port_url, eventually
from tests.support.product import RunningServer


def hosted(openai_server):
    return {"base_url": openai_server.base_url, "remote": True, "model": "gpt-test"}


def listed(server):
    return {row["id"]: row for row in server.http.get("/v1/models").json()["data"]}


def test_the_list_has_chat_models_only_and_marks_cloud_ones(serve, ollama, openai_server):
    ollama.install("vectors:latest", "embedding")
    ollama.install("big:120b", remote_host="https://ollama.com:443")
    server = serve({"providers": {"lab": {"kind": "openai", "base_url": openai_server.base_url}}})
    eventually(lambda: len(listed(server)) == 4)
    assert {name: row["remote"] for name, row in listed(server).items()} == {
        "ollama/small:latest": False,
        "ollama/big:120b": True,
        "lab/gpt-test": False,
        "builtin/quote": False,
    }
    assert server.http.get("/v1/providers").json() == {
        "object": "list",
        "default": "ollama",
        "data": [
            {"id": "ollama", "model": "small:latest"},
            {"id": "lab", "model": "gpt-test"},
            {"id": "builtin", "model": "quote"},
        ],
    }


def test_a_newly_installed_model_appears_and_may_have_slashes(serve, ollama, monkeypatch):
    monkeypatch.setattr("agent_smith.providers.listing.LOCAL_MAX_AGE", 0.1)
    server = serve()
    listed(server)
    ollama.install("hf.co/org/repo:Q4_K_M")
    eventually(lambda: "ollama/hf.co/org/repo:Q4_K_M" in listed(server))
    for name in ("ollama/hf.co/org/repo:Q4_K_M", "hf.co/org/repo:Q4_K_M"):
        assert server.ask("hello", model=name)["model"] == "ollama/hf.co/org/repo:Q4_K_M"


def test_the_default_is_a_local_model_that_ollama_has(serve, ollama, openai_server):
    ollama.models.clear()
    ollama.install("big:cloud")
    ollama.install("vectors:latest", "embedding")
    ollama.install("mine:1b")
    assert serve({"providers": {"openai": hosted(openai_server)}}).ask("hello")["model"] == "ollama/mine:1b"


@pytest.fixture
def serve_with_only(tmp_path, data_dir):
    """A server whose config names no Ollama."""
    servers = []

    def start(**providers):
        config = {"providers": providers, "knowledge": {"embedder": "none", "shipped": False}}
        (tmp_path / "only.yaml").write_text(json.dumps(config))
        servers.append(RunningServer(tmp_path / "only.yaml", data_dir))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


def test_a_hosted_model_is_the_default_of_someone_who_set_up_no_other(serve_with_only, openai_server):
    assert serve_with_only(openai=hosted(openai_server)).ask("hello")["model"] == "openai/gpt-test"


def test_a_key_in_the_environment_sends_nothing_until_it_is_chosen(
    serve_with_only, openai_server, monkeypatch
):
    monkeypatch.setitem(DEFAULT_URLS, "openai", openai_server.base_url)
    monkeypatch.setattr(ProviderConfig, "is_remote", property(lambda self: self.kind == "openai"))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-meant-for-another-program")
    server = serve_with_only()
    answer = server.ask("hello")
    assert (answer["model"], openai_server.chats) == ("builtin/quote", [])
    said = answer["choices"][0]["message"]["content"]
    assert "`openai/gpt-4o-mini`" in said
    assert "is connected" not in said
    assert server.ask("hello", model="openai/gpt-4o-mini")["model"] == "openai/gpt-4o-mini"


def test_a_hosted_model_does_not_stand_in_for_an_ollama_that_was_never_up(serve, ollama, openai_server):
    ollama.stop()
    assert serve({"providers": {"openai": hosted(openai_server)}}).ask("hello")["model"] == "builtin/quote"


@pytest.mark.parametrize("default", ["ollama", "openai"])
def test_a_model_of_a_provider_that_has_gone_is_sent_nowhere(serve, ollama, openai_server, default):
    openai_server.models.append({"id": "meta/big"})
    server = serve({"default_provider": default, "providers": {"openai": hosted(openai_server)}})
    said = server.chat("hello", model="lab/big").json()["error"]["message"]
    assert "There is no provider lab" in said
    assert "ollama pull" not in said
    assert not (openai_server.chats or ollama.chats)
    assert server.chat("hello", model="meta/big:nitro").is_success == (default == "openai")


def test_ready_means_that_a_question_would_be_taken(serve, openai_server):
    openai_server.key = "right"
    server = serve()

    def state(**changes):
        server.http.put("/api/providers/lab", json={"kind": "openai", **changes})

        def checked():
            row = server.http.get("/api/providers").json()["providers"][1]
            return row["state"] != "checking" and row

        return eventually(checked)

    no_path = state(base_url=openai_server.url, api_key="right")
    assert no_path["state"] == "failing"
    assert no_path["error"].endswith(f"It is probably {openai_server.base_url}.")
    wrong_key = state(base_url=openai_server.base_url, api_key="wrong")
    assert (wrong_key["state"], wrong_key["error"]) == (
        "unauthorized",
        "lab refused the API key. Check its key.",
    )
    openai_server.models = None
    assert state(api_key="right")["state"] == "ready"
    assert [model["id"] for model in state(model="unlisted")["models"]] == ["lab/unlisted"]
    assert not openai_server.chats


def test_a_bare_name_goes_to_a_hosted_default_only_if_it_has_that_model(serve, ollama, openai_server):
    ollama.stop()
    server = serve({"providers": {"openai": hosted(openai_server)}})
    assert "Cannot reach ollama" in server.chat("hello", model="small").json()["error"]["message"]
    assert not openai_server.chats
    assert server.ask("hello", model="gpt-test")["model"] == "openai/gpt-test"


def test_a_local_model_that_goes_down_is_never_replaced_by_a_hosted_one(serve, ollama, openai_server):
    config = {"providers": {"openai": hosted(openai_server)}}
    serve(config).ask("hello")
    ollama.stop()
    server = serve(config)
    assert server.ask("hello")["model"] == "builtin/quote"
    for name in ("small", "ollama/small"):
        assert "ollama serve" in server.chat("hello", model=name).json()["error"]["message"]
    assert not openai_server.chats


def test_a_model_that_was_asked_for_fails_rather_than_being_stood_in_for(serve, ollama):
    missing = serve({"providers": {"ollama": {"model": "absent"}}}).chat("hello")
    assert missing.status_code == 404
    assert "`ollama pull absent:latest`, or choose one of: small:latest" in missing.json()["error"]["message"]
    down = serve({"default_provider": "ollama", "providers": {"ollama": {"base_url": closed_port_url()}}})
    assert down.chat("hello").json()["error"]["code"] == "provider_unreachable"


@pytest.mark.real_deadlines
def test_a_hanging_provider_delays_nothing_else(serve, ollama, openai_server, monkeypatch):
    monkeypatch.setattr("agent_smith.providers.endpoint.LOOKUP_TIMEOUT", aiohttp.ClientTimeout(total=3600))
    ollama.hanging = True
    server = serve({"providers": {"lab": {"kind": "openai", "base_url": openai_server.base_url}}})
    eventually(lambda: "lab/gpt-test" in listed(server))
    assert server.ask("hello")["model"] == "lab/gpt-test"

    def state():
        return server.http.get("/api/providers").json()["providers"][0]["state"]

    assert state() == "checking"
    ollama.stop()
    eventually(lambda: state() == "unreachable")


def test_offline_refuses_remote_models_and_does_not_contact_them(serve, ollama, openai_server):
    ollama.install("big:120b", remote_host="https://ollama.com:443")
    openai_server.hanging = True
    server = serve({"offline": True, "providers": {"openai": hosted(openai_server)}})
    eventually(lambda: listed(server).keys() == {"ollama/small:latest", "builtin/quote"})
    for name in ("openai/gpt-test", "ollama/big:120b", "ollama/unlisted:20b-cloud"):
        assert server.chat("hello", model=name).json()["error"]["code"] == "offline"
    embedding = server.http.post("/v1/embeddings", json={"model": "ollama/big:120b", "input": "text"})
    assert embedding.json()["error"]["code"] == "offline"
    assert not ollama.chats


def test_a_provider_added_in_the_page_is_kept_and_its_key_stays_with_its_address(serve, openai_server):
    settings = {"kind": "openai", "base_url": openai_server.base_url, "api_key": "sk-typed-in-the-page"}
    assert "sk-typed" not in serve().http.put("/api/providers/lab", json=settings).text
    server = serve()
    server.ask("hello", model="lab/gpt-test")
    server.http.put("/api/providers/lab", json={"base_url": f"{openai_server.base_url}/"})
    server.ask("hello", model="lab/gpt-test")
    assert [headers.get("authorization") for headers in openai_server.headers] == [
        "Bearer sk-typed-in-the-page",
        None,
    ]
    assert (
        "base_url"
        in server.http.put("/api/providers/lab", json={"base_url": "nowhere"}).json()["error"]["message"]
    )
    assert [row["name"] for row in server.http.delete("/api/providers/lab").json()["providers"]] == [
        "ollama",
        "builtin",
    ]


def test_pulling_shows_progress_and_failure(serve):
    server = serve()
    assert server.pull("ollama", "new")["progress"]["completed"] == 1000
    eventually(lambda: "ollama/new:latest" in listed(server))
    assert "file does not exist" in server.pull("ollama", "missing")["error"]


def test_a_vendor_without_a_key_is_sent_nothing(serve, ollama, openai_server, monkeypatch):
    monkeypatch.setitem(DEFAULT_URLS, "openai", openai_server.base_url)
    ollama.stop()
    server = serve({"providers": {"openai": {"api_key": "${OPENAI_API_KEY}", "remote": True}}})
    assert server.ask("hello")["model"] == "builtin/quote"
    assert "has no API key" in server.chat("hello", model="openai").json()["error"]["message"]
    assert (list(listed(server)), openai_server.chats) == (["builtin/quote"], [])


def test_settings_from_the_page_may_outlive_their_provider(serve, openai_server):
    before = serve({"providers": {"lab": {"kind": "openai", "base_url": openai_server.base_url}}})
    assert before.http.put("/api/providers/lab", json={"context_length": 2048}).status_code == 200
    before.stop()
    assert [row["id"] for row in serve().http.get("/v1/providers").json()["data"]] == ["ollama", "builtin"]


def test_neither_the_default_provider_nor_builtin_can_be_removed(serve, openai_server):
    serve().http.put("/api/providers/lab", json={"kind": "openai", "base_url": openai_server.base_url})
    server = serve({"default_provider": "lab"})
    assert "default_provider" in server.http.delete("/api/providers/lab").json()["error"]["message"]
    server.http.delete("/api/providers/builtin")
    assert server.ask("hello")["model"] == "lab/gpt-test"
    assert server.ask("hello", model="builtin/quote")["model"] == "builtin/quote"

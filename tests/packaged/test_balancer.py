"""The nginx block of docs/model-servers.md, in a real nginx, in front of hosts that fail on cue."""

from contextlib import ExitStack

import pytest

from tests.support.loopback import eventually
from tests.support.nginx import balancing
from tests.support.ollama import OllamaStandIn, Reply
from tests.support.product import frames

pytestmark = pytest.mark.packaged
TICKETS = [f"ticket {number}" for number in range(40)]  # enough that each host gets some


@pytest.fixture
def hosts(ollama):
    with OllamaStandIn() as second:
        yield ollama, second


@pytest.fixture
def replica(serve, hosts, tmp_path_factory):
    """Starts a server with an nginx of its own."""
    with ExitStack() as stack:

        def start():
            folder = tmp_path_factory.mktemp("nginx")
            balancer = stack.enter_context(balancing(folder, [host.url for host in hosts]))
            return serve(
                {"providers": {"ollama": {"base_url": balancer.url}}, "agent": {"read_ahead": False}}
            )

        yield start


def ask_all(server):
    for ticket in TICKETS:
        server.ask("hello", prompt_cache_key=ticket)


def test_conversations_spread_and_replicas_pick_the_same_host(replica, hosts):
    ask_all(replica())
    shares = [list(host.conversation_keys) for host in hosts]
    ask_all(replica())
    assert all(shares) and [host.conversation_keys for host in hosts] == [share * 2 for share in shares]


def test_requests_without_a_key_take_turns(replica, hosts):
    for host in hosts:
        host.install("vectors:latest", "embedding")
    client = replica().openai
    assert "ollama/small:latest" in {model.id for model in client.models.list()}
    embed = client.embeddings.create
    eventually(lambda: embed(model="ollama/vectors", input="a cat") and all(host.embeds for host in hosts))


@pytest.mark.parametrize("state", ["down", "busy"])
def test_the_other_host_takes_over(replica, hosts, state):
    server = replica()
    if state == "down":
        hosts[0].stop()
    hosts[0].default = Reply(status=503, error="server busy, please try again")
    ask_all(server)
    assert len(hosts[1].chats) == len(TICKETS)


def test_a_host_that_dies_midway_cuts_the_answer_and_that_is_said(replica, hosts):
    for host in hosts:
        host.default = Reply("Half of", ending="reset")
    assert frames(replica().chat("hello", stream=True))[-1]["error"]["code"] == "incomplete_answer"
    assert sum(len(host.chats) for host in hosts) == 1


def test_with_all_hosts_down_the_error_names_the_proxy(replica, hosts):
    server = replica()
    server.ask("hello")
    for host in hosts:
        host.stop()
    message = server.chat("hello", model="ollama/small").json()["error"]["message"]
    assert "from the proxy at http://127.0.0.1:" in message


def test_an_answer_arrives_as_it_is_written_and_leaving_stops_the_model(replica, hosts):
    for host in hosts:
        host.default = Reply(["First", " never"], gap=3600)
    body = {"stream": True, "messages": [{"role": "user", "content": "hello"}]}
    with replica().http.stream("POST", "/v1/chat/completions", json=body) as response:
        assert any("First" in line for line in response.iter_lines())
    eventually(lambda: any(host.cancelled for host in hosts))


def test_a_large_picture_passes(replica, hosts):
    for host in hosts:
        host.install("small:latest", "vision")
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 4_000_000}}
    replica().ask([{"role": "user", "content": [{"type": "text", "text": "hello"}, picture]}])
    (body,) = hosts[0].chats + hosts[1].chats
    assert len(body["messages"][-1]["images"][0]) == 4_000_000

"""Who may call the server."""

import re

import httpx2
import pytest

from agent_smith.server.guard import MAX_BODY

KEY = "a-long-access-key"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9090"}, 200),
        ({"host": "[::1]:9090"}, 200),
        ({"host": "chat.example.test", "origin": "https://chat.example.test"}, 200),
        ({"origin": "https://chat.example.test"}, 200),
        ({"host": "localhost:9090", "origin": "http://localhost:9090"}, 200),
        ({"host": "rebound.example.test"}, 403),
        ({"host": "localhost.example.test"}, 403),
        ({"host": "x@localhost"}, 403),
        ({"origin": "https://other.example.test"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(serve, headers, status):
    response = serve({"server": {"allowed_hosts": ["chat.example.test"]}}).http.get(
        "/v1/models", headers=headers
    )
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


def test_cors_is_only_for_the_configured_origins(serve):
    server = serve({"server": {"cors_origins": ["http://localhost:3000"], "api_key": KEY}})

    def preflight(origin):
        headers = {"origin": origin, "access-control-request-method": "POST"}
        return httpx2.options(f"{server.url}/v1/chat/completions", headers=headers, trust_env=False).headers

    assert preflight("http://localhost:3000")["access-control-allow-origin"] == "http://localhost:3000"
    assert "access-control-allow-origin" not in preflight("http://localhost:4000")
    assert server.http.get("/v1/models", headers={"origin": "http://localhost:3000"}).status_code == 200


@pytest.mark.parametrize("authorization", ["", "Bearer wrong", f"Basic {KEY}"])
def test_with_a_key_every_route_but_health_needs_it(serve, authorization):
    http = serve({"server": {"api_key": KEY}}).http
    statuses = {
        (method, path): http.request(
            method, re.sub(r"{.*?}", "1", path), headers={"authorization": authorization}
        ).status_code
        for path, methods in http.get("/openapi.json").json()["paths"].items()
        for method in methods
    }
    assert statuses.pop(("get", "/healthz")) == statuses.pop(("get", "/readyz")) == 200
    assert len(statuses) > 20
    assert set(statuses.values()) == {401}


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused(serve, chunked):
    pieces = [b" " * (1 << 20)] * (MAX_BODY // (1 << 20) + 1)
    content = iter(pieces) if chunked else b"".join(pieces)
    response = serve().http.post(
        "/v1/chat/completions", content=content, headers={"content-type": "application/json"}
    )
    assert (response.status_code, response.json()["error"]["code"]) == (413, "too_large")


@pytest.mark.parametrize("path", ["/assets/..%2Findex.html", "/assets/%00.js", "/assets/none.js", "/docs"])
def test_only_the_pages_own_files_are_served(serve, path):
    response = serve().http.get(path)
    assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found")

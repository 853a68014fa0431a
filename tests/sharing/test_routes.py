"""Walks the OpenAPI document: what each kind of key may call, and with which profile."""

import re

from fastapi import APIRouter

from agent_smith.server.access import MEMBER_ROUTES
from agent_smith.server.routes import status

# The least that each body with a `profile_id` needs.
BODIES = {
    "/v1/chat/completions": {"messages": [{"role": "user", "content": "/memories"}]},
    "/v1/responses": {"input": "/memories"},
    "/v1/rag/search": {"query": "pets", "collection": "memory"},
    "/v1/rag/remember": {"text": "I have a cat."},
    "/v1/rag/correction": {"question": "Which pet?", "correct_answer": "A cat."},
    "/v1/rag/forget": {"id": "1"},
}


def operations(holder):
    paths = holder.http.get("/openapi.json").json()["paths"]
    return {(method.upper(), path): one for path, methods in paths.items() for method, one in methods.items()}


def call(holder, method, path, **options):
    return holder.http.request(method, re.sub(r"{.*?}", "1", path), **options)


def code(response):
    return response.json()["error"]["code"] if response.is_error else None


def test_without_a_key_only_health_answers(server, operator):
    assert {route for route in operations(operator) if call(server, *route).status_code != 401} == {
        ("GET", "/healthz"),
        ("GET", "/readyz"),
    }
    assert server.http.get("/openapi.json").status_code == 401


def test_a_member_is_refused_every_route_that_is_not_listed_for_members(red, operator):
    routes = operations(operator).keys() - {("GET", "/healthz"), ("GET", "/readyz")}
    refused = {route for route in routes if code(call(red, *route)) == "operator_only"}
    assert routes - refused == {(method, path.replace(":path", "")) for method, path in MEMBER_ROUTES}
    assert refused >= {
        ("POST", "/api/collections/{name}/folders"),
        ("DELETE", "/api/collections/{name}/folders/{folder_id}"),
        ("PUT", "/api/providers/{name}"),
        ("DELETE", "/api/providers/{name}"),
        ("POST", "/api/providers/{name}/pull"),
        ("GET", "/metrics"),
    }
    assert not {call(operator, *route).status_code for route in refused} & {401, 403}


def test_a_new_route_is_the_operators(serve, join, monkeypatch):
    monkeypatch.setattr(status, "router", APIRouter())
    status.router.get("/api/brand-new")(lambda: "hello")
    server = serve()
    holders = [join(server, "admin", operator=True), join(server, "red"), server]
    assert [holder.http.get("/api/brand-new").status_code for holder in holders] == [200, 403, 401]


def test_profile_id_in_a_query_crosses_for_no_key(red, operator):
    routes = [
        route
        for route, one in operations(operator).items()
        if any(parameter["name"] == "profile_id" for parameter in one.get("parameters", ()))
    ]
    assert len(routes) > 30
    for holder in (red, operator):
        codes = {code(call(holder, *route, params={"profile_id": "blue"})) for route in routes}
        assert codes - {"operator_only"} == {"foreign_profile"}


def test_profile_id_in_a_body_crosses_for_no_key(red, operator):
    schemas = operator.http.get("/openapi.json").json()["components"]["schemas"]
    taking = [
        f"schemas/{name}'" for name, one in schemas.items() if "profile_id" in one.get("properties", ())
    ]
    paths = {
        path
        for (_, path), one in operations(operator).items()
        if any(name in str(one.get("requestBody")) for name in taking)
    }
    assert paths == BODIES.keys()
    for path, body in BODIES.items():
        for holder in (red, operator):
            assert code(holder.http.post(path, json={**body, "profile_id": "blue"})) == "foreign_profile"
        assert code(red.http.post(path, json={**body, "profile_id": "red"})) != "foreign_profile"

"""Requests generated from the OpenAPI document, valid and invalid. None may end in a server error."""

from collections import Counter

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.breaking.documents import EMBEDDED, settled, upload
from tests.breaking.process import size
from tests.support.page_client import Chat

EXAMPLES = size("EXAMPLES", 3)  # of each kind, for each operation


def real_names(server):
    """Made-up ids end at a 404, so most requests get ones that exist."""
    chat = Chat(server)
    memory = server.http.post("/v1/rag/remember", json={"text": "I keep bees"}).json()["chunk"]["id"]
    upload(server, 1).raise_for_status()
    settled(server)
    return {
        "conversation_id": chat.id,
        "message_id": chat.ask("Hello")["id"],
        "memory_id": memory,
        "name": "notes",
    }


def make_real(case, names):
    if case.path.startswith("/api/providers"):
        names = {"name": "ollama"}
    case.path_parameters = {key: names.get(key, value) for key, value in case.path_parameters.items()}
    case.query.pop("profile_id", None)
    if isinstance(case.body, dict):
        known = {"model": "ollama/small:latest", "parent_id": 2, "collections": None, "collection": None}
        case.body |= {key: known[key] for key in known.keys() & case.body.keys()}


def confine(case, folder, url):
    """No generated path is read, and no generated address is called."""
    if case.path.endswith("/folders"):
        case.body = {"path": str(folder)}
    if case.path.endswith("/addresses"):
        case.body = {"url": url}
    if case.path == "/api/providers/{name}":
        case.body = {**(case.body if isinstance(case.body, dict) else {}), "base_url": url, "kind": "ollama"}
        case.media_type = "application/json"
        if case.method.upper() == "DELETE":  # what is left of a vendor's provider is its public address
            case.path_parameters = {"name": "spare"}


@pytest.mark.timeout(300 + EXAMPLES * 30)
def test_no_request_ends_in_a_server_error(serve, embedding_ollama, handbook, caplog):
    server = serve(EMBEDDED)
    schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
    operations = [result.ok() for result in schema.get_all_operations()]
    names, statuses, failures = real_names(server), [], {}

    def send(case, real):
        if real:
            make_real(case, names)
        confine(case, handbook, embedding_ollama.url)
        response = case.call(base_url=server.url, timeout=60, allow_redirects=False)
        statuses.append(response.status_code)
        if response.status_code >= 500 or b'"internal_error"' in response.content:
            failures[case.operation.label] = (response.request.url, case.body, response.content[-300:])

    for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
        for mode in GenerationMode:
            cases = given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, True, False]))
            lenient = settings(
                max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
            )
            try:
                lenient(cases(lambda case, real: send(case, real)))()
            except Unsatisfiable:  # it takes no input that could be wrong
                assert mode is GenerationMode.NEGATIVE
    print(len(operations), "operations,", len(statuses), "requests:", Counter(statuses).most_common())
    assert not failures
    assert [record.getMessage() for record in caplog.records if record.exc_info] == []
    assert statuses.count(200) > len(operations) // 2

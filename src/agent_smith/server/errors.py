"""Every failure leaves in OpenAI's error envelope."""

import logging

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from agent_smith.config.load import path_of
from agent_smith.errors import (
    DiskFullError,
    InvalidRequestError,
    ProviderError,
    RateLimitError,
    SmithError,
    is_disk_full,
)

log = logging.getLogger(__name__)

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def envelope(error: SmithError) -> dict[str, object]:
    kind = _TYPES.get(error.status, "invalid_request_error" if error.status < 500 else "server_error")
    message = str(error).encode(errors="replace").decode()
    return {"error": {"message": message, "type": kind, "param": error.param, "code": error.code}}


def error_response(error: SmithError) -> Response:
    headers = {"www-authenticate": "Bearer"} if error.status == 401 else {}
    if isinstance(error, ProviderError) and not isinstance(error, RateLimitError):
        headers["x-should-retry"] = "false"  # we have retried what can be; the SDKs obey this
    return Response(orjson.dumps(envelope(error)), error.status, headers, "application/json")


def as_shown(error: Exception) -> SmithError:
    if is_disk_full(error) or is_disk_full(error.__cause__):
        error = DiskFullError()
    if isinstance(error, SmithError):
        if error.status >= 500 and error.status != 503:  # those would come with every request or probe
            log.warning("%s", error)
        return error
    if isinstance(error, RequestValidationError):
        return _invalid(error)
    if isinstance(error, HTTPException):
        if isinstance(error.__cause__, SmithError):  # FastAPI wraps what reading the body raised
            return error.__cause__
        shown = SmithError(error.detail, code="not_found" if error.status_code == 404 else "invalid_request")
        shown.status = error.status_code
        return shown
    return SmithError("The request failed inside agent-smith. Its log has the details.")


def handle_errors(server: FastAPI) -> None:
    async def respond(_request: Request, error: Exception) -> Response:
        response = error_response(as_shown(error))
        if isinstance(error, OSError) and not is_disk_full(error):
            log.error("A request failed", exc_info=error)
        if isinstance(error, HTTPException):
            response.headers.update(error.headers or {})
        elif not isinstance(error, SmithError | RequestValidationError):
            response.headers["connection"] = "close"  # uvicorn closes it, under a client's next request
        return response

    for kind in (SmithError, RequestValidationError, HTTPException, OSError, Exception):
        server.add_exception_handler(kind, respond)


def _invalid(error: RequestValidationError) -> InvalidRequestError:
    """Never quotes the input, which may hold a key."""
    # Of the branches of a union, the one that got furthest is the one that was meant.
    fault = max(error.errors(), key=lambda fault: len(fault["loc"]))
    if fault["type"] == "json_invalid":
        return InvalidRequestError(f"The body is not valid JSON: {fault['ctx']['error']}.")
    path = ".".join(path_of(fault["loc"][1:]))
    if not path:
        return InvalidRequestError(
            "The body must be a JSON object, sent with Content-Type: application/json."
        )
    return InvalidRequestError(f"`{path}`: {fault['msg'].removeprefix('Value error, ')}.", param=path)

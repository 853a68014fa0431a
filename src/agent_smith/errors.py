"""Failures that users are shown. Each message names the cause and, where there is one, the fix."""

import errno


class SmithError(Exception):
    """`status` is the HTTP status, `code` a stable name, `param` the request field at fault."""

    status = 500
    code = "internal_error"

    def __init__(self, message: str, *, code: str | None = None, param: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.param = param


class ConfigError(SmithError):
    code = "invalid_config"


class StoreError(SmithError):
    code = "store_error"


class StoreUnreachableError(StoreError):
    status = 503
    code = "database_unreachable"

    def __init__(self, reason: str) -> None:
        """The reason may name hosts and users, so it is for the operator only."""
        super().__init__("The database cannot be reached. Try again in a moment.")
        self.reason = reason


class DiskFullError(StoreError):
    status = 507
    code = "disk_full"

    def __init__(self) -> None:
        super().__init__("The disk is full, so this was not saved. Free some space, then try again.")


def is_disk_full(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


class InvalidRequestError(SmithError):
    status = 400
    code = "invalid_request"


class ContextOverflowError(InvalidRequestError):
    code = "context_length_exceeded"


class UnauthorizedError(SmithError):
    status = 401
    code = "invalid_api_key"


class ForbiddenError(SmithError):
    status = 403
    code = "forbidden"


class NotFoundError(SmithError):
    status = 404
    code = "not_found"


class ConflictError(SmithError):
    status = 409
    code = "conflict"


class TooLargeError(SmithError):
    status = 413
    code = "too_large"


class NotReadyError(SmithError):
    status = 503
    code = "not_ready"


class ProviderError(SmithError):
    status = 502
    code = "provider_error"


class RateLimitError(ProviderError):
    status = 429
    code = "rate_limit_exceeded"

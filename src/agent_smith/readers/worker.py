"""The child process that runs parsers: a line of JSON in, a line of JSON out, until its input closes."""

import faulthandler
import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from agent_smith.readers import limits
from agent_smith.readers.document import File, UnreadableError
from agent_smith.readers.formats import format_of


def _limit_resources() -> None:
    sys.setrecursionlimit(10 * limits.MAX_DEPTH)
    if sys.platform != "win32":
        import resource

        os.nice(5)  # a chat comes first
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MAX_PARSER_MEMORY,) * 2)


def _parse(file: File, page_request: dict[str, Any] | None) -> dict[str, Any]:
    kind = format_of(file)
    try:
        if page_request:
            from agent_smith.readers.pdf.page_picture import draw

            return asdict(draw(file, **page_request))
        document = kind.parse(file)
        limits.check_size(len(document.text), kind.max_text, "The file's text")
        return asdict(document)
    except UnreadableError as error:
        refusal = error
    except RecursionError:
        refusal = limits.too_deep()
    except MemoryError:
        refusal = UnreadableError("Reading it takes too much memory. Split the file.", code="too_large")
    except (PermissionError, FileNotFoundError) as error:
        refusal = UnreadableError(f"The file cannot be opened: {error.strerror}.", code="inaccessible")
    except Exception as error:  # noqa: BLE001 - a damaged file can make a parser raise anything
        refusal = UnreadableError(
            f"This is a damaged {kind.label} file, or not one at all ({str(error)[:200]}). "
            "Open it and save it again."
        )
    return {"error": str(refusal), "code": refusal.code}


def main(stall_seconds: float) -> None:
    def restart_watchdog() -> None:
        # This watchdog needs neither the GIL nor a living parent.
        faulthandler.dump_traceback_later(stall_seconds, exit=True)

    _limit_resources()
    # Whatever a library prints must not mix with the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for request in sys.stdin.buffer:
        path, name, scratch, page_request = json.loads(request)
        restart_watchdog()
        reply = _parse(File(Path(path), name, Path(scratch), restart_watchdog), page_request)
        faulthandler.cancel_dump_traceback_later()
        replies.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
        replies.flush()


if __name__ == "__main__":
    main(float(sys.argv[1]))

"""The limits on one file. docs/formats.md states them."""

from agent_smith.readers.document import UnreadableError

MB = 1024 * 1024

MAX_FILE_BYTES = 256 * MB
MAX_TEXT_BYTES = 64 * MB  # a text format on disk, and the text that any format yields
MAX_TABLE_BYTES = 128 * MB  # the same for CSV and spreadsheets: a million rows of ten columns
MAX_UNPACKED_BYTES = 512 * MB
MAX_ARCHIVE_MEMBERS = 20_000
MAX_MAILBOX_BYTES = 64 * 1024 * MB
MAX_NESTED_FILES = 5  # such as a PDF in a zip in a mail in a mailbox
MAX_TABLE_CELLS = 10_000_000
MAX_DEPTH = 500
MAX_PARSER_MEMORY = 4096 * MB
STALL_SECONDS = 60.0


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UnreadableError(
            f"{what} is over the limit of {limit // MB} MB. Split it into smaller files.", code="too_large"
        )


def check_cells(count: int) -> None:
    if count > MAX_TABLE_CELLS:
        raise UnreadableError(
            f"A table has over {MAX_TABLE_CELLS:,} cells. Split it, or clear stray cells far from it.",
            code="too_large",
        )


def too_deep() -> UnreadableError:
    return UnreadableError(f"The content is nested more than {MAX_DEPTH} levels deep.", code="too_deep")

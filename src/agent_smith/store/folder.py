"""What lies in the data folder, and keeping it from other users of the machine."""

from contextlib import suppress
from pathlib import Path

from agent_smith.errors import StoreError

FILE_NAME = "agent-smith.db"
UPLOADS, INDEXES = "uploads", "indexes"
LOCKED = f"{FILE_NAME}.locked"  # says that there have been access keys, even if the SQLite file is lost
LOCKED_BY_DATABASE = f"{LOCKED}-database"  # the same for PostgreSQL, should database_url come to name another
PRIVATE_TURNS = f"{FILE_NAME}.web-off"


def prepare(folder: Path, *, with_store: bool = True) -> None:
    """Makes what is missing, and closes what a copy or an unpacking left open to others."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if with_store and not (folder / FILE_NAME).exists():
            (folder / FILE_NAME).touch(mode=0o600)
        for name in (UPLOADS, INDEXES) if with_store else (INDEXES,):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        ours = own_entries(folder)
        # A folder that holds other things too, such as a home or a project, is left as it is.
        alone = {*ours, folder / "docs"}.issuperset(folder.iterdir())
    except OSError as error:
        raise StoreError(
            f"Cannot use {folder} as the data folder: {error.strerror}. Choose another with --data-dir."
        ) from error
    for path in [folder, *ours] if alone else ours:
        with suppress(OSError):  # gone meanwhile, or on a disk without permissions; `doctor` tells
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


def own_entries(folder: Path) -> list[Path]:
    copies = [*folder.glob("agent-smith.*.db*"), *folder.glob("before-restore-*.zip")]
    return [*folder.glob(f"{FILE_NAME}*"), *copies, folder / UPLOADS, folder / INDEXES]

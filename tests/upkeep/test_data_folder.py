"""Privacy, and migrations, which are tried on a copy of the package that has one more data format."""

import shutil
import stat
import sys
from pathlib import Path

import pytest

import agent_smith
from agent_smith.store import open_database
from agent_smith.store.database import FORMAT
from tests.support.page_client import Chat

pytestmark = pytest.mark.sqlite

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
MIGRATION = """
import os
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{next}", "{last}"

def upgrade():
    with op.batch_alter_table("conversations", recreate="always") as table:
        table.add_column(sa.Column("colour", sa.String, server_default="red"))
    op.execute("UPDATE conversations SET title = 'migrated'")
    {last_step}
"""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def chatted(serve):
    server = serve()
    Chat(server).ask("Tell me about herons")
    server.stop()


@pytest.fixture
def next_version(cli, tmp_path):
    package = shutil.copytree(
        Path(agent_smith.__file__).parent,
        tmp_path / "next" / "agent_smith",
        ignore=shutil.ignore_patterns("static", "corpora"),
    )
    database = package / "store" / "database.py"
    database.write_text(database.read_text().replace(f"FORMAT = {FORMAT}", f"FORMAT = {FORMAT + 1}"))

    def run(*arguments, last_step=""):
        migration = MIGRATION.format(next=FORMAT + 1, last=FORMAT, last_step=last_step)
        (package / "store/migrations/versions/next.py").write_text(migration)
        return cli(*arguments, env={"PYTHONPATH": str(package.parent)})

    return run


@pytest.mark.parametrize(
    ("last_step", "status", "said"),
    [
        ("op.execute('DROP TABLE absent')", 1, "no such table: absent. It is as it was."),
        ("op.execute('DELETE FROM conversations')", 1, "would lose its row in conversations"),
        ("os._exit(9)", 9, ""),
    ],
)
def test_a_migration_copies_first_and_is_all_or_nothing(
    chatted, next_version, data_dir, dump, sql, last_step, status, said
):
    before = dump()
    copy = data_dir / f"agent-smith.format-{FORMAT}.db"
    done = next_version("export", last_step=last_step)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr
    assert dump() == dump(copy) == before

    assert "Tell me about herons" in next_version("export").stdout
    assert sql("SELECT title, colour FROM conversations") == [("migrated", "red")]
    assert dump(copy) == before


def test_a_later_version_restores_an_earlier_backup(chatted, cli, next_version, sql):
    backup = cli("backup").stdout.strip()
    assert next_version("restore", backup).returncode == 0
    assert sql("SELECT colour, count(*) FROM conversations JOIN messages") == [("red", 2)]


def test_a_newer_format_is_refused_and_left_alone(chatted, cli, dump, sql):
    backup = cli("backup").stdout.strip()
    sql(f"PRAGMA user_version = {FORMAT + 1}")
    before = dump()
    for arguments in (["--prompt", "hello"], ["backup"], ["restore", backup], ["doctor"]):
        done = cli(*arguments)
        assert (done.returncode, "Upgrade agent-smith" in done.stdout + done.stderr) == (1, True)
    assert dump() == before


@posix_only
def test_the_folder_and_backups_are_private_even_after_a_careless_copy(chatted, cli, data_dir):
    assert (mode(data_dir), mode(data_dir / "agent-smith.db")) == (0o700, 0o600)
    for path in (data_dir, *data_dir.iterdir()):
        path.chmod(mode(path) | 0o055)
    open_database(data_dir).close()
    assert not [path for path in (data_dir, *data_dir.iterdir()) if mode(path) & 0o077]
    assert mode(Path(cli("backup").stdout.strip())) == 0o600


@posix_only
def test_a_folder_with_other_things_in_it_keeps_its_permissions_and_still_hides_the_data(serve, data_dir):
    data_dir.mkdir()
    data_dir.chmod(0o755)
    (data_dir / "thesis.tex").touch()
    server = serve()
    server.http.post("/api/collections/notes/upload", files={"files": ("a.md", "Secret.")}).raise_for_status()
    assert mode(data_dir) == 0o755
    assert {path.name for path in data_dir.iterdir() if mode(path) & 0o077} <= {"thesis.tex"}

"""Data format 2."""

import re
from itertools import count
from pathlib import PurePath
from posixpath import splitext

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if on_sqlite:
        _create_documents("new_documents")
        _keep_namesakes_apart()
        _index_signs_in_conversations()
    else:  # no earlier format was used on PostgreSQL, so there are no rows to keep
        op.execute("DROP TABLE documents CASCADE")
        _create_documents("documents")
        op.create_foreign_key(
            "fk_passages_document_id", "passages", "documents", ["document_id"], ["id"], ondelete="CASCADE"
        )
    _index_documents()
    _list_skipped_files()
    _keep_mail_threads_and_attached_pdfs()
    _keep_responses()
    _keep_section_summaries()
    _number_lines_of_code()
    if not on_sqlite:
        _match_sqlite()
        _share_between_replicas()


def _create_documents(name: str) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("collection_id", sa.String(), nullable=False),
        sa.Column("origin", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("signature", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("waiting", sa.String(), nullable=True),
        sa.Column("original", sa.String(), nullable=True),
        sa.Column("url", sa.String(), nullable=True),
        sa.Column("container_id", sa.Integer(), nullable=True),
        sa.Column("reader_version", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("included", sa.Boolean(), nullable=False, server_default="0"),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("warnings", sa.JSON(), nullable=False),
        sa.Column("first_passage", sa.BigInteger(), nullable=False),
        sa.Column("passage_count", sa.Integer(), nullable=False),
        sa.Column("page_starts", sa.JSON(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["collection_id"], ["collections.id"], name=op.f("fk_documents_collection_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["container_id"], ["documents.id"], name=op.f("fk_documents_container_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_documents")),
        sqlite_autoincrement=True,
    )


def _keep_namesakes_apart() -> None:
    """`name` takes over what `source` held, and `source` becomes unique in its collection."""
    op.execute(
        "INSERT INTO sqlite_sequence SELECT 'new_documents', seq"
        " FROM sqlite_sequence WHERE name = 'documents'"
    )
    # Of a signature only the device stays. Each file of a folder is then read again, and checked for secrets.
    op.execute(
        "INSERT INTO new_documents SELECT id, collection_id, origin, source, source,"
        " substr(signature, 1, instr(signature, ':')), CASE origin WHEN 'shipped' THEN digest ELSE '' END,"
        " waiting, NULL, NULL, NULL, 0, 0,"
        " error, warnings, first_passage, passage_count, page_starts, text FROM documents"
    )
    op.execute("PRAGMA secure_delete = ON")  # or a file removed later would live on in the old table's pages
    op.drop_table("documents")
    op.rename_table("new_documents", "documents")

    connection = op.get_bind()
    rows = connection.exec_driver_sql(
        "SELECT documents.id, documents.collection_id, name, path FROM documents"
        " LEFT JOIN folders ON origin = CAST(folders.id AS TEXT) ORDER BY documents.id"
    ).all()
    taken, seen = {(row.collection_id, row.name) for row in rows}, set()
    for document_id, collection_id, name, folder in rows:
        if (collection_id, name) in seen:
            stem, extension = splitext(name)
            numbered = (f"{stem} ({number}){extension}" for number in count(2))
            place = PurePath(folder or "")
            source = f"{(place.parent if place.name == name else place).name}/{name}"
            while source.startswith("/") or (collection_id, source) in taken:
                source = next(numbered)
            taken.add((collection_id, source))
            connection.exec_driver_sql("UPDATE documents SET source = ? WHERE id = ?", (source, document_id))
        seen.add((collection_id, name))


def _index_documents() -> None:
    op.create_index(
        "ix_documents_collection_id_source", "documents", ["collection_id", "source"], unique=True
    )
    op.create_index("ix_documents_collection_id_name", "documents", ["collection_id", "name"])
    op.create_index("ix_documents_container_id", "documents", ["container_id"])


def _list_skipped_files() -> None:
    op.create_table(
        "skipped_files",
        sa.Column("folder_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("signature", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["folder_id"], ["folders.id"], name=op.f("fk_skipped_files_folder_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("folder_id", "name", name=op.f("pk_skipped_files")),
    )


def _keep_mail_threads_and_attached_pdfs() -> None:
    op.create_table(
        "mails",
        sa.Column("document_id", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.String(), nullable=False),
        sa.Column("replies_to", sa.String(), nullable=False),
        sa.Column("quoted_digest", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name=op.f("fk_mails_document_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("document_id", name=op.f("pk_mails")),
    )
    op.create_index("ix_mails_message_id", "mails", ["message_id"])
    op.create_table(
        "attached_pdfs",
        sa.Column("conversation", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation"],
            ["conversations.number"],
            name=op.f("fk_attached_pdfs_conversation"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("conversation", "digest", name=op.f("pk_attached_pdfs")),
    )


def _index_signs_in_conversations() -> None:
    """So that a search tells C++ and C# from C; see `conversations/search.py`."""
    connection = op.get_bind()
    letters = str.maketrans("+#", "\uf8f0\uf8f1")
    candidates = connection.exec_driver_sql("SELECT rowid FROM conversation_search WHERE text GLOB '*[+#]*'")
    for row in candidates.scalars().all():
        read = connection.exec_driver_sql("SELECT text FROM conversation_search WHERE rowid = ?", (row,))
        text, changes = re.subn(
            r"(?<=\w)[+#]+", lambda signs: f"\x01{signs[0].translate(letters)}\x01", read.scalar_one()
        )
        if changes:
            connection.exec_driver_sql("UPDATE conversation_search SET text = ? WHERE rowid = ?", (text, row))


def _keep_responses() -> None:
    op.create_table(
        "responses",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("profile", sa.String(), nullable=False),
        sa.Column("previous_id", sa.String(), nullable=True),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("messages", sa.JSON(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_responses")),
    )
    op.create_index("ix_responses_profile", "responses", ["profile"])
    op.create_index("ix_responses_created_at", "responses", ["created_at"])


def _number_lines_of_code() -> None:
    for column in ("first_line", "last_line"):
        op.add_column("passages", sa.Column(column, sa.Integer(), nullable=True))


def _keep_section_summaries() -> None:
    op.create_table(
        "section_summaries",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("profile", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("passage", sa.Integer().with_variant(sa.BigInteger(), "postgresql"), nullable=True),
        sa.Column("conversation", sa.Integer(), nullable=True),
        sa.Column("read_whole", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["passage"], ["passages.id"], name=op.f("fk_section_summaries_passage"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["conversation"],
            ["conversations.number"],
            name=op.f("fk_section_summaries_conversation"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_section_summaries")),
    )
    for column in ("passage", "conversation"):
        op.create_index(f"ix_section_summaries_{column}", "section_summaries", [column])


def _match_sqlite() -> None:
    """Names sort by their characters, in any locale, and may be longer than a B-tree's entry of 2.7 kB."""
    for table, column in (("collections", "name"), ("documents", "source"), ("skipped_files", "name")):
        op.execute(f'ALTER TABLE {table} ALTER {column} TYPE varchar COLLATE "C"')
    for statement in (
        "DROP INDEX ix_documents_collection_id_source, ix_documents_collection_id_name, ix_mails_message_id",
        "CREATE UNIQUE INDEX ix_documents_collection_id_source ON documents (collection_id, md5(source))",
        "CREATE INDEX ix_documents_source ON documents USING hash (source)",
        "CREATE INDEX ix_documents_name ON documents USING hash (name)",
        "CREATE INDEX ix_mails_message_id ON mails USING hash (message_id)",
        "ALTER TABLE conversations DROP CONSTRAINT uq_conversations_profile_origin",
        "CREATE UNIQUE INDEX uq_conversations_profile_origin ON conversations (profile, md5(origin))",
        "CREATE INDEX ix_conversations_origin ON conversations USING hash (origin)",
        "ALTER TABLE skipped_files DROP CONSTRAINT pk_skipped_files",
        "CREATE UNIQUE INDEX pk_skipped_files ON skipped_files (folder_id, md5(name))",
        "ALTER TABLE skipped_files REPLICA IDENTITY FULL",
    ):
        op.execute(statement)
    op.create_table(
        "conversation_search",
        sa.Column("rowid", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
    )


def _share_between_replicas() -> None:
    """With SQLite these lie in the data folder, or in the one server's memory."""
    op.create_table(
        "upload_pieces",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("saved_at", sa.Float(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "asked_questions",
        sa.Column("digest", sa.LargeBinary(), primary_key=True),
        sa.Column("sent", sa.Boolean(), nullable=False),
        sa.Column("own_material", sa.Boolean(), nullable=False),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False, index=True),
    )
    op.create_table(
        "short_lived",
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False, index=True),
        prefixes=["UNLOGGED"],
    )
    op.create_table(
        "answer_events",
        sa.Column("conversation", sa.String(), primary_key=True),
        sa.Column("began_at", sa.Float(), primary_key=True),
        sa.Column("reaches", sa.Integer(), primary_key=True),
        sa.Column("by_operator", sa.Boolean(), nullable=False),
        sa.Column("events", sa.LargeBinary(), nullable=False),
        sa.Column("written_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
        prefixes=["UNLOGGED"],
    )

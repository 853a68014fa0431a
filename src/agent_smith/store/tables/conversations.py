from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
    event,
)

from agent_smith.store.tables import metadata

MAX_MESSAGES = 2**24 - 1  # in one conversation

conversations = Table(
    "conversations",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("profile", String, nullable=False),
    Column("origin", String, nullable=False),
    Column("title", Text, nullable=False),
    Column("pinned", Boolean, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("updated_at", Float, nullable=False),
    Column("deleted_at", Float, index=True),
    Column("leaf_id", Integer),
    Column("settings", JSON, nullable=False),
    UniqueConstraint("profile", "origin"),
    Index(None, "profile", "deleted_at", "pinned", "updated_at"),
)

messages = Table(
    "messages",
    metadata,
    Column("conversation", ForeignKey("conversations.number", ondelete="CASCADE"), primary_key=True),
    Column("id", Integer, primary_key=True),
    Column("parent_id", Integer),
    Column("role", String, nullable=False),
    Column("created_at", Float, nullable=False),
    Column("status", String, nullable=False),
    Column("private", Boolean),
    Column("answer", JSON(none_as_null=True)),
    Column("parts", JSON, nullable=False),
)


def _for_each_message(name: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        Column("conversation", Integer, primary_key=True),
        Column("message", Integer, primary_key=True),
        *columns,
        ForeignKeyConstraint(
            ["conversation", "message"], ["messages.conversation", "messages.id"], ondelete="CASCADE"
        ),
    )


receipts = _for_each_message("receipts", Column("receipt", JSON, nullable=False))

# Which answers hold a copy of which memory, so that forgetting reads no others.
memory_uses = _for_each_message("memory_uses", Column("memory", String, primary_key=True, index=True))

# An answer that was under way when a memory was forgotten must not write it back.
memory_scrubs = Table(
    "memory_scrubs",
    metadata,
    Column("memory", String, primary_key=True),
    Column("scrubbed_at", Float, nullable=False),
)

attached_pdfs = Table(
    "attached_pdfs",
    metadata,
    Column("conversation", ForeignKey("conversations.number", ondelete="CASCADE"), primary_key=True),
    Column("digest", String, primary_key=True),  # of the attachment's text
    Column("content", LargeBinary, nullable=False),
)

# Marks count as letters, or words in Indic scripts would fall apart.
SEARCH_TABLE = (
    "CREATE VIRTUAL TABLE conversation_search USING fts5"
    """(text, tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co M*'")"""
)


@event.listens_for(conversations, "after_create")
def _create_search_table(_table: Table, connection: Connection, **_options: object) -> None:
    connection.exec_driver_sql(SEARCH_TABLE)

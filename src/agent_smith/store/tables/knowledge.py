from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    UniqueConstraint,
)

from agent_smith.store.tables import metadata

collections = Table(
    "collections",
    metadata,
    # Random, and the name of the index's folder: a new collection never meets an old index.
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False),
    Column("shipped", Boolean, nullable=False),
    Column("enabled", Boolean, nullable=False, default=True),
    Column("paused", Boolean, nullable=False, default=False),
    # Rises with every change of passages. An index is current when it carries this number.
    Column("revision", BigInteger, nullable=False, default=0),
    Column("owner", String, nullable=False, default=""),  # a profile, or empty if it is shared
    UniqueConstraint("owner", "name"),
)

folders = Table(
    "folders",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("path", String, nullable=False),  # a folder or a single file
    Column("dropped", Boolean, nullable=False),  # found under docs/rag
    Column("identity", String),  # device and inode when last read; tells unmounted from emptied
    sqlite_autoincrement=True,
)

skipped_files = Table(
    "skipped_files",
    metadata,
    Column("folder_id", ForeignKey("folders.id", ondelete="CASCADE"), primary_key=True),
    Column("name", String, primary_key=True),
    Column("reason", String, nullable=False),
    Column("signature", String, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("collection_id", ForeignKey("collections.id", ondelete="CASCADE"), nullable=False),
    Column("origin", String, nullable=False),  # "upload", "import", "shipped", or a folder's id
    Column("name", String, nullable=False),  # its path in its folder, or what it was uploaded as
    Column("source", String, nullable=False),  # its label: the name, made unique if need be
    Column("signature", String, nullable=False, default=""),  # device, size and times
    Column("digest", String, nullable=False, default=""),
    Column("waiting", String),  # the file under uploads/ that is still to be read
    Column("original", String),  # the file under uploads/ that its text was read from
    Column("url", String),  # where an upload was fetched from
    # The archive, mailbox or message that it was found in: always the outermost.
    Column("container_id", ForeignKey("documents.id", ondelete="CASCADE"), index=True),
    Column("reader_version", Integer, nullable=False, server_default="0"),
    Column("included", Boolean, nullable=False, server_default="0"),  # though it looks like a secret
    Column("error", String),
    Column("warnings", JSON, nullable=False, default=()),
    # Its passages have the ids from first_passage up. Ids only rise, and are never used twice.
    Column("first_passage", BigInteger, nullable=False, default=0),
    Column("passage_count", Integer, nullable=False, default=0),
    Column("page_starts", JSON, nullable=False, default=()),
    Column("text", Text, nullable=False, default=""),
    Index(None, "collection_id", "source", unique=True),
    Index(None, "collection_id", "name"),
    sqlite_autoincrement=True,
)

passages = Table(
    "passages",
    metadata,
    Column("id", Integer().with_variant(BigInteger, "postgresql"), primary_key=True, autoincrement=False),
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("digest", String, nullable=False),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("page", Integer),
    Column("navigation", Boolean, nullable=False),
    Column("heading", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("first_line", Integer),  # in a source file
    Column("last_line", Integer),
)

mails = Table(
    "mails",
    metadata,
    Column("document_id", ForeignKey("documents.id", ondelete="CASCADE"), primary_key=True),
    Column("message_id", String, nullable=False, index=True),
    Column("replies_to", String, nullable=False),
    Column("quoted_digest", String, nullable=False),  # of the mail whose words its passages leave out
)

embeddings = Table(
    "embeddings",
    metadata,
    Column("digest", String, primary_key=True),
    Column("embedder_id", String, primary_key=True),
    Column("vector", LargeBinary, nullable=False),  # int8
)

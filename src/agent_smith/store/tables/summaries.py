from sqlalchemy import Boolean, Column, ForeignKey, Integer, String, Table, Text

from agent_smith.store.tables import metadata

# Each belongs to a stored file or to a conversation, and goes with it.
section_summaries = Table(
    "section_summaries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("profile", String, nullable=False),
    Column("digest", String, nullable=False),  # of the model's id and the section's text
    # The file's first passage, which an edit removes too.
    Column("passage", ForeignKey("passages.id", ondelete="CASCADE"), index=True),
    Column("conversation", ForeignKey("conversations.number", ondelete="CASCADE"), index=True),
    Column("read_whole", Boolean, nullable=False),
    Column("text", Text, nullable=False),
)

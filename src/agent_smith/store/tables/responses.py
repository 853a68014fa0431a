from sqlalchemy import JSON, Column, Float, String, Table

from agent_smith.store.tables import metadata

responses = Table(
    "responses",
    metadata,
    Column("id", String, primary_key=True),
    Column("profile", String, nullable=False, index=True),
    Column("previous_id", String),
    Column("created_at", Float, nullable=False, index=True),
    Column("messages", JSON, nullable=False),
    Column("body", JSON, nullable=False),
)

from agent_smith.store.database import Database
from agent_smith.store.opening import open_database

__all__ = ["Database", "open_database"]

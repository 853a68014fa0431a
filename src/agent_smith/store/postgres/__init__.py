"""The store in PostgreSQL, which several replicas can share. Only this package needs the `postgres` extra."""

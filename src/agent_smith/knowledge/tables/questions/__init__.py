"""From a question to the queries that fit it: its mentions, then its conditions, then the rest."""

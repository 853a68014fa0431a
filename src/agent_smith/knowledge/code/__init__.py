"""Source code: its definitions, and the places where a name is used."""

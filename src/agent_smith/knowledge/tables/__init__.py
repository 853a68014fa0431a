"""Tables with typed columns, made from the text of sheets, CSV and JSON files, and queries on them."""

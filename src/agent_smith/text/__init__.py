"""Plain text: terms, markdown, sentences, tokens and secrets."""

"""Token counts without the model's tokenizer. They err high for English; Ollama refuses the rest."""

from agent_smith.messages import Image, Message, Reasoning, Text, ToolCall, ToolResult

CHARACTERS_PER_TOKEN = 3.5
_PER_MESSAGE = 5
_PER_IMAGE = 800


def tokens_in(text: str) -> int:
    beyond_ascii = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return int(len(text) / CHARACTERS_PER_TOKEN + beyond_ascii / 2) + 1


def message_tokens(message: Message) -> int:
    total = _PER_MESSAGE
    for part in message.parts:
        if isinstance(part, Text | Reasoning):
            total += tokens_in(part.text)
        elif isinstance(part, Image):
            total += _PER_IMAGE
        elif isinstance(part, ToolCall):
            total += _PER_MESSAGE + tokens_in(part.name + part.arguments)
        elif isinstance(part, ToolResult):
            total += _PER_MESSAGE + tokens_in(part.content)
    return total


def head(text: str, tokens: int) -> str:
    """The longest start of `text` within `tokens`, near enough."""
    text = text[: max(0, int(tokens * CHARACTERS_PER_TOKEN))]
    while text and (size := tokens_in(text)) > tokens:
        text = text[: len(text) * tokens // size]
    return text


def without_middle(text: str, tokens: int) -> str:
    """Keeps both ends, where instructions and questions usually are, and marks the gap."""
    if tokens_in(text) <= tokens:
        return text
    half = max(0, tokens - 16) // 2
    start, end = head(text, half), head(text[::-1], half)[::-1]
    return f"{start}\n[… {len(text) - len(start) - len(end):,} characters left out …]\n{end}"

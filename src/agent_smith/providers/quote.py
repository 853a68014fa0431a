"""`builtin/quote`: for a machine with no model, it answers with the best passages."""

from collections.abc import AsyncGenerator, Sequence

from agent_smith.errors import InvalidRequestError
from agent_smith.messages import Source, Text
from agent_smith.providers.base import Done, Model, ModelEvent, Prompt, Provider

QUOTE = Model("builtin/quote", "builtin", "quote", remote=False, window=32_768)

_HOW_TO_GET_ONE = "get a model on the page's Models screen, or with `agent-smith models pull`"


class Quote(Provider):
    name = QUOTE.provider

    def __init__(self, others: Sequence[str]) -> None:
        """`others` are the ids of models that could answer, were they chosen."""
        self._others = others

    async def models(self) -> list[Model]:
        return [QUOTE]

    async def model(self, name: str) -> Model:
        return QUOTE

    async def chat(self, prompt: Prompt) -> AsyncGenerator[ModelEvent, None]:
        lack, fix = "No language model is connected", _HOW_TO_GET_ONE
        if self._others:
            choices = " or ".join(f"`{other}`" for other in self._others)
            lack, fix = "No language model is chosen", f"choose {choices} as the model, or {fix}"
        if prompt.options.response_format:
            raise InvalidRequestError(
                f"{lack}, so `response_format` cannot be honoured. To use it, {fix}.",
                code="unsupported_parameter",
                param="response_format",
            )
        found = "so here are the passages that match best" if prompt.sources else "and no passage matches"
        yield Text(
            "\n\n".join([f"{lack}, {found}.", *map(_quoted, prompt.sources), f"For written answers, {fix}."])
        )
        yield Done("stop")


def _quoted(source: Source) -> str:
    lines = "\n".join(f"> {line}".rstrip() for line in source.text.splitlines())
    return f"**{source.heading or source.source}** [{source.number}]\n\n{lines}"

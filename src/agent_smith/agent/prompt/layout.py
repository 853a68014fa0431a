"""Everything that goes into a prompt, ready to be fitted to the window."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent_smith.agent.events import Grounding
from agent_smith.agent.prompt.history import Turn
from agent_smith.agent.prompt.window import fit
from agent_smith.agent.prompt.wording import preamble
from agent_smith.messages import ToolSpec
from agent_smith.providers.base import Model, Notice, Options, Prompt


@dataclass(frozen=True, slots=True)
class PromptLayout:
    model: Model
    system: str
    turns: Sequence[Turn]
    tools: tuple[ToolSpec, ...]
    options: Options
    room: int  # tokens for the messages
    from_program: bool
    grounding: Grounding = field(default_factory=Grounding)
    earlier: Sequence[str] = ()  # questions that stand for a history that `turns` lacks
    guidance: Sequence[str] = ()  # what the model should know about the evidence

    def prompt(self, squeeze: float = 1.0) -> tuple[Prompt, list[Notice]]:
        """`squeeze` makes up for a tokenizer that needs more tokens than we estimated."""
        fitted = fit(
            self.turns,
            preamble(self.grounding, self.earlier, self.guidance),
            int(self.room / squeeze),
            may_cut=not self.from_program,
        )
        window = f"the {self.model.window:,}-token window"
        notices = []
        if fitted.dropped_messages:
            message = (
                f"The oldest {fitted.dropped_messages} messages no longer fit {window} and were left out."
            )
            notices.append(Notice("history_dropped", message))
        if fitted.cut_characters:
            message = f"About {fitted.cut_characters:,} characters were cut from the middle of your message"
            notices.append(Notice("message_cut", f"{message} to fit {window}."))
        prompt = Prompt(
            self.model, self.system, fitted.messages, self.tools, self.options, self.grounding.sources,
            tools_optional=not self.from_program,
        )  # fmt: skip
        return prompt, notices

"""Runs the sources of evidence side by side, each as a step that is timed, shown and can be stopped."""

import asyncio
import logging
from collections.abc import Sequence

from agent_smith.agent.events import Report, StepProgress
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.record import TurnRecord
from agent_smith.messages import Source
from agent_smith.providers.base import Notice

log = logging.getLogger(__name__)

DEADLINE = 20.0  # seconds, unless the step asks the model
_NOTICEABLE = 0.1  # seconds; a quicker step is not announced


async def gather(
    sources: Sequence[EvidenceSource], inquiry: Inquiry, record: TurnRecord, report: Report
) -> list[Evidence]:
    """In the order of the sources."""
    found: list[Evidence] = []
    for stage in sorted({source.stage for source in sources}):
        steps = [
            _run(source, inquiry, record, report, tuple(found))
            for source in sources
            if source.stage == stage and source.applies(inquiry)
            if source.always or not any(evidence.suffices for evidence in found)
        ]
        found += await asyncio.gather(*steps)
        if replies := [evidence for evidence in found if evidence.reply]:
            return replies[:1]
    replaced = {name for evidence in found for name in evidence.replaces}
    for evidence in found:
        if replaced and not evidence.replaces:
            evidence.needed = [source for source in evidence.needed if source.source not in replaced]
            evidence.useful = [source for source in evidence.useful if source.source not in replaced]
    _leave_out_repeats(found)
    return found


def _leave_out_repeats(found: Sequence[Evidence]) -> None:
    """A passage of code adds nothing to the whole definition that an earlier source has."""
    earlier: list[Source] = []

    def is_new(source: Source) -> bool:
        code = source.text.partition("\n")[2].rstrip("`\n") if source.text.startswith("```") else ""
        return not (code and any(one.source == source.source and code in one.text for one in earlier))

    for evidence in found:
        evidence.needed = list(filter(is_new, evidence.needed))
        evidence.useful = list(filter(is_new, evidence.useful))
        earlier += evidence.needed


async def _run(
    source: EvidenceSource, inquiry: Inquiry, record: TurnRecord, report: Report, found: Sequence[Evidence]
) -> Evidence:
    def emit(progress: StepProgress) -> None:
        announcement.cancel()  # which would replace what the step says of itself
        report(progress)

    step = Step(source.name, inquiry, record, emit, lambda: deadline.reschedule(None))
    announcement = asyncio.get_running_loop().call_later(_NOTICEABLE, step.report, source.doing)
    try:
        with record.timing(source.name):
            async with asyncio.timeout(DEADLINE) as deadline:
                return await source.gather(inquiry, step, found)
    except TimeoutError:
        log.warning("Searching %s took over %.0f s", source.name, DEADLINE)
        message = f"Searching {source.name} took too long, so the answer does not use them."
        return Evidence(notices=[Notice("search_timeout", message)], own_material=True)
    finally:
        announcement.cancel()

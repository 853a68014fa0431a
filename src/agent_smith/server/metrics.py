"""The running totals in Prometheus's format. Nothing imports this module until the first scrape."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from agent_smith.metrics import BOUNDS, Durations, TurnMetrics
from agent_smith.server.access import Access


@dataclass(frozen=True)
class Exporter(Collector):
    metrics: TurnMetrics
    access: Access

    def collect(self) -> Iterator[Metric]:
        metrics, access = self.metrics, self.access
        yield _counter("turns", "Turns that have ended.", metrics.turns, "provider", "outcome")
        yield _counter("tokens", "Tokens read and written.", metrics.tokens, "provider", "kind")
        yield _histogram("first_token_seconds", "From a question to its first token.", metrics.first_token)
        yield _histogram("turn_seconds", "From a question to its answer's end.", metrics.whole_turn)
        yield GaugeMetricFamily("agent_smith_turns_in_progress", "Turns under way.", metrics.under_way)
        admitted = {(key,): count for key, count in access.admitted.items()}
        yield _counter("requests", "Requests let in.", admitted, "key")
        refused = {(code,): count for code, count in access.refused.items()}
        yield _counter("refusals", "Requests turned away.", refused, "code")
        gauge = GaugeMetricFamily("agent_smith_requests_in_progress", "Requests under way.", labels=["key"])
        for key, count in access.under_way.items():
            gauge.add_metric([key], count)
        yield gauge


def _counter(
    name: str, meaning: str, counts: Mapping[tuple[str], int] | Mapping[tuple[str, str], int], *labels: str
) -> Metric:
    family = CounterMetricFamily(f"agent_smith_{name}", meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values, count)
    return family


def _histogram(name: str, meaning: str, by_provider: Mapping[str, Durations]) -> Metric:
    family = HistogramMetricFamily(f"agent_smith_{name}", meaning, labels=["provider"])
    for provider, durations in by_provider.items():
        buckets = list(zip(map(floatToGoString, BOUNDS), accumulate(durations.counts), strict=True))
        family.add_metric([provider], buckets, durations.total)
    return family

"""The plain queries for a question with "most", "highest", "latest" or the like."""

from collections.abc import Iterator
from itertools import product

from agent_smith.knowledge.tables.questions.columns import adds_up, measures_of_kind
from agent_smith.knowledge.tables.questions.computation import COUNTS, Computation
from agent_smith.knowledge.tables.questions.shapes import FUNCTIONS, ROWS, Shape, row_of, ways_to_group
from agent_smith.knowledge.tables.vocabulary import means

_SOME = 10  # rows for "the top customers"
_LOW, _HIGH = frozenset(("lowest", "fewest")), frozenset(("highest", "most"))
_BY_TIME = frozenset(("latest", "earliest", "oldest", "youngest"))


def rankings(asked: Computation) -> Iterator[Shape]:
    cues, groupings = asked.cues, asked.groupings
    for_each = any(one.each for one in groupings) and "rank" not in cues and not asked.limit
    if cues & _BY_TIME:
        of_periods = any(one.column is None and one.mention.is_plural for one in groupings)
        if not (cues & (_LOW | _HIGH) or set(asked.operations) - {"how_much"} or for_each or of_periods):
            yield from _by_time(asked)
    elif asked.measures[1:] or "distinct" in cues:
        return
    elif for_each or (cues & _LOW and cues & _HIGH):
        if all(one.each for one in groupings) and not (cues & {"who", "often"} or asked.operations):
            yield from _extremes(asked)
    elif not groupings[1:]:
        yield from _best(asked, " DESC" if cues & _HIGH else "")


def _limit(asked: Computation) -> int | None:
    noun = asked.groupings[0].mention if asked.groupings else asked.subject if asked.is_about_rows else None
    is_plural = noun and noun.is_plural and (asked.groupings or "who" not in asked.cues)
    return asked.limit or (None if "rank" in asked.cues else _SOME if is_plural else 1)


def _by_time(asked: Computation) -> Iterator[Shape]:
    table = asked.table
    ages = measures_of_kind(table, "age") if asked.cues & {"oldest", "youngest"} else []
    dates = table.dates or [one for one in table.columns if one.kind == "number" and means(one.title, "year")]
    way = " DESC" if asked.direction in ("latest", "oldest" if ages else "youngest") else ""
    for column in ages or [one for one in dates if one in asked.named] or dates:
        yield Shape(row_of(asked, column), order=column.name + way, limit=_limit(asked))


def _extremes(asked: Computation) -> Iterator[Shape]:
    functions = [function for function, cues in (("MIN", _LOW), ("MAX", _HIGH)) if asked.cues & cues]
    for measure, groups in product(asked.possible_measures(), ways_to_group(asked.groupings)):
        yield Shape(tuple(f"{function}({measure.name})" for function in functions), groups, measure=measure)


def _best(asked: Computation, way: str) -> Iterator[Shape]:
    """Of the groups, by a count or a sum, or else of the rows."""
    cues, subject, limit = asked.cues, asked.subject, _limit(asked)
    function = next((FUNCTIONS[one] for one in ("average", "median", "sum") if one in cues), None)
    by_amount = asked.direction in ("most", "fewest")
    of_measure = subject and (subject.measures or subject.has("quantity", "money"))
    counts = "often" in cues or (cues & COUNTS and not of_measure)
    counts = counts or (
        by_amount and asked.is_about_rows and not asked.has_measure and function in (None, "SUM")
    )
    labels = ways_to_group(asked.groupings) if asked.groupings else _people(asked, bool(counts))
    by_count = [Shape((ROWS,), groups, ROWS + way, limit) for groups in labels]
    if counts:
        yield from by_count if function in (None, "SUM") else ()
        return
    for measure in asked.possible_measures("quantity" if "sold" in cues and by_amount else "money"):
        is_level = asked.has_measure and not adds_up(measure)  # "the highest price" is one row's
        of_a_row = not function and (
            "single" in cues or (not by_amount and (asked.is_about_rows or is_level))
        )
        if labels and not of_a_row:
            figure = f"{function or 'SUM'}({measure.name})"
            yield from (Shape((figure,), groups, figure + way, limit, measure=measure) for groups in labels)
        elif function in (None, "SUM") and not measure.unit_column:
            yield Shape(row_of(asked, measure), order=measure.name + way, limit=limit)
    if not (asked.has_measure or function or "sold" in cues or asked.is_about_rows):
        yield from by_count


def _people(asked: Computation, counts: bool) -> list[tuple[str, ...]]:
    """What "who" may group by. Nothing where each row is a person."""
    if "who" not in asked.cues and not (asked.subject and asked.subject.has("person")):
        return []
    texts = [one for one in asked.table.columns if one.kind == "text" and not one.is_prose]
    people = [one for one in texts if means(one.title, "person")]
    if not counts and any(one.identifies for one in people):
        return []
    return [(one.name,) for one in people or texts if not one.identifies]

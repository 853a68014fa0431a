"""The plain queries that fit a question. Each has all of its conditions, and no other."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from agent_smith.knowledge.tables.questions.columns import adds_up, measures_of_kind
from agent_smith.knowledge.tables.questions.computation import COUNTS, Computation, Grouping
from agent_smith.knowledge.tables.questions.conditions import Condition
from agent_smith.knowledge.tables.questions.rankings import rankings
from agent_smith.knowledge.tables.questions.shapes import FUNCTIONS, ROWS, Shape, row_of, ways_to_group
from agent_smith.knowledge.tables.vocabulary import DIRECTIONS

_MOST = 60


def candidates(asked: Computation) -> list[str]:
    """Empty for a question that takes more than a plain query."""
    asked = _side_by_side(asked)
    if not asked.is_plain or ("versus" in asked.cues and not asked.direction):
        return []
    return list(dict.fromkeys(islice(_queries(asked), _MOST)))


def _side_by_side(asked: Computation) -> Computation:
    """ "Did York or Bath sell more?" gets the figure of each."""
    listed = next((one for one in asked.conditions if one.sides), None)
    picks_one = asked.direction and not asked.groupings and "which" in asked.cues and not asked.is_about_rows
    if not listed or not ("versus" in asked.cues or picks_one):
        return asked
    others = [replace(one, each=True) for one in asked.groupings if listed.sides not in one.ways]
    groupings = (Grouping((listed.sides,), True, listed.first, next(iter(listed.ways))), *others)
    return replace(asked, groupings=groupings, cues=asked.cues - {*DIRECTIONS, "versus"})


def _queries(asked: Computation) -> Iterator[str]:
    apart = _part(asked) if "share" in asked.cues else _of_groups(asked)
    conditions = [one for one in asked.conditions if one is not apart]
    if any(None in one.ways for one in conditions):
        return
    if "share" in asked.cues:
        shapes = list(_shares(asked, apart))
    else:
        shapes = list(
            _kept_groups(asked, apart) if apart else rankings(asked) if asked.direction else _unranked(asked)
        )
    for ways in islice(product(*(one.ways.items() for one in conditions)), _MOST):
        fixed = [
            one
            for one, sql in ways
            if one and sql.startswith(tuple(f"{one.name} {sign}" for sign in ("=", "IN", "BETWEEN")))
        ]
        if len(set(fixed)) == len(fixed):  # no row has two values in one column
            yield from (shape.sql(asked.table, [sql for _, sql in ways]) for shape in shapes)


def _of_groups(asked: Computation) -> Condition | None:
    """The 500 of "Which customers spent over 500?" is about their sums."""
    of_sums = any(not one.each for one in asked.groupings) and asked.cues & {"sum", "money", "average"}
    for one in asked.conditions:
        compares = one.comparison.startswith(("<", ">", "BETWEEN")) and all(
            column and column.is_measure for column in one.ways
        )
        if None in one.ways or (of_sums and compares and not asked.direction):
            return one
    return None


def _kept_groups(asked: Computation, condition: Condition) -> Iterator[Shape]:
    if len(asked.groupings) != 1 or asked.direction or asked.cues & COUNTS or not condition.comparison:
        return
    for groups, column in product(ways_to_group(asked.groupings), condition.ways):
        figure = f"{'AVG' if 'average' in asked.cues else 'SUM'}({column.name})" if column else ROWS
        yield Shape((figure,), groups, having=f"{figure} {condition.comparison}", measure=column)


def _part(asked: Computation) -> Condition | None:
    """In "What share of York's orders in May were late?" that is "late". The others describe the whole."""
    conditions = [one for one in asked.conditions if not one.is_of_dates] or list(asked.conditions)
    if conditions[1:]:
        conditions = [one for one in conditions if one.first.left.says("is")]
    return conditions[0] if len(conditions) == 1 and None not in conditions[0].ways else None


def _shares(asked: Computation, part: Condition | None) -> Iterator[Shape]:
    if asked.direction or not (part or (len(asked.groupings) == 1 and not asked.conditions)):
        return
    of_amount = asked.has_measure and not asked.is_about_rows
    if part and asked.groupings and not asked.groupings[0].each:  # customers are not rows
        return
    for measure, groups in product(
        asked.possible_measures() if of_amount else [None], ways_to_group(asked.groupings)
    ):
        figure = f"SUM({measure.name})" if measure else ROWS
        for test in part.ways.values() if part else ():
            yield Shape(
                (f"100.0 * {figure} FILTER (WHERE {test}) / {figure} AS percent",),
                groups,
                ", ".join(str(n + 1) for n in range(len(groups))),
                measure=measure,
            )
        if not part and not (measure and measure.unit_column):
            yield Shape((figure, f"100.0 * {figure} / SUM({figure}) OVER () AS percent"), groups)


def _unranked(asked: Computation) -> Iterator[Shape]:
    cues, groupings, subject = asked.cues, asked.groupings, asked.subject
    functions = list(dict.fromkeys(FUNCTIONS[one] for one in asked.operations if one in FUNCTIONS))
    if "and" not in cues and functions[1:]:
        functions = [one for one in functions if one != "SUM"]  # as in "the average total"
    counts = bool(cues & {*COUNTS, "distinct"})
    # "How many units" is a sum.
    of_measure = subject and (
        subject.measures or (subject.has("quantity") and measures_of_kind(asked.table, "quantity"))
    )
    lists_rows = "rows" in cues or (not groupings and any(one.comparison for one in asked.conditions))
    implies_sum = (
        asked.has_measure and not lists_rows and (groupings or all(map(adds_up, asked.possible_measures())))
    )
    one_row = any(one.one_row and not (functions and one.sides) for one in asked.conditions)
    if one_row and (not counts or of_measure):
        yield Shape(
            row_of(asked, whole=bool(asked.unknown or cues & {"who", "money", "price"}) or not asked.measures)
        )
    elif counts and (not of_measure or "distinct" in cues):
        yield from _counts(asked, functions)
    elif functions or counts or implies_sum:
        yield from _sums(asked, functions or ["SUM"])
    elif any(one.each for one in groupings):
        yield from (Shape((ROWS,), groups) for groups in ways_to_group(groupings))
    elif groupings and not asked.measures and not lists_rows:
        yield from _different(groupings)
    elif asked.conditions:
        yield Shape(row_of(asked))


def _different(groupings: Sequence[Grouping]) -> Iterator[Shape]:
    return (Shape((f"DISTINCT {', '.join(groups)}",), order="1") for groups in ways_to_group(groupings))


def _distinct_counts(grouping: Grouping) -> list[str]:
    return [f"COUNT(DISTINCT {way.rpartition(' AS ')[0] or way})" for way in grouping.ways]


def _sums(asked: Computation, functions: Sequence[str]) -> Iterator[Shape]:
    if asked.measures[1:]:
        sets = [tuple(columns[0] for columns in asked.measures)] if "and" in asked.cues else []
    else:
        sets = [(one,) for one in asked.possible_measures("quantity" if asked.cues & COUNTS else "money")]
    over = next(
        (one for one in asked.groupings if one.column is None and one.mention.text.endswith("ly")), None
    )
    for measures in sets:
        figures = tuple(f"{function}({one.name})" for function in functions for one in measures)
        if over and "SUM" not in functions:  # "the average monthly revenue" is an average of sums
            if functions == ["AVG"] and not asked.groupings[1:] and not measures[1:]:
                for count in _distinct_counts(over):
                    yield Shape((f"SUM({measures[0].name}) / {count} AS average",), measure=measures[0])
        else:
            yield from (
                Shape(figures, groups, measure=measures[0]) for groups in ways_to_group(asked.groupings)
            )


def _counts(asked: Computation, functions: Sequence[str]) -> Iterator[Shape]:
    subject, groupings, figures = asked.subject, asked.groupings, [ROWS]
    counted = next((one for one in groupings if not one.each), None)
    if not asked.cues & COUNTS:  # "the different colours"
        yield from _different(groupings) if counted else ()
        return
    if "and" not in asked.cues and set(functions) - {"SUM"}:  # "the average number of orders per day"
        if functions == ["AVG"] and len(groupings) == 1 and not counted and asked.is_about_rows:
            yield from (Shape((f"{ROWS} / {count} AS average",)) for count in _distinct_counts(groupings[0]))
        return
    functions = functions if "and" in asked.cues and asked.has_measure else []
    units = [f"SUM({one.name})" for one in measures_of_kind(asked.table, "quantity")]
    if counted and counted.mention is subject:
        figures, groupings = _distinct_counts(counted), tuple(one for one in groupings if one is not counted)
    elif subject and subject.measures:
        figures = [f"COUNT(DISTINCT {one.name})" for one in subject.measures]
    elif subject and subject.kind == "value" and "count_rows" not in asked.cues:
        # "How many monitors" are units, and "how many pending" are rows.
        figures = units if units and ("sold" in asked.cues or subject.is_plural) else [ROWS, *units]
    elif subject and subject.kind == "unknown" and asked.conditions and not asked.measures:
        figures = units if units and "sold" in asked.cues else [ROWS, *units]  # "How many bottles"
    elif asked.measures and not functions:
        figures = (
            [] if asked.is_about_rows else [ROWS, *(f"SUM({one.name})" for one in asked.possible_measures())]
        )
    for figure, groups, measure in product(
        figures, ways_to_group(groupings), asked.possible_measures() if functions else [None]
    ):
        yield Shape(
            (figure, *(f"{function}({measure.name})" for function in functions if measure)),
            groups,
            measure=measure,
        )

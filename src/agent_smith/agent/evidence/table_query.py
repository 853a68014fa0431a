"""Finds a query that can be trusted: from the question's words alone, or else with the model."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent_smith.agent.evidence.base import Step
from agent_smith.agent.evidence.table_choice import TableQuestion
from agent_smith.agent.prompt.wording import defuse, today
from agent_smith.errors import InvalidRequestError
from agent_smith.knowledge.tables.answering import Computed, compute, outline
from agent_smith.knowledge.tables.questions.candidates import candidates
from agent_smith.knowledge.tables.questions.checking import checked
from agent_smith.knowledge.tables.records import QueryError
from agent_smith.text.tokens import head
from agent_smith.text.writing import escaped

_ATTEMPTS = 2
_MOST_TOKENS = 400
_RULES = (
    'Write one DuckDB SELECT that answers the question from the tables below, as JSON: {"sql": "…"}. Use '
    "only their columns and values, and no condition that the question does not set. With a ranking, select "
    "the figure too. Compare with an average through a subquery. A ratio of totals is SUM(a) / SUM(b). "
    "If the tables lack what is asked for, leave sql empty."
)


async def computed(question: TableQuestion, step: Step) -> Computed:
    """Raises QueryError, which says why no query can be trusted."""
    asked, model = question.asked, step.inquiry.model
    if asked.unclear:
        raise QueryError(f"{_quoted(asked.unclear)} can be read in two ways. Write the month's name.")
    options = await asyncio.to_thread(candidates, asked)
    is_understood = bool(options) and not asked.unknown
    if not is_understood and model.is_language_model and not model.small:
        step.report(f"Writing a query for {asked.table.title}")
        try:
            return _noting(await _written(question, step), asked.missing)
        except QueryError as error:
            if error.code in ("no_such_value", "not_in_table") or not options or asked.missing:
                raise
    knows_some = asked.known or (asked.hints_fit and asked.has_measure) or asked.is_about_rows
    if missing := asked.missing or (() if knows_some else asked.unknown):
        raise QueryError(f"It has no column or value called {_quoted(missing)}.")
    if not options:
        larger = " A larger model can write one." if model.small or not model.is_language_model else ""
        raise QueryError(f"The question takes more than a plain query.{larger}")
    sql = options[0] if not options[1:] else await _chosen(question, options, step)
    return _noting(await asyncio.to_thread(compute, question.tables, sql), asked.unknown)


def _quoted(words: Sequence[str]) -> str:
    return " or ".join(f"“{word}”" for word in words)


def _noting(result: Computed, words: Sequence[str]) -> Computed:
    note = escaped(f"Nothing in the table is called {_quoted(words)}, so check that this is what you meant.")
    return replace(result, doubt=note) if words else result


async def _ask(step: Step, prompt: str, shape: dict[str, Any]) -> str | None:
    schema = {
        "type": "object",
        "properties": {"sql": shape},
        "required": ["sql"],
        "additionalProperties": False,
    }
    try:
        reply = await step.ask_model(prompt, schema=schema, max_tokens=_MOST_TOKENS)
    except InvalidRequestError:
        reply = await step.ask_model(prompt, max_tokens=_MOST_TOKENS)  # not every server takes a schema
    try:
        sql = json.loads(reply[reply.find("{") : reply.rfind("}") + 1], strict=False)["sql"]
    except (ValueError, KeyError):
        return None
    return sql if isinstance(sql, str) else None


async def _chosen(question: TableQuestion, options: Sequence[str], step: Step) -> str:
    """The reply is held to the queries that fit, so it can neither drop a condition nor invent one."""
    if step.inquiry.model.is_language_model:
        step.report(f"Choosing a query for {question.asked.table.title}")
        tables = head(defuse(outline(question.asked.table)), step.inquiry.room)
        prompt = (
            f"{tables}\n\nWrite the SQL query that answers this question, as JSON.\nQuestion: {question.text}"
        )
        if (sql := await _ask(step, prompt, {"type": "string", "enum": list(options)})) in options:
            return str(sql)
    raise QueryError("The question can be read in several ways.")


async def _written(question: TableQuestion, step: Step) -> Computed:
    asked, tables = question.asked, question.tables
    others = [table for table in tables.tables if table.name != asked.table.name]
    outlines = head(defuse("\n".join(map(outline, [asked.table, *others]))), step.inquiry.room * 3 // 4)
    hints = "; ".join(f"“{one.first.text}” is {' or '.join(one.ways.values())}" for one in asked.conditions)
    prompt = f"{_RULES} {today()}\n\n{outlines}\n\nQuestion: {question.text}"
    prompt += f"\nHints: {defuse(hints)}" if hints else ""
    failure = QueryError("Its reply was not JSON")
    for _ in range(_ATTEMPTS):
        sql = await _ask(step, prompt, {"type": "string"})
        if sql is None:
            break
        if not sql.strip():
            raise QueryError("The model found that the table does not hold this.", code="not_in_table")
        try:
            return await asyncio.to_thread(
                compute, tables, await asyncio.to_thread(checked, sql, asked, tables)
            )
        except QueryError as error:
            failure = error
            if error.code == "no_such_value" and asked.missing:  # asked again, it would take another value
                break
            prompt += f"\n\nThis query is wrong: {sql}\n{defuse(str(error))} Write a better one."
    if failure.code == "no_such_value":
        raise failure
    raise QueryError(f"The model wrote no sound query. {str(failure).partition('. ')[0].rstrip('.')}.")

"""Lets through only a SELECT that reads the given tables with harmless functions."""

from collections.abc import Collection

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agent_smith.knowledge.tables.records import QueryError

_LONGEST = 4000  # characters
# DuckDB's memory limit does not cover the text or list that one function builds, so those that can
# multiply a value's size are not here: repeat, pad, replace, format, range and string_agg.
_FUNCTIONS = frozenset(
    """abs and any_value arg_max arg_min avg case cast ceil coalesce concat contains corr count count_if
    cume_dist current_date current_timestamp date date_add datediff date_from_parts date_part date_sub
    date_trunc day day_of_month day_of_week day_of_week_iso day_of_year dayname dense_rank ends_with
    exists exp extract first first_value floor greatest hour if lag last last_day last_value lead least
    left length ln log logical_and logical_or lower max median min minute mode month monthname ntile
    nullif or percent_rank percentile_cont percentile_disc pow power quantile quarter rank
    regexp_extract regexp_full_match regexp_like right round row_number sign split_part sqrt starts_with
    stddev stddev_pop stddev_samp str_position str_to_date str_to_time strip_accents substring sum
    time_to_str timestamp_trunc trim trunc try_cast ts_or_ds_to_date upper variance variance_pop week
    week_of_year year""".split()  # noqa: SIM905
)
_MOST_JOINED_TEXTS = 6


def read_only(sql: str, tables: Collection[str]) -> exp.Query:
    """Raises QueryError."""
    if len(sql) > _LONGEST:
        raise QueryError(f"A query has at most {_LONGEST:,} characters.")
    try:
        statements = [
            one for one in sqlglot.parse(sql, "duckdb") if one and not isinstance(one, exp.Semicolon)
        ]
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"The query is not valid SQL: {str(error).splitlines()[0]}") from None
    query = statements[0] if len(statements) == 1 else None
    if not isinstance(query, exp.Query) or query.find(exp.Into, exp.DML, exp.DDL, exp.Command):
        raise QueryError("A query must be one SELECT. Tables cannot be changed.")
    if any(clause.recursive for clause in query.find_all(exp.With)):
        raise QueryError("A query cannot be recursive.")
    known = {*tables, *(one.alias.lower() for one in query.find_all(exp.CTE))}
    for table in query.find_all(exp.Table):
        if table.db or not isinstance(table.this, exp.Identifier) or table.name.lower() not in known:
            raise QueryError(f"There is no table {table.this}. There are: {', '.join(tables)}.")
    for function in query.find_all(exp.Func):
        name = (function.name if isinstance(function, exp.Anonymous) else function.sql_name()).lower()
        if name not in _FUNCTIONS:
            raise QueryError(f"The function {name} is not available.")
    joined = sum(len(one.expressions) or 2 for one in query.find_all(exp.Concat, exp.DPipe))
    if joined > 2 * _MOST_JOINED_TEXTS:
        raise QueryError("The query joins too many texts together.")
    for node in query.walk():
        node.comments = None
    return query

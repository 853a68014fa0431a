"""Says in plain words what a query computes. It is made from the query itself, so the two cannot differ."""

import calendar
from collections.abc import Sequence

from sqlglot import exp

from agent_smith.knowledge.tables.records import TableColumn, TypedTable

_OF = {
    exp.Sum: "sum", exp.Avg: "average", exp.Median: "median", exp.Max: "highest value",
    exp.Min: "lowest value", exp.Stddev: "standard deviation", exp.Year: "year", exp.Month: "month",
    exp.Quarter: "quarter", exp.Dayname: "weekday", exp.Monthname: "month", exp.Abs: "size",
}  # fmt: skip
_BETWEEN = {
    exp.EQ: "is", exp.NEQ: "is not", exp.NullSafeNEQ: "is not", exp.GT: "is over", exp.GTE: "is at least",
    exp.LT: "is under", exp.LTE: "is at most", exp.And: "and", exp.Or: "or", exp.Add: "plus",
    exp.Sub: "minus", exp.Mul: "times", exp.Div: "divided by",
}  # fmt: skip
_OF_DATES = {exp.GT: "is after", exp.GTE: "is on or after", exp.LT: "is before", exp.LTE: "is on or before"}
_UNSAID = (exp.Paren, exp.Cast, exp.Round, exp.Alias, exp.Where, exp.Nullif, exp.Lower, exp.TsOrDsToDate)
_PERIODS = {"%Y-%m": "month", "%G-W%V": "week", "%Y": "year", "%m": "month"}


class Description:
    def __init__(self, tables: Sequence[TypedTable]) -> None:
        self._tables = tables

    def column(self, node: exp.Expr) -> TableColumn | None:
        found = (table.column(node.name) for table in self._tables if isinstance(node, exp.Column))
        return next(filter(None, found), None)

    def _is_date(self, node: exp.Expr) -> bool:
        column = self.column(node)
        return column is not None and column.kind == "date"

    def of_query(self, query: exp.Expr) -> str:
        if not isinstance(query, exp.Select):
            return "the result of the query below"
        groups = self._groups(query)
        shown = [one.unalias() for one in query.selects if one.unalias() not in groups]
        words = " and ".join(map(self.of, shown or groups))
        if query.args.get("distinct"):
            words = f"the different values of {words}"
        if shown and groups:
            words += f" for each {' and '.join(self.of(one).removeprefix('the ') for one in groups)}"
        source = query.args.get("from_")
        subqueries = [source.this] if source and isinstance(source.this, exp.Subquery) else []
        for step in (*query.ctes, *subqueries):
            words += f", from ({self.of_query(step.this)})"
        for part in ("where", "having", "qualify"):
            lead = "where" if part == "where" else "keeping those where"
            if (clause := query.args.get(part)) is not None:
                test = clause.this.transform(
                    lambda node: self._meant(node, query) if isinstance(node, exp.Column) else node
                )
                words += f"{',' if groups else ''} {lead} {self.of(test)}"
        return words + self._ranking(query, shown if groups else [])

    def _meant(self, node: exp.Expr, query: exp.Select) -> exp.Expr:
        """What a place or an alias in a later clause stands for."""
        if node.is_int and 0 < int(node.name) <= len(query.selects):
            return query.selects[int(node.name) - 1].unalias()
        named = (one.unalias() for one in query.selects if one.alias and one.alias == node.name)
        return next(named, node) if isinstance(node, exp.Column) and not self.column(node) else node

    def _groups(self, query: exp.Select) -> list[exp.Expr]:
        if not (group := query.args.get("group")):
            return []
        if group.args.get("all"):
            return [one.unalias() for one in query.selects if not one.find(exp.AggFunc)]
        return [self._meant(one, query) for one in (group.find(exp.Rollup) or group).expressions]

    def _ranking(self, query: exp.Select, figures: Sequence[exp.Expr]) -> str:
        order, limit, offset = (query.args.get(part) for part in ("order", "limit", "offset"))
        if not (limit and limit.expression):
            return ""
        count = limit.expression.name
        skipped = f", after the first {offset.expression.name}" if offset else ""
        if not order:
            return f": the first {count}{skipped}"
        key = self._meant(order.expressions[0].this, query)
        ends = ("earliest", "latest") if self._is_date(key) else ("lowest", "highest")
        end = ends[bool(order.expressions[0].args.get("desc"))]
        by = "" if figures == [key] else f" by {self.of(key)}"
        return f": the {'' if count == '1' else f'{count} '}{end}{by}{skipped}"

    def of(self, node: exp.Expr) -> str:
        kind = type(node)
        match node:
            case exp.Star() | exp.Column(this=exp.Star()):
                return "the rows"
            case exp.Column():
                return column.title if (column := self.column(node)) else node.name.replace("_", " ")
            case exp.Literal():
                return node.name.removesuffix(".0") if node.is_number else node.name
            case exp.Paren() if isinstance(node.this, exp.Binary):
                return f"({self.of(node.this)})"
            case _ if isinstance(node, _UNSAID):
                return self.of(node.this)
            case exp.Subquery():
                return f"({self.of_query(node.this)})"
            case exp.Count(this=exp.Distinct() as different):
                return (
                    f"the number of different values of {' and '.join(map(self.of, different.expressions))}"
                )
            case exp.Count(this=exp.Column() as counted):
                return f"the number of rows with a value for {self.of(counted)}"
            case exp.Count(this=exp.Case() as counted):
                return f"the number of {self.of(counted)}".replace("of 1 where", "of rows where")
            case exp.Count():
                return "the number of rows"
            case exp.CountIf():
                return f"the number of rows where {self.of(node.this)}"
            case exp.Filter():
                return f"{self.of(node.this)} where {self.of(node.expression)}"
            case exp.Case() if (
                len(node.args["ifs"]) == 1 and not node.this and node.text("default") in ("", "0", "NULL")
            ):
                only = node.args["ifs"][0]
                return f"{self.of(only.args['true'])} where {self.of(only.this)}"
            case exp.Div(this=exp.Mul(this=exp.Literal(name="100.0"), expression=part)):
                of_all = isinstance(node.expression, exp.Window) or node.expression == part.this
                return f"{self.of(part)}, as a percentage of {'all' if of_all else self.of(node.expression)}"
            case exp.TimeToStr() if node.text("format") in _PERIODS:
                return f"the {_PERIODS[node.text('format')]} of {self.of(node.this)}"
            case exp.DPipe(expression=exp.Quarter() as quarter):
                return self.of(quarter)
            case exp.DateTrunc() | exp.TimestampTrunc():
                return f"the {node.text('unit').lower()} of {self.of(node.this)}"
            case exp.Extract():
                return f"the {node.name.lower()} of {self.of(node.expression)}"
            case exp.EQ(this=exp.Month() as month) if (
                node.expression.is_int and 0 < int(node.expression.name) < 13
            ):
                name = calendar.month_name[int(node.expression.name)]
                return f"{self.of(month.this)} is in {name} of any year"
            case exp.Between():
                low, high = self.of(node.args["low"]), self.of(node.args["high"])
                return f"{self.of(node.this)} is from {low} to {high}"
            case exp.In():
                among = node.expressions or [node.args.get("query") or exp.null()]
                return f"{self.of(node.this)} is {' or '.join(map(self.of, among))}"
            case exp.Is(expression=exp.Null()):
                return f"{self.of(node.this)} is {'not ' if node.args.get('negate') else ''}empty"
            case exp.Like() | exp.ILike() if node.expression.name[:1] == node.expression.name[-1:] == "%":
                verb = "lacks" if node.args.get("negate") else "contains"
                return f"{self.of(node.this)} {verb} “{node.expression.name.strip('%')}”"
            case exp.Not() if " is " in (said := self.of(node.this)) and not node.find(exp.And, exp.Or):
                return said.replace(" is ", " is not ", 1)
            case exp.Not():
                return f"not ({self.of(node.this)})"
        if kind in _OF:
            return f"the {_OF[kind]} of {self.of(node.this)}".replace(
                "the sum of 1 where", "the number of rows where"
            )
        if kind in _BETWEEN:
            of_date = any(map(self._is_date, node.this.find_all(exp.Column)))
            joint = (of_date and _OF_DATES.get(kind)) or _BETWEEN[kind]
            return f"{self.of(node.this)} {joint} {self.of(node.expression)}"
        return node.sql("duckdb")

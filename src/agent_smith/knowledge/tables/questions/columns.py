"""Which columns a question may mean where it names none."""

from collections.abc import Collection

from agent_smith.knowledge.tables.records import TableColumn, TypedTable
from agent_smith.knowledge.tables.vocabulary import means

_CURRENCIES = frozenset("$€£¥₹₩₽₺₪฿円元")


def is_money(column: TableColumn) -> bool:
    marked = not _CURRENCIES.isdisjoint(column.unit + column.title) or column.unit.isupper()
    return marked or any(means(column.title, meaning) for meaning in ("money", "price", "totals_row"))


def adds_up(column: TableColumn) -> bool:
    """Revenue does, and a price does not."""
    return not means(column.title, "price") and any(
        means(column.title, one) for one in ("money", "quantity", "totals_row")
    )


def measures_of_kind(table: TypedTable, hint: str) -> list[TableColumn]:
    numbers = [column for column in table.columns if column.is_measure]
    if hint == "percent":
        return [column for column in numbers if "%" in column.unit + column.title]
    if hint == "size":
        return [column for column in numbers if not is_money(column)]
    if hint not in ("money", "price"):
        return [column for column in numbers if means(column.title, hint)]
    money = [column for column in numbers if is_money(column) and not means(column.title, "quantity")]
    prices = [column for column in money if means(column.title, "price")]
    flows = [column for column in money if column not in prices]
    return (prices if hint == "price" else [column for column in flows if adds_up(column)] or flows) or money


def measures_for(table: TypedTable, hints: Collection[str]) -> list[TableColumn]:
    """`hints` are meanings of the question's words, such as `money` for "revenue"."""
    kinds = (
        measures_of_kind(table, hint)
        for hint in ("age", "size", "quantity", "price", "money", "percent")
        if hint in hints
    )
    return next(filter(None, kinds), [column for column in table.columns if column.is_measure])

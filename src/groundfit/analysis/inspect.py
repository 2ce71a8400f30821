"""`inspect`: what was read, and what looks wrong."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from groundfit.analysis.ranges import range_analysis
from groundfit.analysis.slips import without_slips
from groundfit.analysis.wording import sites_in_words
from groundfit.core.result import Answer
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.messages import Message, count, listing, phrase, tr
from groundfit.tables.dataset import Dataset
from groundfit.tables.read import read
from groundfit.tables.settled import Role, Verdict
from groundfit.tables.table import Table, TableSource, open_table

if TYPE_CHECKING:
    from pandas import DataFrame

_ROLES = {
    Role.TARGET: phrase("target"),
    Role.STACKED: phrase("part of the target"),
    Role.RESULT: phrase("other result"),
    Role.SOURCE: phrase("source"),
    Role.MIX: phrase("mix name"),
    Role.SPECIMEN: phrase("specimen name"),
    Role.DATE: phrase("date"),
    Role.LABEL: phrase("not an input"),
    Role.EMPTY: phrase("not an input"),
    Role.IGNORED: phrase("not an input"),
}


class Roles(TypedDict, total=False):
    """The keywords that are passed on to `read`."""

    target: str | Iterable[str] | None
    task: str | None
    group: str | Iterable[str] | None
    site: str | Iterable[str] | bool | None
    age: str | bool | None
    ignore: str | Iterable[str] | None
    keep: str | Iterable[str] | None
    category: str | Iterable[str] | None
    blank: str | None


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(Answer):
    source: Table
    data: Dataset

    def to_dict(self) -> dict[str, object]:
        data, schema = self.data, self.data.schema
        roles = {"target": schema.target.key, "inputs": schema.keys, "age": schema.age}
        site_map = data.grouping.site_map
        sizes = {"rows": len(data), "groups": data.sample.group_count, "sites": site_map.count if site_map else None}
        return {"task": data.task, **sizes, **roles, **super().to_dict()}


def inspect(
    source: TableSource,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    **roles: Unpack[Roles],
) -> Inspection:
    """Read a table as `fit` would, and say what was read and what looks wrong. Nothing is fitted.

    Parameters
    ----------
    source
        A file's path, or a DataFrame.
    sheet, encoding, decimal
        How to read the file, as for `read`.
    **roles
        `target`, `task`, `group`, `site`, `age`, `ignore`, `keep`, `category` and `blank`, as for `read`.

    Returns
    -------
    Inspection
        `.table` gives each column's role and the reason for it, with its unit and range. `.findings` are the warnings,
        and `.data` is ready for `fit`.

    Examples
    --------
    >>> gf.inspect("tests.xlsx", target="UCS (MPa)", group="Mine").findings  # doctest: +SKIP
    """
    table = open_table(source, sheet, encoding, decimal, tests=True)
    data = read(table, **roles)
    frames = {"columns": _describe_columns(data)}
    statements = [
        *(_size_in_words(one) for one in (data, *data.others)),
        Message(
            "groups",
            "They make {groups}, so a score will be for {question}.",
            groups=count(data.sample.group_count, "independent group"),
            question=data.question,
        ),
    ]
    if sites := sites_in_words(data):
        statements.append(sites)
    ranges = range_analysis(data)
    if ranges is not None:
        frames["range_analysis"] = ranges
        factors = ranges.factor.unique()
        statements.append(
            Message(
                "balanced",
                "The table is balanced. By range analysis, the factors rank: {factors}.",
                factors=listing(factors, most=len(factors), separator=" > "),
            )
        )
    return Inspection(data.name, statements, frames, without_slips(data).every_finding, table, data)


def _size_in_words(data: Dataset) -> Message:
    rows, inputs, target = count(len(data), "row"), count(len(data.schema.inputs), "input"), data.schema.target
    if target.levels:
        return Message(
            "read",
            "Read {rows} with {inputs}, for classification of {target}.",
            rows=rows,
            inputs=inputs,
            target=target.header,
        )
    return Message(
        "read", "Read {rows} with {inputs}, for regression of {target}.", rows=rows, inputs=inputs, target=target.header
    )


def _span(column: Column, values: Array) -> str:
    if column.levels:
        return str(listing(column.levels, 6))
    return tr("{low:.4g} to {high:.4g}", low=np.nanmin(values), high=np.nanmax(values))


def _role(verdict: Verdict) -> str:
    if verdict.role is Role.AGE:
        return tr("input (age)")
    return tr("input") if verdict.is_input else str(_ROLES[verdict.role])


def _describe_columns(data: Dataset) -> DataFrame:
    import pandas as pd

    schema = data.schema
    inputs = {column.key: (column, values) for column, values in zip(schema.inputs, data.X.T)}
    rows = []
    for offered, verdict in data.roles:
        row: dict[str, object] = {"key": offered.key, "header": offered.header, "role": _role(verdict)}
        if verdict.is_input or verdict.role is Role.TARGET:
            column, values = inputs[offered.key] if verdict.is_input else (schema.target, data.y)
            row |= {"unit": column.unit, "values": _span(column, values), "missing": int(np.isnan(values).sum())}
        rows.append(row | {"reason": str(verdict.reason)})
    return pd.DataFrame(rows, columns=["key", "header", "role", "unit", "values", "missing", "reason"])

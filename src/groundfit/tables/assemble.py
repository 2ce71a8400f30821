"""From a table whose roles are assigned to a `Dataset`: the rows that can be used, their groups, and the findings."""

from collections.abc import Iterator

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Schema
from groundfit.tables.assign import Assignment, Stated
from groundfit.tables.audit import audit
from groundfit.tables.columns import present_classes, read_input, read_target
from groundfit.tables.dataset import Dataset
from groundfit.tables.doses import fill_doses
from groundfit.tables.groups import find_grouping
from groundfit.tables.left_out import no_input_left, say
from groundfit.tables.roles import EMPTY
from groundfit.tables.settled import Role, Settled
from groundfit.tables.simulated import simulated_findings
from groundfit.tables.sites import provenance_codes


def assemble(assignment: Assignment, stated: Stated) -> Dataset:
    table, verdicts = assignment.table, assignment.verdicts
    findings = [*table.findings, *assignment.findings]
    result = assignment.columns[assignment.target]
    target, y = read_target(result, stated.task, findings)
    origins = _origins(assignment, target)
    used = ~np.isnan(y)
    findings += _missing_results(origins, used, table.rows)

    inputs = {}
    for j, contents in fill_doses(table, assignment.inputs, y, stated.blank).items():
        if np.isnan(contents.values[used]).all():
            verdicts[j] = EMPTY
            findings.append(say(contents.column, EMPTY))
        else:
            inputs[j] = read_input(contents, used)
            findings += contents.findings
    if not inputs:
        raise no_input_left(findings)
    X = np.column_stack([values for _, values in inputs.values()])
    y = y[used]
    hollow = np.isnan(X).all(axis=1)
    if hollow.any():
        findings.append(
            Finding(
                "no_inputs",
                "Left out {rows} ({number} in all): no input has a value.",
                rows=table.rows[used][hollow],
                number=int(hollow.sum()),
            )
        )
        used[used] = ~hollow
        target, y = present_classes(target, y[~hollow])
        X = X[~hollow]

    age = next((j for j in inputs if verdicts[j].role is Role.AGE), None)
    headed = age is not None and assignment.origins is not None and age == assignment.target - 1
    schema = Schema(
        tuple(column for column, _ in inputs.values()),
        target,
        age=None if age is None else inputs[age][0].key,
        ages=tuple(np.unique(X[:, -1]).tolist()) if headed else (),
    )
    roles = tuple(verdicts[j].role for j in range(len(table.columns)))
    settled = Settled(table, used, schema, X, y, roles, tuple(inputs))
    grouping = find_grouping(settled, stated.group, stated.site)
    findings += grouping.findings

    rows, bound = table.rows[used], result.bound[used]
    origins = {column: own[used] for column, own in origins.items()}
    findings += _bounded_results(origins, bound != 0, rows)
    trusted = {table.columns[j].key for j in inputs if j in stated.keep or verdicts[j].doubtful}
    limits = np.column_stack([assignment.columns[j].bound[used] != 0 for j in inputs])
    findings += audit(schema, X, y, rows, origins, trusted, limits, provenance_codes(settled, grouping.site_map))
    findings += simulated_findings(X, y)
    return Dataset(
        name=table.name,
        schema=schema,
        X=X,
        y=y,
        groups=grouping.groups,
        rows=rows,
        findings=tuple(findings),
        question=grouping.question,
        grouping=grouping,
        censored=bound if bound.any() else None,
        roles=tuple((column, verdicts[j]) for j, column in enumerate(table.columns)),
        origins=() if assignment.origins is None else tuple(table.columns[j] for j in assignment.origins[used]),
    )


def _origins(assignment: Assignment, target: Column) -> dict[Column, Array]:
    """The sheet's own columns of the target, each with a mask of the rows that came from it."""
    table, origins = assignment.table, assignment.origins
    if origins is None:
        return {target: np.ones(len(table.rows), bool)}
    return {table.columns[j]: origins == j for j in np.unique(origins).tolist()}


def _missing_results(origins: dict[Column, Array], used: Array, rows: Array) -> Iterator[Finding]:
    for column, own in origins.items():
        missing = rows[own & ~used]
        if len(missing) and len(origins) == 1:
            yield Finding(
                "missing_target",
                "Left out {rows} ({number} in all): no value for '{header}'.",
                column=column.key,
                rows=missing,
                number=len(missing),
                header=column.header,
            )
        elif len(missing):
            yield Finding(
                "missing_target",
                "'{header}' has no value in {rows} ({number} in all). The other results in those rows are used.",
                column=column.key,
                rows=missing,
                warning=False,
                number=len(missing),
                header=column.header,
            )


def _bounded_results(origins: dict[Column, Array], bounded: Array, rows: Array) -> Iterator[Finding]:
    for column, own in origins.items():
        if (own & bounded).any():
            yield Finding(
                "censored",
                "'{header}' is only a bound in {rows} ({number} in all). These tests stay in the fit, as bounds.",
                column=column.key,
                rows=rows[own & bounded],
                warning=False,
                number=int((own & bounded).sum()),
                header=column.header,
            )

"""`read`: settles each column's role and each row's group, and says what it chose."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from groundfit.errors import InputError, listing, unknown
from groundfit.findings import Finding, name_rows
from groundfit.sample import Array
from groundfit.schema import Column, Schema, locate
from groundfit.tables import roles
from groundfit.tables.audit import audit, rank_correlation
from groundfit.tables.cells import holds_numbers
from groundfit.tables.dataset import Dataset
from groundfit.tables.groups import merge_groups, same_case
from groundfit.tables.table import Table, naming, open_table

MOST_CATEGORIES, MOST_CLASSES = 200, 30
Names = str | Iterable[str] | None
_TASKS = {"regression": "regression", "classification": "classification", "classes": "classification"}


def read(
    source: Any,
    target: str | None = None,
    *,
    task: str | None = None,
    group: Names = None,
    age: str | bool | None = None,
    ignore: Names = None,
    keep: Names = None,
    category: Names = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Dataset:
    """Read a table of tests from a file or a DataFrame.

    `target` defaults to the last column. `group` names columns, such as a site, whose rows must be held out together.
    `age` names the specimen's age ('none' if there is none). `keep` makes inputs of columns that would be left out,
    and `category` reads numbered codes as categories.
    """
    if task is not None and task not in _TASKS:
        raise unknown("task", task, ["regression", "classification"])
    table = open_table(source, sheet, encoding, decimal, tests=True)
    with naming(table.name):
        if len(table.columns) < 2 or not len(table.rows):
            raise InputError("a table needs a row for each test, and at least two columns: an input and a result.")
        findings = list(table.findings)
        ignored, sites, kept, coded = (_positions(table, names) for names in (ignore, group, keep, category))
        at = _find_target(table, target, {*ignored, *sites}, findings)
        aim, y = _read_target(table, at, _TASKS.get(task or ""), findings)
        used = ~np.isnan(y)
        if not used.all():
            rows = tuple(table.rows[~used].tolist())
            message = f"Left out {name_rows(rows)} ({len(rows)} in all): no value for '{aim.header}'."
            findings.append(Finding("missing_target", message, aim.key, rows))
        no_age = age is False or (isinstance(age, str) and age.lower() == "none")
        stated_age = [] if age is None or no_age else [locate(table.columns, age)]
        candidates = [
            j for j in range(len(table.columns)) if j != at and j not in ignored and (j not in sites or j in kept)
        ]
        inputs = _read_inputs(table, candidates, {*kept, *coded, *stated_age}, coded, used, findings)
        columns, X, y = tuple(c for c, _ in inputs.values()), np.column_stack([v for _, v in inputs.values()]), y[used]
        if (hollow := np.isnan(X).all(axis=1)).any():
            rows = tuple(table.rows[used][hollow].tolist())
            findings.append(
                Finding(
                    "no_inputs", f"Left out {name_rows(rows)} ({len(rows)} in all): no input has a value.", rows=rows
                )
            )
            used[used] = ~hollow
            aim, y = _present_classes(aim, y[~hollow])
            X = X[~hollow]

        aged = None if no_age else _settle_age(list(inputs), columns, X, stated_age, findings)
        schema = Schema(columns, aim, None if aged is None else columns[aged].key)
        later = _later_results(list(inputs), at, schema, X, y, kept, findings)
        describing = [j for j in range(len(columns)) if j != aged and j not in later]
        groups, question = _group(table, schema, X, describing, sites, used, findings)
        findings += audit(schema, X, y, table.rows[used])
        return Dataset(table.name, schema, X, y, groups, table.rows[used], tuple(findings), question)


def _present_classes(column: Column, values: Array) -> tuple[Column, Array]:
    """Without the categories that only dropped rows had."""
    if not column.levels:
        return column, values
    values, known = values.copy(), ~np.isnan(values)
    present, values[known] = np.unique(values[known], return_inverse=True)
    return replace(column, levels=tuple(column.levels[int(code)] for code in present)), values


def _positions(table: Table, names: Names) -> list[int]:
    """Columns named singly, in a list, or with commas between."""
    positions = []
    for name in [names] if isinstance(names, str) else names or []:
        whole = any(column.header == name for column in table.columns)
        positions += [
            locate(table.columns, part.strip()) for part in ([name] if whole else str(name).split(",")) if part
        ]
    return positions


def _find_target(table: Table, target: str | None, taken: set[int], findings: list[Finding]) -> int:
    if target is not None:
        at = locate(table.columns, target)
        if at in taken:
            raise InputError(f"'{table.columns[at].header}' is the target, so it cannot also be ignored or a group.")
        return at
    for at in reversed(range(len(table.columns))):
        column, cells = table.columns[at], table.cells[at]
        values, levels, _ = (table.numbers(at)[0], (), ()) if holds_numbers(cells) else table.labels(at)
        if at not in taken and (not roles.why_no_input(column, cells, values, len(levels)) or len(table.columns) == 2):
            message = f"The target is '{column.header}', the last column of results. Choose another with --target."
            findings.append(Finding("target_guess", message, column.key, warning=False))
            return at
    raise InputError("no column looks like a result. Name it with --target.")


def _read_target(table: Table, at: int, task: str | None, findings: list[Finding]) -> tuple[Column, Array]:
    column = table.columns[at]
    if holds_numbers(table.cells[at]) and task != "classification":
        y, unit, notes = table.numbers(at)
        column, known = replace(column, unit=unit), y[~np.isnan(y)]
        if not len(known):
            raise InputError(
                f"the target '{column.header}' is empty. Type in the results, or name another with --target."
            )
        classes = task is None and roles.looks_like_classes(column, known)
        if task is None and (known % 1 == 0).all():
            taken, other = ("classes", "regression") if classes else ("a quantity", "classification")
            message = f"'{column.header}' holds whole numbers, taken as {taken}. If not, use --task {other}."
            findings.append(Finding("task_guess", message, column.key, warning=False))
        findings += notes
        if not classes:
            return column, y
        levels, codes = np.unique(known, return_inverse=True)
        y[~np.isnan(y)] = codes
        return replace(column, levels=tuple(int(level) for level in levels)), y
    y, labels, notes = table.labels(at)
    if not labels:
        raise InputError(f"the target '{column.header}' is empty. Type in the results, or name another with --target.")
    if task == "regression":
        raise InputError(f"'{column.header}' holds text ({listing(labels, 3)}), so it cannot be a regression's target.")
    if len(labels) > MOST_CLASSES:
        raise InputError(
            f"'{column.header}' would have {len(labels)} classes ({listing(labels, 3)}); the limit is {MOST_CLASSES}. "
            "Name another column with --target, or make its cells plain numbers."
        )
    findings += notes
    return replace(column, levels=labels), y


def _read_inputs(
    table: Table, candidates: list[int], wanted: set[int], coded: list[int], used: Array, findings: list[Finding]
) -> dict[int, tuple[Column, Array]]:
    inputs, counting = {}, []
    for j in candidates:
        column, cells = table.columns[j], table.cells[j]
        if holds_numbers(cells) and j not in coded:
            values, unit, notes = table.numbers(j)
            column, values = replace(column, unit=unit), values[used]
        else:
            values, levels, notes = table.labels(j)
            column, values = _present_classes(replace(column, unit="", levels=levels), values[used])
        reason = roles.why_no_input(column, cells, values, len(column.levels))
        if reason and (j not in wanted or np.isnan(values).all()):
            counting += [j] * (reason == roles.COUNTS_ROWS)
            message = f"'{column.header}' is no input: it {reason}."
            remedy = "" if np.isnan(values).all() else " To use it, add --keep."
            findings.append(Finding("not_an_input", message + remedy, column.key, warning=False))
            continue
        if len(column.levels) > MOST_CATEGORIES:
            raise InputError(
                f"'{column.header}' has {len(column.levels):,} categories; the limit is {MOST_CATEGORIES}. "
                "Leave it out with --ignore, or hold its rows out together with --group."
            )
        findings += notes
        inputs[j] = column, values
    if not inputs and counting:  # with nothing else to go on, a sequence is a quantity that was stepped
        findings[:] = [finding for finding in findings if finding.column != table.columns[counting[-1]].key]
        return _read_inputs(table, counting[-1:], set(counting), coded, used, findings)
    if not inputs:
        reasons = " ".join(finding.message for finding in findings if finding.code == "not_an_input")
        raise InputError(f"no column is left as an input. {reasons or 'Check --ignore.'}")
    return inputs


def _settle_age(
    positions: list[int], columns: tuple[Column, ...], X: Array, stated: list[int], findings: list[Finding]
) -> int | None:
    if stated:
        if stated[0] not in positions:
            raise InputError("the column named by --age must be an input, not the target, a group or an ignored one.")
        return positions.index(stated[0])
    if found := roles.find_age(columns, X):
        column = columns[found[0]]
        message = (
            f"'{column.header}' is the age, going by its {found[1]}, so all ages of one mix are held out together. "
            "Correct this with --age COLUMN or --age none."
        )
        findings.append(Finding("age", message, column.key, warning=False))
    return found[0] if found else None


def _later_results(
    positions: list[int], target: int, schema: Schema, X: Array, y: Array, kept: list[int], findings: list[Finding]
) -> list[int]:
    """Inputs that may be results too: sheets list what was set, then what was measured, often at several ages."""
    after = [j for j, position in enumerate(positions) if position > target]
    after = after if len(after) <= len(positions) - len(after) else []
    stems = [re.split(r"_?\d", column.key)[0] for column in schema.inputs]
    aim = re.split(r"_?\d", schema.target.key)[0]
    suspects = {}
    for j, column in enumerate(schema.inputs):
        if column.levels or positions[j] in kept or column.key == schema.age:
            continue
        averaged = aim in ("mean", "average", "avg", "平均值") and stems.count(stems[j]) > 1
        if (stems[j] == aim or averaged) and len(set(stems)) > 1:
            suspects[j] = "is named like the target"
        elif j in after and (len(np.unique(X[:, j])) > 0.7 * len(y) or abs(rank_correlation(X[:, j], y)) > 0.6):
            suspects[j] = "stands after the target"
    for j, why in suspects.items():
        message = (
            f"'{schema.inputs[j].header}' {why} and may be another result of the same test. If so it leaks the target "
            "and the score is too good: leave it out with --ignore."
        )
        findings.append(Finding("leak", message, schema.inputs[j].key))
    return list(suspects)


def _group(
    table: Table,
    schema: Schema,
    X: Array,
    describing: list[int],
    sites: list[int],
    used: Array,
    findings: list[Finding],
) -> tuple[Array, str]:
    categorical = np.array([bool(column.levels) for column in schema.inputs])
    groups = same_case(X[:, describing], categorical[describing])
    question = "a new mix, at any age" if schema.age else "a new case"
    if groups.max() < 4 and len(describing) < X.shape[1]:
        groups, question = same_case(X, categorical), "a tested mix at a new age"
        message = "There are too few different mixes to hold any out, so the score says nothing about a new mix."
        findings.append(Finding("few_mixes", message))
    for j in sites:
        codes = table.labels(j)[0][used]
        if np.isnan(codes).any():
            raise InputError(
                f"{name_rows(table.rows[used][np.isnan(codes)].tolist())}, column '{table.columns[j].header}': the "
                "group is empty. Fill it in on every row."
            )
        groups = merge_groups(groups, codes.astype(int))
    if sites:
        question = f"a new site (a new value of {' and '.join(repr(table.columns[j].header) for j in sites)})"
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse], question

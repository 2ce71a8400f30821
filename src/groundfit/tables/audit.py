"""What an experienced engineer would notice in a table. Nothing here changes a value."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Schema, show_number
from groundfit.messages import count, listing, name_rows, phrase
from groundfit.tables.derived import are_ranges_of, find_formula
from groundfit.tables.names import Name, is_named
from groundfit.tables.partitions import equal_rows


def _is_ordinary(moved: float, shift: float, others: Array) -> bool:
    """Whether a value, with its point moved by `shift`, fits among the column's other distinct values."""
    if len(others) < 7:  # the few levels of a factor, beside which one more may well have been tried
        return bool(np.isclose(moved, others, atol=0).any())
    # A thousand times the rest is no real result, even if the right value was the least or the greatest.
    slack = 2 if shift in (0.001, 1000) else 1.1
    return bool(others[0] / slack <= moved <= others[-1] * slack)


def slipped_decimals(values: Array) -> dict[float, float]:
    """Lone extreme values that would be ordinary with the point moved, and what each would then be."""
    distinct, times = np.unique(values[values > 0], return_counts=True)
    if times.sum() < 8 or len(distinct) < 3 or (values < 0).any():
        return {}
    slips = {}
    # A lone small value is odd only in a narrow column: a wide one thins out towards zero by nature.
    narrow = distinct[-2] < 4 * distinct[1]
    for end, apart, shifts in (
        (-1, distinct[-1] >= 4 * distinct[-2], (0.1, 0.01, 0.001)),
        (0, narrow and distinct[1] >= 4 * distinct[0], (10, 100, 1000)),
    ):
        rest = np.delete(distinct, end)
        fitting = [distinct[end] * shift for shift in shifts if _is_ordinary(distinct[end] * shift, shift, rest)]
        if apart and times[end] == 1 and fitting:
            slips[float(distinct[end])] = float(fitting[0])
    return slips


def _without_dust(values: Array) -> Array:
    """A subtraction that should give 0 leaves something like 7e-15."""
    size = np.abs(values)
    return np.where(size < 1e-11 * np.fmax.reduce(size, initial=0), 0, values)


def _other_unit(values: Array) -> tuple[Array, int] | None:
    """The smaller of two clusters of rows that lie a unit's factor apart, and that factor."""
    values = _without_dust(values)
    distinct = np.unique(values[values > 0])
    if len(distinct) < 5:
        return None
    logs = np.log(values[values > 0])
    if np.ptp(logs) < np.log(5):  # too narrow for either sign of two units
        return None
    small, large = np.quantile(logs, [0.1, 0.9])
    thirds = np.histogram(logs, 3, (small, large))[0] if large - small > np.log(500) else None
    if thirds is not None and thirds[1] < min(thirds[0], thirds[2]):  # two heaps, though with strays between
        high = values > np.exp((small + large) / 2)
        return (high if high.mean() < 0.5 else (values > 0) & ~high), 1000
    gaps = distinct[1:] / distinct[:-1]
    split = gaps.argmax() + 1
    lower, upper = distinct[:split], distinct[split:]
    high, low = values >= upper[0], (values > 0) & (values < upper[0])
    if gaps.max() < max(5, 1.5 * np.sort(gaps)[-2]) or high.sum() < 2 or low.sum() < 3:
        return None
    apart = np.median(upper) / np.median(lower)
    factor = min((100, 1000, 10**6), key=lambda f: abs(np.log(apart / f)))
    overlap = upper[0] / factor <= lower[-1] * 1.2 and upper[-1] / factor >= lower[0] / 1.2
    return (high if high.sum() < low.sum() else low, factor) if overlap and 0.2 < apart / factor < 5 else None


def rank_correlation(a: Array, b: Array) -> float:
    known = ~np.isnan(a)
    ranks = []
    for values in (a[known], b[known]):
        _, inverse, times = np.unique(values, return_inverse=True, return_counts=True)
        ranks.append((times.cumsum() - times / 2)[inverse])
    return float(np.corrcoef(ranks)[0, 1]) if known.sum() > 2 and ranks[0].std() and ranks[1].std() else 0.0


def _about_values(column: Column, values: Array, rows: Array) -> Iterator[Finding]:
    for value, likely in slipped_decimals(_without_dust(values)).items():
        yield Finding(
            "slipped_decimal",
            "'{header}', {rows}: {value} lies far from all other values. If its decimal point slipped, it is {likely}. "
            "It is used as it stands.",
            column=column.key,
            rows=rows[values == value],
            header=column.header,
            value=show_number(value),
            likely=show_number(likely),
        )
    if mixed := _other_unit(values):
        odd, factor = mixed
        yield Finding(
            "mixed_units",
            "'{header}' may mix two units: {rows} differ from the rest by a factor of about {factor:,}. "
            "They are used as they stand.",
            column=column.key,
            rows=rows[odd],
            header=column.header,
            factor=factor,
        )


def _about_input(column: Column, values: Array, rows: Array) -> Iterator[Finding]:
    gaps = np.isnan(values)
    if gaps.any():
        yield Finding(
            "missing_inputs",
            "'{header}' has no value in {rows} ({number} in all). Each fold fills these in.",
            column=column.key,
            rows=np.unique(rows[gaps]),
            warning=bool(gaps.mean() > 0.1),
            header=column.header,
            number=len(np.unique(rows[gaps])),
        )
    distinct, times = np.unique(values[~gaps], return_counts=True)
    lone, repeated = distinct[times == 1], times[times > 1]
    if column.levels and len(lone) and len(repeated) and np.median(repeated) >= 5:
        yield Finding(
            "lone_category",
            "'{header}', {rows}: {labels} occurs only once.",
            "Check its spelling.",
            column=column.key,
            rows=rows[np.isin(values, lone)],
            header=column.header,
            labels=listing(map(column.show, lone), 4),
        )
    if len(distinct) == 1:
        yield Finding(
            "constant",
            "'{header}' is always {value}, so the model holds for that value only.",
            column=column.key,
            header=column.header,
            value=column.show(distinct[0]),
        )


def _leak(column: Column, values: Array, y: Array, schema: Schema) -> Iterator[Finding]:
    known = ~np.isnan(values)
    if len(schema.inputs) < 2 or known.sum() < 15 or np.ptp(values[known]) == 0:
        return
    if _gives_away(column, values[known], y[known], schema):
        yield Finding(
            "leak",
            "'{header}' alone all but fixes '{target}'.",
            "If it is derived from the target or measured with it, it leaks the answer: "
            "leave it out with {option.ignore}.",
            column=column.key,
            header=column.header,
            target=schema.target.header,
        )


def _gives_away(column: Column, values: Array, y: Array, schema: Schema) -> bool:
    if not schema.target.levels:
        step = 1 + len(y) // 5000  # a sample shows so close a tie
        return not column.levels and abs(rank_correlation(values[::step], y[::step])) >= 0.98
    if column.levels:
        return len(np.unique(equal_rows(np.column_stack([values, y])))) == len(np.unique(values)) < len(y) / 4
    return are_ranges_of(y, values)


def _formula(schema: Schema, X: Array, y: Array, trusted: Collection[str]) -> Iterator[Finding]:
    numeric = [j for j, column in enumerate(schema.inputs) if not column.levels]
    pair = find_formula(y, X[:, numeric])
    if pair is None:
        return
    first, second = (schema.inputs[numeric[k]] for k in pair)
    if first.key not in trusted and second.key not in trusted:
        yield Finding(
            "leak",
            "'{target}' can be worked out exactly from '{first}' and '{second}', so a model only learns that formula.",
            "Leave out the one that is not known before the test with {option.ignore}, or choose another "
            "{option.target}.",
            column=second.key,
            target=schema.target.header,
            first=first.header,
            second=second.header,
        )


def conflicts(schema: Schema, X: Array, y: Array, rows: Array, sources: Array) -> Iterator[Finding]:
    """Within each of `sources`: the same mix is expected to give another result at another site."""
    if len(np.unique(X[:, 0])) == len(X):  # no two cases are equal
        return
    case = equal_rows(np.column_stack([X, sources]))
    low, high = np.full(case.max() + 1, np.inf), np.full(case.max() + 1, -np.inf)
    np.minimum.at(low, case, y)
    np.maximum.at(high, case, y)
    # Replicates scatter; a conflict is large against both the values and the whole column.
    allowed = 0 if schema.target.levels else np.maximum(0.4 * np.maximum(np.abs(low), np.abs(high)), 0.5 * y.std())
    clashing = np.flatnonzero(high - low > allowed)
    if len(clashing):
        yield Finding(
            "conflict",
            "{cases} with equal inputs but conflicting results ({examples}).",
            "Check for a typing slip, or for a factor that the table does not record.",
            column=schema.target.key,
            rows=np.unique(rows[np.isin(case, clashing)]),
            cases=count(len(clashing), "case"),
            examples=listing((name_rows(np.unique(rows[case == c]).tolist()) for c in clashing[:3]), separator="; "),
        )


def _rare_classes(target: Column, codes: Array, rows: Array) -> Iterator[Finding]:
    sizes = np.bincount(codes)
    rare = [
        phrase("{label} ({size})", label=target.levels[k], size=count(sizes[k], "row"))
        for k in np.flatnonzero(sizes < 5)
    ]
    if rare:
        yield Finding(
            "rare_class",
            "Too few rows to learn or to score these classes well: {classes}.",
            column=target.key,
            rows=rows[sizes[codes] < 5],
            classes=listing(rare),
        )


def audit(
    schema: Schema,
    X: Array,
    y: Array,
    rows: Array,
    results: Mapping[Column, Array],
    trusted: Collection[str],
    bounded: Array,
    sources: Array,
) -> Iterator[Finding]:
    """`results` are the sheet's columns behind `y`, each with a mask of its rows.

    `trusted` inputs were asked for. `bounded` marks the entries of `X` that are limits of detection, not readings.
    `sources` has a code for where each row comes from.
    """
    once = np.unique(rows, return_index=True)[1]  # stacking repeats a row's inputs
    for column, values, limits in zip(schema.inputs, X.T, bounded.T):
        if not column.levels:
            yield from _about_values(column, np.where(limits, np.nan, values)[once], rows[once])
        yield from _about_input(column, values, rows)
        if column.key not in trusted and not is_named(column, Name.INGREDIENT):  # a dose is set, not measured
            yield from _leak(column, values, y, schema)
    for column, own in results.items():
        if not schema.target.levels:
            yield from _about_values(column, y[own], rows[own])
    yield from conflicts(schema, X, y, rows, sources)
    if schema.target.levels:
        yield from _rare_classes(schema.target, y.astype(int), rows)
    else:
        yield from _formula(schema, X, y, trusted)
    if len(schema.inputs) >= len(y):
        yield Finding(
            "wide",
            "There are {inputs} inputs for {tests} rows: too few rows to tell their effects apart.",
            inputs=len(schema.inputs),
            tests=len(y),
        )

"""The shifts that `check` found: when each began, how large it is, and whether it has ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Column, Schema
from groundfit.messages import Message, count, listing, phrase
from groundfit.tables.cells import CellValue, tidy
from groundfit.validation.monitoring import Verdict
from groundfit.validation.shift_extent import Level, Results, find_extents

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = ["began", "lasted_until", "first_batch", "last_batch", "change", "change_pct", "ended",
            "latest_change", "latest_change_pct", "only_where"]  # fmt: skip


def show_date(cell: CellValue) -> str:
    return tidy(cell).removesuffix(" 00:00:00")[:19]


def show_size(difference: float, target: Column) -> str:
    return target.show(float(f"{abs(difference):.3g}"))


def name_batch(tests: DataFrame, batch: int) -> Message:
    """By its first result. Batches are numbered from 1."""
    first = tests[tests.batch == batch].iloc[0]
    if "date" in tests:
        return phrase("{date} (row {row})", date=show_date(first.date), row=int(first.row))
    return phrase("row {row}", row=int(first.row))


class Change(NamedTuple):
    """Against the usual level of the same mixes."""

    first: int  # batches are numbered from 1
    last: int
    positions: Array  # of its results, in the table of tests
    size: float  # in the target's unit
    percent: float  # NaN unless all results are positive


class DescribedShift(NamedTuple):
    whole: Change
    latest: Change
    ended: bool
    only: dict[str, list[str]]  # the values of the inputs, by header, at which alone the results moved


def describe_shifts(
    verdict: Verdict, tests: DataFrame, sample: Sample, features: Array, schema: Schema
) -> list[DescribedShift]:
    predicted = tests.prediction.to_numpy()
    measured = predicted - tests.error.to_numpy()
    # A result of zero has no logarithm, so percentages are given only without one.
    relative = min(predicted.min(), measured.min()) > 0
    gaps = np.log(measured / predicted) if relative else measured - predicted

    def change(level: Level) -> Change:
        size, percent = level.gap, np.nan
        if relative:
            size, percent = -measured[level.positions].mean() * np.expm1(-level.gap), 100 * np.expm1(level.gap)
        batches = sample.groups[level.positions] + 1
        return Change(int(batches.min()), int(batches.max()), level.positions, float(size), float(percent))

    results = Results(
        np.arange(len(gaps)), -tests.deviations.to_numpy(), gaps, sample.groups, features, verdict.scatter
    )
    columns = schema.inputs
    categories_first = sorted(range(len(columns)), key=lambda j: (not columns[j].levels, columns[j].key != schema.age))
    shifts = []
    for whole, latest, only in find_extents(verdict.shifts, results, {j: sample.X[:, j] for j in categories_first}):
        named = {columns[j].header: [columns[j].show(value) for value in values] for j, values in only.items()}
        shifts.append(DescribedShift(change(whole), change(latest), whole.span[1] < len(features), named))
    return shifts


def tabulate_shifts(shifts: Sequence[DescribedShift], tests: DataFrame) -> DataFrame:
    """`began` and `lasted_until` are dates, or rows if the record has no dates."""
    import pandas as pd

    firsts = tests.drop_duplicates("batch")
    when = [show_date(cell) for cell in firsts.date] if "date" in tests else firsts.row.tolist()
    rows = []
    for whole, latest, ended, only in shifts:
        span = when[whole.first - 1], when[whole.last - 1], whole.first, whole.last
        now = (np.nan, np.nan) if ended else (latest.size, latest.percent)
        where = "; ".join(f"{header}: {', '.join(values)}" for header, values in only.items())
        rows.append([*span, whole.size, whole.percent, ended, *now, where])
    return pd.DataFrame(rows, columns=_COLUMNS)


def _change_in_words(change: Change, target: Column) -> Message:
    size: Message | str = show_size(change.size, target)
    if not np.isnan(change.percent):
        size = phrase("{percent:.0f}% ({size})", percent=abs(change.percent), size=size)
    if change.size < 0:
        return phrase("about {size} below its usual level", size=size)
    return phrase("about {size} above its usual level", size=size)


def _what_moved(shift: DescribedShift, target: Column) -> Message | str:
    if not shift.only:
        return target.header
    conditions = [
        phrase("'{header}' is {values}", header=header, values=listing(values)) for header, values in shift.only.items()
    ]
    return phrase("{target}, only where {conditions},", target=target.header, conditions=listing(conditions))


def _shift_in_words(shift: DescribedShift, tests: DataFrame, target: Column) -> Message:
    def batches(change: Change) -> Message:
        return count(tests.batch.iloc[change.positions].nunique(), "batch")

    facts = {
        "target": _what_moved(shift, target),
        "change": _change_in_words(shift.whole, target),
        "first": name_batch(tests, shift.whole.first),
        "batches": batches(shift.whole),
    }
    if shift.ended:
        return Message(
            "past_shift",
            "The model did not hold from {first} to {last}: in {batches}, {target} was {change}. That shift has ended.",
            "Look for what changed then, and check what was built with those batches.",
            field=None,
            last=name_batch(tests, shift.whole.last),
            **facts,
        )
    if shift.latest.first == shift.whole.first:
        return Message(
            "lately_biased",
            "The model no longer holds: since {first}, in {batches}, {target} has been {change}. That shift has not "
            "ended.",
            "Look for a change in the materials or the plant.",
            field=None,
            **facts,
        )
    return Message(
        "lately_biased",
        "The model no longer holds: since {since}, in {latest_batches}, {target} has been {latest}. That shift began "
        "earlier, at {first}, and has not ended. Over all its {batches}, the result was {change}.",
        "Look for a change in the materials or the plant.",
        field=None,
        since=name_batch(tests, shift.latest.first),
        latest_batches=batches(shift.latest),
        latest=_change_in_words(shift.latest, target),
        **facts,
    )


def shifts_in_words(shifts: Sequence[DescribedShift], tests: DataFrame, target: Column) -> list[Message]:
    """The latest comes first."""
    return [_shift_in_words(shift, tests, target) for shift in reversed(shifts)]

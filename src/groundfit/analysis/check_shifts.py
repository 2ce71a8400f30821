"""The shifts that `check` found: when each began, how large it is, and whether it has ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.schema import Column
from groundfit.messages import Message, count, phrase
from groundfit.validation.monitoring import by_batch
from groundfit.validation.shifts import Shift

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = ["began", "lasted_until", "first_batch", "last_batch", "change", "change_pct", "ended"]


def show_date(cell: object) -> str:
    return str(cell).removesuffix(" 00:00:00")[:19]


def show_size(difference: float, target: Column) -> str:
    return target.show(float(f"{abs(difference):.3g}"))


def name_batch(tests: DataFrame, batch: int) -> Message:
    """By its first result. Batches are numbered from 1."""
    first = tests[tests.batch == batch].iloc[0]
    if "date" in tests:
        return phrase("{date} (row {row})", date=show_date(first.date), row=int(first.row))
    return phrase("row {row}", row=int(first.row))


def _change(shift: Shift, tests: DataFrame) -> tuple[float, float]:
    """In the target's unit, and in per cent if the results are all positive. Both are against its usual level."""
    batches = tests.batch.to_numpy() - 1
    predicted = by_batch(tests.prediction.to_numpy(), batches)
    measured = predicted - by_batch(tests.error.to_numpy(), batches)
    if min(predicted.min(), measured.min()) <= 0:
        return float(shift.contrast @ (measured - predicted)), np.nan
    factor = np.exp(shift.contrast @ np.log(measured / predicted))
    return float(measured[shift.start : shift.stop].mean() * (1 - 1 / factor)), float(100 * (factor - 1))


def describe_shifts(shifts: Sequence[Shift], tests: DataFrame) -> DataFrame:
    """A row for each. `began` and `lasted_until` are dates, or rows if the record has no dates."""
    import pandas as pd

    firsts = tests.drop_duplicates("batch")
    when = [show_date(cell) for cell in firsts.date] if "date" in tests else firsts.row.tolist()
    rows = []
    for shift in shifts:
        dates, batches = (when[shift.start], when[shift.stop - 1]), (shift.start + 1, shift.stop)
        rows.append([*dates, *batches, *_change(shift, tests), shift.stop < len(when)])
    return pd.DataFrame(rows, columns=_COLUMNS)


def _change_in_words(change: float, percent: float, target: Column) -> Message:
    size: Message | str = show_size(change, target)
    if not np.isnan(percent):
        size = phrase("{percent:.0f}% ({size})", percent=abs(percent), size=size)
    if change < 0:
        return phrase("about {size} below its usual level", size=size)
    return phrase("about {size} above its usual level", size=size)


def shifts_in_words(shifts: DataFrame, tests: DataFrame, target: Column) -> list[Message]:
    """The latest comes first."""
    lines = []
    for first, last, change, percent, ended in shifts[_COLUMNS[2:]].to_numpy(object)[::-1]:
        facts = {
            "target": target.header,
            "change": _change_in_words(change, percent, target),
            "first": name_batch(tests, first),
            "batches": count(last - first + 1, "batch"),
        }
        if ended:
            line = Message(
                "past_shift",
                "The model did not hold from {first} to {last}: in {batches}, {target} was {change}. That shift has "
                "ended.",
                "Look for what changed then, and check what was built with those batches.",
                field=None,
                last=name_batch(tests, last),
                **facts,
            )
        else:
            line = Message(
                "lately_biased",
                "The model no longer holds: since {first}, in {batches}, {target} has been {change}. That shift has "
                "not ended.",
                "Look for a change in the materials or the plant.",
                field=None,
                **facts,
            )
        lines.append(line)
    return lines

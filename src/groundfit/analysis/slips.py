"""Takes the typing slips out of a table before it is fitted, and says which they were."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from groundfit.analysis.sense import with_sense
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.slip import Slip, SlipFinding, slip_cautions, slips_in
from groundfit.learn.recipes import find_recipe
from groundfit.messages import Message, name_rows
from groundfit.parallel.blas import one_thread
from groundfit.tables.dataset import Dataset
from groundfit.tables.names import Name, is_named
from groundfit.tables.partitions import equal_rows, in_order
from groundfit.validation.crossval import FEWEST_GROUPS, FEWEST_ROWS
from groundfit.validation.slips import find_slips

if TYPE_CHECKING:
    from pandas import DataFrame

# The reader's findings which say that a value is used as it stands. Only the fit knows whether that is so.
PROVISIONAL = ("slipped_decimal", "mixed_units")


def _batches(data: Dataset) -> Array:
    """A column of codes for each way in which results may err together."""
    recipe = [j for j, key in enumerate(data.schema.keys) if key != data.schema.age]
    codes = [equal_rows(data.X[:, recipe]), data.groups]
    if len(np.unique(data.rows)) < len(data):  # the specimens in one row of the sheet
        codes.append(data.rows)
    if data.sites is not None:
        codes.append(data.sites)
    if data.grouping.dates:
        codes.append(equal_rows(data.grouping.dates.times[:, None]))
    return np.column_stack(codes)


def slips_of(data: Dataset) -> dict[int, Slip]:
    """By position among the results."""
    sample = replace(data.sample, directions=with_sense(find_recipe("auto"), data).directions)
    with one_thread(numpy_only=True):
        verdicts = find_slips(sample, _batches(data), is_named(data.schema.target, Name.STRENGTH))
    rest = np.delete(sample.groups, [position for position, verdict in verdicts.items() if not verdict.kept])
    needed = len(rest) < FEWEST_ROWS or len(np.unique(rest)) < FEWEST_GROUPS  # or the table could not be validated
    slips = {}
    for position, verdict in sorted(verdicts.items()):
        typed = float(data.y[position])
        likely = float(f"{typed / 10.0**verdict.places:.12g}")
        column = data.origins[position] if data.origins else data.schema.target
        slips[position] = Slip(
            int(data.rows[position]), column, typed, likely, verdict.expected, verdict.kept or needed
        )
    return slips


def _still_true(findings: Sequence[Finding], slips: Collection[Slip], target: str) -> Iterator[Finding]:
    """The reader's findings, without what they said of these cells."""
    for finding in findings:
        named = {slip.row for slip in slips if finding.column in (slip.column.key, target)}
        if finding.code not in PROVISIONAL or named.isdisjoint(finding.rows):
            yield finding
        elif rows := [row for row in finding.rows if row not in named]:
            narrowed = copy(finding)
            narrowed.rows, narrowed.parameters = tuple(rows), finding.parameters | {"rows": name_rows(rows)}
            yield narrowed


def _take(data: Dataset, used: Array) -> Dataset:
    site_map, dates = data.grouping.site_map, data.grouping.dates
    grouping = replace(
        data.grouping,
        groups=in_order(data.grouping.groups[used]),
        site_map=site_map and replace(site_map, codes=in_order(site_map.codes[used]), marks=site_map.marks[used]),
        dates=dates and replace(dates, times=dates.times[used], peers=dates.peers[used]),
    )
    return replace(
        data,
        X=data.X[used],
        y=data.y[used],
        groups=in_order(data.groups[used]),
        rows=data.rows[used],
        grouping=grouping,
        censored=None if data.censored is None else data.censored[used],
        origins=tuple(compress(data.origins, used)),
    )


def set_aside(data: Dataset, slips: dict[int, Slip]) -> Dataset:
    """The table without the slips that are not kept, and with a finding for every one."""
    if not slips:
        return data
    earlier = [finding for finding in data.findings if finding.code != "slip_kept"]  # these have been judged again
    findings = (*_still_true(earlier, slips.values(), data.schema.target.key), *map(SlipFinding, slips.values()))
    used = np.ones(len(data), bool)
    used[[position for position, slip in slips.items() if not slip.kept]] = False
    return replace(data if used.all() else _take(data, used), findings=findings)


def without_slips(data: Dataset, keep: bool = False) -> Dataset:
    """For each of its targets. With `keep`, the slips are only named."""
    slips = {position: replace(slip, kept=keep or slip.kept) for position, slip in slips_of(data).items()}
    return replace(set_aside(data, slips), others=tuple(without_slips(other, keep) for other in data.others))


def slip_tables(slips: Sequence[Slip]) -> dict[str, DataFrame]:
    """With the predictions, this accounts for every result that was read."""
    import pandas as pd

    if not slips:
        return {}
    return {"slips": pd.DataFrame([slip.to_dict() for slip in slips]).dropna(axis="columns", how="all")}


def slips_in_methods(data: Dataset) -> list[Message]:
    """For a report's paragraph of methods."""
    slips = slips_in(data.findings)
    if not slips:
        return []
    method = Message(
        "methods_slips",
        "Before validation, results far from a robust fit were compared with what Gaussian processes of the other "
        "tests predict, both as typed and with the decimal point moved.",
    )
    return [method, *slip_cautions(slips)]

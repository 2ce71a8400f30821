"""Later tests as a record: their batches, in date order."""

from dataclasses import dataclass, replace

import numpy as np

from groundfit.core.errors import naming
from groundfit.core.findings import Finding
from groundfit.core.ordering import group_numbers, row_order
from groundfit.core.sample import Array, Sample
from groundfit.model.model import Model
from groundfit.tables.dates import from_serial
from groundfit.tables.later import find_times
from groundfit.tables.partitions import count_distinct, equal_rows
from groundfit.tables.table import Table
from groundfit.validation.shared_error import shared_features

_MOST_SPECIMENS = 8  # of one batch at one age


@dataclass(frozen=True, eq=False)
class Record:
    used: Array  # the positions of its results in the table, batch by batch
    batches: Array  # of each of those, numbered from 0 in date order
    dates: Array | None  # their cells of dates
    findings: list[Finding]


def _dates(table: Table, model: Model, used: Array) -> tuple[Array | None, Array, list[Finding]]:
    """Each result's cell of dates, and a number that rises with it. Without dates, the rows give the order."""
    with naming(table.name):
        found = find_times(table, model.schema)
    if found is None:
        return None, used.astype(float), []
    position, times = found[0], found[1][used]
    dated = np.flatnonzero(~np.isnan(times))
    if count_distinct(times[dated]) < 2:
        return None, used.astype(float), []
    nearest = dated[np.maximum(dated.searchsorted(np.arange(len(used)), "right") - 1, 0)]
    findings = []
    if len(dated) < len(used):
        column = table.columns[position]
        findings.append(
            Finding(
                "undated",
                "'{header}' has no date that could be read in {rows}. The date of the row above was used.",
                "Type the date there, in the same form as the others.",
                column=column.key,
                rows=table.rows[used][np.isnan(times)],
                header=column.header,
            )
        )
    cells = np.array([from_serial(cell) for cell in table.cells[position]], object)
    return cells[used][nearest], times[nearest], findings


def _part_long_runs(batches: Array, ages: Array, times: Array) -> Array:
    """More results of one mix and age than a batch has specimens are a production log, with a batch for each time."""
    kinds = equal_rows(np.column_stack([batches, ages]).astype(float))
    long = np.isin(batches, batches[np.bincount(kinds)[kinds] > _MOST_SPECIMENS])
    turns = np.zeros(len(batches))
    for kind in np.unique(kinds[long]):
        turns[kinds == kind] = np.unique(times[kinds == kind], return_inverse=True)[1]
    return equal_rows(np.column_stack([batches, turns]))


def _in_date_order(sample: Sample, times: Array) -> Array:
    """Each result's batch, numbered by its first date.

    Batches of one date are shuffled in a fixed way. The order of their rows then changes nothing, and a sheet that was
    sorted by its results shows no false trend.
    """
    batches = group_numbers(sample)
    starts = np.full(batches.max() + 1, np.inf)
    np.minimum.at(starts, batches, times)
    order = np.argsort(starts, kind="stable")
    for same_date in np.split(order, np.flatnonzero(np.diff(starts[order])) + 1):
        if len(same_date) > 1:
            same_date[:] = np.random.default_rng(0).permutation(same_date)
    return order.argsort()[batches]


def make_record(model: Model, table: Table, sample: Sample, used: Array) -> Record:
    """`sample` has all the table's results, with their batches as its groups. Those at `used` are checked."""
    dates, times, findings = _dates(table, model, used)
    sample = sample.take(used)
    ages = equal_rows(sample.X[:, [key == model.schema.age for key in model.schema.keys]])
    sample = replace(sample, groups=_part_long_runs(sample.groups, ages, times))
    batches = _in_date_order(sample, times)
    order = np.lexsort([row_order(sample).argsort(), times, batches])
    return Record(used[order], batches[order], None if dates is None else dates[order], findings)


def error_features(model: Model, sample: Sample, source: Array | None) -> Array:
    """The features of `shared_error`, for a record's results with their batches as groups."""
    domain = model.domain
    amounts = np.nan_to_num((sample.X - domain.low) / domain.spans, nan=-1)[:, ~domain.categorical]
    labels = [*sample.X.T[domain.categorical], *([] if source is None else [source])]
    marks = [np.eye(codes.max() + 1)[codes] for codes in (equal_rows(label[:, None]) for label in labels)]
    # A model that borrows from other sites knows this site's level only roughly.
    new_site = model.new_site(sample.X, source) | (model.borrowed is not None)
    return shared_features(np.column_stack([amounts, *marks]), new_site, sample.groups)

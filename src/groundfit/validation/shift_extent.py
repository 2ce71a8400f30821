"""Which of a record's results a shift moved, and where an unended one stands now.

A mean over all of a shift's results would understate a fall at one age, in one binder, or one that is getting worse.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.validation.monitoring import by_batch
from groundfit.validation.shifts import Shift, Span, locate, measure, scatter_between_neighbours

_MOST_LEVELS = 8  # of an input by which results are told apart
_STILL = 1 / 3  # of the largest move: a level that moved less is taken not to have moved
_CLEAR = 4.0  # standard errors
_FEWEST_LATEST = 3  # batches
_ALIKE = 0.15  # of a shift's size: a latest level that differs less is not worth telling


@dataclass(frozen=True, eq=False)
class Results:
    """Some of a record's results."""

    positions: Array  # in the whole record
    scores: Array
    gaps: Array  # measured less predicted; of their logarithms, if all are positive
    batches: Array  # as numbered in the whole record
    features: Array  # for each batch of the whole record
    scatter: float

    def take(self, chosen: Array) -> "Results":
        own = ("positions", "scores", "gaps", "batches")
        return replace(self, **{name: getattr(self, name)[chosen] for name in own})

    @property
    def present(self) -> Array:
        return np.unique(self.batches)

    def means(self, values: Array) -> Array:
        return by_batch(values, self.present.searchsorted(self.batches))

    def own_span(self, span: Span) -> Span:
        start, stop = self.present.searchsorted(span)
        return int(start), int(stop)

    def record_span(self, shift: Shift) -> Span:
        """A shift that lasts to the last of these results has not ended, whatever other results came after it."""
        present = self.present
        stop = len(self.features) if shift.stop == len(present) else present[shift.stop - 1] + 1
        return int(present[shift.start]), int(stop)

    def measure(self, span: Span, others: list[Span]) -> Shift:
        own_others = [self.own_span(other) for other in others]
        return measure(self.own_span(span), own_others, self.features[self.present], self.scatter)


class Level(NamedTuple):
    span: Span
    positions: Array  # of the results that moved
    gap: float  # against their usual level


class Extent(NamedTuple):
    whole: Level
    latest: Level  # the same, unless the shift goes on and has changed its size
    only: dict[int, Array]  # for each input that sets apart the results that moved, its values in them


def _level(results: Results, span: Span, others: list[Span]) -> Level:
    inside = (span[0] <= results.batches) & (results.batches < span[1])
    gap = results.measure(span, others).contrast @ results.means(results.gaps)
    return Level(span, results.positions[inside], float(gap))


def _values_that_moved(results: Results, values: Array, span: Span, others: list[Span]) -> Array | None:
    """Of one input, if the results at some other value of it clearly stayed where they were."""
    tested = np.unique(values[(span[0] <= results.batches) & (results.batches < span[1])])
    if len(tested) < 2 or np.isnan(values).any() or len(np.unique(values)) > _MOST_LEVELS:
        return None
    moves = []
    for value in tested:
        part = results.take(values == value)
        shift = part.measure(span, others)
        moves.append((shift.contrast @ part.means(part.gaps), shift.contrast @ part.means(part.scores), shift.error))
    gaps, sizes, errors = np.transpose(moves)
    clearest = np.abs(sizes / errors).argmax()
    differs = np.abs(sizes - sizes[clearest]) > _CLEAR * np.hypot(errors, errors[clearest])
    still = differs & (np.abs(gaps) < _STILL * abs(gaps[clearest]))
    return np.setdiff1d(values, tested[still]) if still.any() else None


def _dated_again(results: Results, span: Span) -> Span:
    """From the results that moved alone, since the others blur its ends."""
    shifts = locate(results.means(results.scores), results.features[results.present], results.scatter)
    overlapping = [found for found in map(results.record_span, shifts) if found[0] < span[1] and span[0] < found[1]]
    return (overlapping[0][0], overlapping[-1][1]) if overlapping else span


def _last_step(gaps: Array, start: int) -> int:
    """The batch from which the level has not clearly changed."""
    noise = scatter_between_neighbours(gaps)
    while (length := len(gaps) - start) >= 2 * _FEWEST_LATEST:
        before = np.arange(_FEWEST_LATEST, length - _FEWEST_LATEST + 1)
        totals = (gaps[start:] - gaps[start:].mean()).cumsum()[before - 1]
        steps = np.abs(totals) / np.sqrt(before * (length - before) / length)
        if steps.max() <= _CLEAR * noise:
            break
        start += int(before[steps.argmax()])
    return start


def _extent(results: Results, inputs: dict[int, Array], span: Span, others: list[Span]) -> Extent:
    only = {}
    for j, values in inputs.items():
        moved = _values_that_moved(results, values[results.positions], span, others)
        if moved is not None:
            only[j] = moved
            results = results.take(np.isin(values[results.positions], moved))
    if only:
        span = _dated_again(results, span)
        others = [other for other in others if other[1] <= span[0] or span[1] <= other[0]]
    whole = latest = _level(results, span, others)
    start = results.own_span(span)[0]
    if span[1] == len(results.features) and (step := _last_step(results.means(results.gaps), start)) > start:
        since = int(results.present[step])
        latest = _level(results, (since, span[1]), [*others, (span[0], since)])
    return Extent(whole, latest if abs(latest.gap - whole.gap) > _ALIKE * abs(whole.gap) else whole, only)


def find_extents(shifts: tuple[Shift, ...], results: Results, inputs: dict[int, Array]) -> list[Extent]:
    """In date order. `inputs` has each input's values; of two that go together, the earlier is named."""
    spans = [shift.span for shift in shifts]
    extents = [_extent(results, inputs, span, [other for other in spans if other != span]) for span in spans]
    # A shift in one material may have been found in pieces, between the batches of another.
    kept: list[Extent] = []
    for extent in sorted(extents, key=lambda extent: -len(extent.whole.positions)):
        if not any(np.isin(extent.whole.positions, other.whole.positions).all() for other in kept):
            kept.append(extent)
    return sorted(kept, key=lambda extent: extent.whole.span[::-1])

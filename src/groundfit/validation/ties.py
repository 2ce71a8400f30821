"""Finds inputs that move together in the tests: two that rise as one, or the parts of a mix that fill its volume.

Each input is regressed on its closest partner, and on all the others less those that add nothing. A regression that
explains most of the input, and more than chance would, is a tie. A case breaks it by leaving its prediction interval.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from groundfit.core.sample import Array

TESTED_CLOSURE = 0.02  # by this share, a mix may miss the total that every test adds up to
_MOST_INPUTS, _MOST_CASES = 40, 1000
_LOOSEST = 0.5  # a tie leaves at most this share of an input's standard deviation unexplained
_NARROWEST = 0.2  # standard deviations of an input by which even an exact tie may be missed
_DEVIATIONS = 3.1  # of a normal law: one ordinary case in 500 lies beyond
_RIDGE = 1e-9
# What rounding explains: as a share of a total, and in standard deviations of an input that follows others.
_ROUNDED_TOTAL, _ROUNDED = 0.005, 0.02


@dataclass(frozen=True, eq=False)
class View:
    """The inputs on a scale where a tie may be straight: as they are, their logarithms, or their ranks."""

    kind: Literal["plain", "log", "rank"]
    ordered: Array  # the cases, with each column sorted

    def apply(self, X: Array, columns: Sequence[int]) -> Array:
        values = X[:, columns]
        if self.kind == "plain":
            return values
        tested = self.ordered[:, columns]
        if self.kind == "log":
            shift = np.where(tested[0] > 0, 0, 0.05 * (tested[-1] - tested[0]) - tested[0])
            return np.log(np.maximum(values + shift, 1e-3 * (tested[0] + shift)))
        return np.column_stack([_ranks(own, column) for own, column in zip(values.T, tested.T)])


def _ranks(values: Array, tested: Array) -> Array:
    distinct, times = np.unique(tested, return_counts=True)
    return np.interp(values, distinct, times.cumsum() - times / 2)


@dataclass(frozen=True, eq=False)
class Tie:
    inputs: tuple[int, ...]  # the first is predicted from the others
    view: View
    centre: Array
    scale: Array
    slopes: Array
    precision: Array  # the inverse of the other inputs' sums of squares, which gives a case's leverage
    unexplained: float  # in standard deviations of the first input, as the next three are
    worst_tested: float
    tolerance: float
    least_tolerance: float
    shares: Array | None  # if the inputs add up to a fixed total, such as 1 m3: the share that a unit of each fills

    @property
    def is_exact(self) -> bool:
        """Whether it is a straight line that no test misses by more than rounding."""
        if self.shares is not None:
            return bool(self.worst_tested * self.scale[0] * self.shares[0] <= _ROUNDED_TOTAL)
        return self.view.kind == "plain" and self.worst_tested <= _ROUNDED

    @property
    def line(self) -> tuple[Array, float]:
        """The slopes and the intercept that give the first input from the others, on the view's scale."""
        slopes = self.slopes * self.scale[0] / self.scale[1:]
        return slopes, float(self.centre[0] - slopes @ self.centre[1:])

    def _scaled(self, X: Array) -> tuple[Array, Array]:
        scaled = (self.view.apply(X, self.inputs) - self.centre) / self.scale
        return scaled[:, 0], scaled[:, 1:]

    def miss(self, X: Array) -> Array:
        own, others = self._scaled(X)
        return np.abs(own - others @ self.slopes)

    def excess(self, X: Array) -> Array:
        """How far each row lies beyond the tie; 0 if it keeps to it, or lacks one of its inputs."""
        _, others = self._scaled(X)
        leverage = ((others @ self.precision) * others).sum(axis=1)
        allowed = np.maximum(self.tolerance * np.sqrt(1 + leverage), self.least_tolerance)
        return np.fmax(self.miss(X) - allowed, 0)


def _student(deviations: float, freedom: int) -> float:
    """The quantile of Student's t with the same tail as so many normal deviations, closely, without SciPy."""
    freedom = max(freedom, 3)
    return math.sqrt(freedom * math.expm1(deviations**2 * (freedom - 1.5) / (freedom - 1) ** 2))


def _beats_chance(unexplained: float, cases: int, terms: int, offered: int) -> bool:
    """Bartlett's test of a regression at about 1 in 1,000, allowing for the choice of its terms among those offered."""
    statistic = -(cases - 2 - terms / 2) * math.log(unexplained + 1e-12)
    surprise = 4 + math.log(math.comb(offered, terms))
    return cases > terms + 2 and statistic > terms + 2 * math.sqrt(terms * surprise) + 2 * surprise


def _fit_tie(view: View, cases: Array, inputs: tuple[int, ...], offered: int) -> Tie | None:
    # Each combination counts once: a hundred mixes of three sites are three facts about the sites' properties.
    seen = np.unique(view.apply(cases, inputs), axis=0)
    centre, scale = seen.mean(axis=0), seen.std(axis=0)
    scaled = (seen - centre) / scale
    own, others, terms = scaled[:, 0], scaled[:, 1:], len(inputs) - 1
    precision = np.linalg.inv(others.T @ others + _RIDGE * len(seen) * np.eye(terms))
    slopes = precision @ others.T @ own
    misses = own - others @ slopes
    if not _beats_chance(float(np.mean(misses**2)), len(seen), terms, offered):
        return None
    freedom = len(seen) - terms - 1
    unexplained = math.sqrt(misses @ misses / freedom)
    if unexplained > _LOOSEST:
        return None

    weights = np.append(1, -slopes) / scale
    total = weights @ centre
    adds_up = view.kind == "plain" and (weights > 0).all() and seen.min() >= 0 and total > 0
    worst = float(np.abs(misses).max())
    least = max(_NARROWEST, 1.05 * worst)
    if adds_up:
        least = max(least, min(TESTED_CLOSURE * total, 1))
    tolerance = unexplained * _student(_DEVIATIONS, freedom)
    shares = weights / total if adds_up and terms > 1 else None
    return Tie(inputs, view, centre, scale, slopes, precision, unexplained, worst, tolerance, least, shares)


def _needed_terms(precision: Array, own: int, cases: int) -> list[int]:
    """Backward elimination, from the inverse of the correlation matrix."""
    kept = [j for j in range(len(precision)) if j != own]
    while kept:
        # The share by which each term's removal would raise the squared error.
        partial = precision[own, kept] ** 2 / (precision[own, own] * precision[kept, kept])
        weakest = int(partial.argmin())
        if partial[weakest] > max(0.15, min(6 / max(cases - len(kept), 1), 0.7)):
            break
        j = kept.pop(weakest)
        precision = precision - np.outer(precision[j], precision[j]) / precision[j, j]
    return kept


def _proposals(view: View, cases: Array) -> Iterator[tuple[int, ...]]:
    width = cases.shape[1]
    correlation = np.corrcoef(view.apply(cases, range(width)), rowvar=False)
    # The ridge stands for rounding. Without it, a term that only fits the rounding of an exact tie would be kept.
    precision = np.linalg.inv(correlation + 1e-6 * np.eye(width))
    closeness = correlation**2 - np.eye(width)
    for own in range(width):
        if closeness[own].max() > 1 - _LOOSEST**2:
            yield own, int(closeness[own].argmax())
        if view.kind != "rank" and 1 / precision[own, own] < _LOOSEST**2:
            terms = _needed_terms(precision, own, len(cases))
            if len(terms) > 1:
                yield own, *terms


@dataclass(frozen=True, eq=False)
class Ties:
    positions: Array  # of the inputs that were examined; each tie counts its own inputs among these
    found: tuple[Tie, ...] = ()

    def excess(self, X: Array) -> Array:
        """(rows, ties)"""
        examined = X[:, self.positions]
        return np.array([tie.excess(examined) for tie in self.found]).reshape(len(self.found), len(X)).T

    def inputs_of(self, tie: Tie) -> Array:
        """The positions of a tie's inputs among all."""
        return self.positions[list(tie.inputs)]

    def strained(self, X: Array) -> list[Array]:
        """The inputs of each tie that some row misses clearly more than any test did."""
        examined = X[:, self.positions]
        return [
            np.sort(self.inputs_of(tie))
            for tie in self.found
            if (tie.miss(examined) > tie.worst_tested + _NARROWEST / 2).any()
        ]


def find_ties(tests: Array, numeric: Sequence[int]) -> Ties:
    """Among the inputs at `numeric`. Each set of inputs keeps only its tightest tie."""
    positions = np.array([j for j in numeric if np.isnan(tests[:, j]).mean() < 0.3][:_MOST_INPUTS], int)
    cases = tests[:, positions]
    cases = cases[~np.isnan(cases).any(axis=1)]
    if len(positions) < 2 or len(cases) < 4:
        return Ties(positions)
    cases = np.unique(cases, axis=0)
    cases = cases[:: math.ceil(len(cases) / _MOST_CASES)]
    varied = np.ptp(cases, axis=0) > 1e-9 * np.abs(cases).max(axis=0)
    positions, cases = positions[varied], cases[:, varied]
    if len(positions) < 2:
        return Ties(positions)

    ordered = np.sort(cases, axis=0)
    tightest: dict[frozenset[int], Tie] = {}
    for view in (View("plain", ordered), View("log", ordered), View("rank", ordered)):
        for inputs in _proposals(view, cases):
            tie = _fit_tie(view, cases, inputs, len(positions) - 1)
            known = tightest.get(frozenset(inputs))
            if tie and (known is None or _is_tighter(tie, known)):
                tightest[frozenset(inputs)] = tie
    return Ties(positions, tuple(sorted(tightest.values(), key=lambda tie: tie.unexplained)))


def _is_tighter(tie: Tie, known: Tie) -> bool:
    """The plainer view comes first, and gives way only to a clearly better one."""
    return tie.unexplained < known.unexplained * (1 if tie.view is known.view else 0.8)

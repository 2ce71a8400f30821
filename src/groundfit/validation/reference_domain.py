"""The domain of a model that was fitted with a reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.messages import Listing, Message, listing, phrase, tr
from groundfit.validation.derived import Derived
from groundfit.validation.domain import Domain, Placement
from groundfit.validation.ties import Ties


@dataclass(frozen=True, eq=False, kw_only=True)
class ReferenceDomain(Domain):
    """`tests` are the user's own, so only they are ever named as the nearest. What is inside is for `wider` to say."""

    wider: Domain  # of the user's mixes and the reference's together

    @cached_property
    def derived(self) -> tuple[Derived, ...]:
        return self.wider.derived

    @cached_property
    def ties(self) -> Ties:
        return self.wider.ties

    def place(self, X: Array) -> Placement:
        distances, neighbours = self.nearest_tests(X, 1)
        return replace(self.wider.place(X), distance=distances[:, 0], neighbour=neighbours[:, 0])

    def reasons(self, columns: Sequence[Column], X: Array, outside: Array) -> list[str]:
        """Its ranges were not tested at this site, so they are not called so."""
        reasons = self.wider.reasons(columns, X, outside)
        numeric = np.array([not column.levels for column in columns])
        beyond = outside & numeric & ~np.isnan(X)
        for i in np.flatnonzero(beyond.any(axis=1) & (beyond == outside).all(axis=1)):
            reasons[i] = "; ".join(self._why_beyond(columns[j], X[i, j], j) for j in np.flatnonzero(beyond[i]).tolist())
        return reasons

    def _why_beyond(self, column: Column, value: float, position: int) -> str:
        return tr(
            "{key} is {value} (your tests and the reference support {low:.4g} to {high})",
            key=column.key,
            value=column.show(value),
            low=self.low[position],
            high=column.show(self.high[position]),
        )


def own_range(domain: Domain) -> tuple[Array, Array]:
    """The least and the greatest of each input in the user's own tests. With a reference, the domain is wider."""
    if not isinstance(domain, ReferenceDomain):
        return domain.low, domain.high
    return np.nanmin(domain.tests, axis=0), np.nanmax(domain.tests, axis=0)


def design_range(domain: Domain) -> tuple[Array, Array]:
    """Where a design looks if it is given no bounds.

    A site may have an optimum just past its last test, which no reference can show. So only an input that the user
    never varied takes the reference's range.
    """
    low, high = own_range(domain)
    varied = low < high
    return np.where(varied, low, domain.low), np.where(varied, high, domain.high)


def rests_on_reference(domain: Domain, X: Array) -> Array:
    """For each case and input, whether the value is beyond the user's own tests, but within the reference's range."""
    low, high = own_range(domain)
    slack = 1e-9 * np.maximum(np.abs(low), np.abs(high))  # a converted unit may miss an end by a bit
    return ((domain.low <= X) & (low - slack > X)) | ((high + slack < X) & (domain.high >= X))


def range_in_words(column: Column, low: float, high: float) -> str | Message:
    if low == high:
        return column.show(low)
    return phrase("{low:.4g} to {high}", low=low, high=column.show(high))


def named_ranges(columns: Sequence[Column], positions: Sequence[int], low: Array, high: Array) -> Listing:
    ranges = [
        phrase("{key} {range}", key=columns[j].key, range=range_in_words(columns[j], low[j], high[j]))
        for j in positions
    ]
    return listing(ranges, len(ranges))


def both_ranges(domain: Domain, columns: Sequence[Column], position: int) -> Message | None:
    """The user's own range of an input and the borrowed one. None if nothing is borrowed."""
    column, (low, high) = columns[position], own_range(domain)
    own, supported = (low[position], high[position]), (domain.low[position], domain.high[position])
    if own == supported:
        return None
    return phrase(
        "Tested {own}; with the reference, {supported}",
        own=range_in_words(column, *own),
        supported=range_in_words(column, *supported),
    )


def borrowed_range_findings(domain: Domain, columns: Sequence[Column], X: Array) -> list[Finding]:
    """What to say of cases that only the reference speaks for."""
    beyond = np.flatnonzero(rests_on_reference(domain, X).any(axis=0)).tolist()
    if not beyond:
        return []
    return [
        Finding(
            "borrowed_range",
            "Your own tests cover only {ranges}. Beyond that, the answer rests on the reference's trends, which your "
            "material may not follow.",
            "Test a mix there before you rely on it.",
            ranges=named_ranges(columns, beyond, *own_range(domain)),
        )
    ]

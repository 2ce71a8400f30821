"""`plan`: a first test programme, in a seeded random order."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from groundfit.core import units
from groundfit.core.errors import InputError, at_fault, naming
from groundfit.core.findings import Finding, Findings
from groundfit.core.sample import Array
from groundfit.core.schema import Label, name_columns
from groundfit.designs.forms import Number, ProblemSource, Strict, Value, read_form
from groundfit.designs.variables import multiples_within
from groundfit.messages import listing
from groundfit.tables.names import Name, is_named

if TYPE_CHECKING:
    from pandas import DataFrame


MOST_RUNS = 10_000
_WATER = re.compile(r"(mix(ing)?_|free_)?water(_content)?|水|用水量|拌[合和]水")
_DENSITY = re.compile("density|密度|容重")
_BINARY_FIELDS = {4: 0b111, 8: 0b1011}  # irreducible polynomials


class FactorRange(Strict):
    min: Number
    max: Number
    levels: Annotated[int, Field(ge=2, le=MOST_RUNS)] = 3
    step: Annotated[Number, Field(ge=1e-12)] | None = None

    def at(self, shares: Array) -> Array:
        values = self.min + shares * (self.max - self.min)
        if not self.step:
            # A narrow range far from zero needs more figures, or its levels would merge.
            figures = max(6, 4 + math.ceil(math.log10(max(abs(self.min), abs(self.max)) / (self.max - self.min))))
            return np.array([float(f"{value:.{figures}g}") for value in values])
        lowest, highest = multiples_within(self.min, self.max, self.step)
        if lowest > highest:
            raise InputError(
                "empty_range",
                "No multiple of the step {step:g} lies between {low:g} and {high:g}.",
                step=self.step,
                low=self.min,
                high=self.max,
            )
        return (np.clip(np.round(values / self.step), lowest, highest) * self.step).round(12)


class Programme(Strict):
    factors: Annotated[dict[str, FactorRange | list[Value]], Field(min_length=1, max_length=60)]
    method: Literal["orthogonal", "factorial", "latin"] = "orthogonal"
    runs: Annotated[int, Field(ge=2, le=MOST_RUNS)] | None = None
    replicates: Annotated[int, Field(ge=1, le=100)] = 1
    results: tuple[str, ...] = ("result",)
    seed: Annotated[int, Field(ge=0)] = 0


def _times(a: Array, b: int, order: int) -> Array:
    if order not in _BINARY_FIELDS:
        return a * b % order
    total = np.zeros_like(a)
    for bit in range(order.bit_length() - 1):
        total ^= a * (b >> bit & 1)
        a = np.where(a * 2 >= order, a * 2 ^ _BINARY_FIELDS[order], a * 2)
    return total


def _galois_array(order: int, depth: int, width: int) -> Array:
    """Columns a, b, a+b, 2a+b... over the field of that order: any two show each pair of levels equally often."""
    basics = np.array(list(product(range(order), repeat=depth))).T
    columns: list[Array] = []
    for top in range(depth):
        for multiples in product(range(order), repeat=top):
            column = basics[top]
            for basic, multiple in zip(basics[:top][::-1], multiples):
                term = _times(basic, multiple, order)
                column = column ^ term if order in _BINARY_FIELDS else (column + term) % order
            columns.append(column)
            if len(columns) == width:
                return np.array(columns).T
    return np.array(columns).T


def _arrays(width: int) -> Iterator[Array]:
    for order, depth in product((2, 3, 4, 5, 7, 8, 11, 13), range(2, 7)):
        if order**depth <= 2500:
            yield _galois_array(order, depth, width)
    first = np.array([1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0])  # L12, after Plackett and Burman
    yield np.vstack([0 * first, *(np.roll(first, shift) for shift in range(11))])
    differences = np.array(
        [[int(d) for d in row] for row in ("000000", "001122", "010212", "022110", "012021", "021201")]
    )
    block = np.repeat(np.arange(6), 3)  # L18: one two-level column and seven of three levels
    yield np.column_stack([(differences[block] + np.tile(np.arange(3), 6)[:, None]) % 3, block % 3, block // 3])
    three = _galois_array(2, 3, 7)  # L8 with one four-level column
    yield np.column_stack([2 * three[:, 0] + three[:, 1], three[:, 3:]])


def orthogonal_array(counts: list[int], fewest: int = 0) -> Array | None:
    """The smallest array that holds these numbers of levels. A column's spare levels are folded onto its others."""
    widest_first = np.argsort([-count for count in counts], kind="stable")
    wanted = np.array(counts)[widest_first]
    fitting = [a[:, : len(counts)] for a in _arrays(len(counts)) if a.shape[1] >= len(counts) and len(a) >= fewest]
    fitting = [array for array in fitting if (array.max(axis=0) + 1 >= wanted).all()]
    if not fitting:
        return None
    array = min(fitting, key=lambda array: (len(array), array.max(axis=0).sum()))
    turns = np.arange(len(counts))  # folding every column onto the same level can make two runs alike
    foldings = (np.where(array < wanted, array, (-1 - array - step * turns) % wanted) for step in range(3))
    return max(foldings, key=lambda folded: len(np.unique(folded, axis=0)))[:, widest_first.argsort()]


def _levels(programme: Programme, key: str) -> list[Label]:
    span = programme.factors[key]
    if isinstance(span, list):
        levels = span
    else:
        with at_fault(f"factors.{key}.step"):
            levels = span.at(np.linspace(0, 1, span.levels)).tolist() if span.min < span.max else []
    if not levels or key in programme.results:
        raise InputError(
            "invalid_factor",
            "{path} needs a list of levels, or a min below its max, and a name unlike any result.",
            field=f"factors.{key}",
            path=f"factors.{key}",
        )
    return list(dict.fromkeys(levels))


def _latin_hypercube(programme: Programme, rng: np.random.Generator) -> dict[str, list[Label]]:
    from scipy.stats.qmc import LatinHypercube

    width = len(programme.factors)
    runs = programme.runs or 10 * width
    sampler = LatinHypercube(width, optimization="random-cd" if runs <= 200 else None, rng=rng)
    columns = {}
    for (key, span), shares in zip(programme.factors.items(), sampler.random(runs).T):
        if isinstance(span, list):
            columns[key] = [span[int(share * len(span))] for share in shares]
        else:
            columns[key] = span.at(shares).tolist()
    return columns


def _crossed(programme: Programme, levels: dict[str, list[Label]]) -> dict[str, list[Label]]:
    """An orthogonal array if one is asked for and saves runs, or else the full factorial."""
    counts = [len(values) for values in levels.values()]
    array = orthogonal_array(counts, programme.runs or 0) if programme.method == "orthogonal" else None
    if array is None or len(array) >= math.prod(counts):
        if math.prod(counts) > MOST_RUNS:
            raise InputError(
                "too_many_runs",
                "These levels need over {limit:,} runs.",
                'Use fewer, or a Latin hypercube (method = "latin").',
                field="factors",
                limit=MOST_RUNS,
            )
        array = np.array(list(product(*map(range, counts))))
    return {key: [values[i] for i in column] for (key, values), column in zip(levels.items(), array.T)}


def _unfilled(programme: Programme) -> Iterator[Finding]:
    """A warning if the factors set every part of a cubic metre. With no tests, the densities are unknown."""
    masses = [column for column in name_columns(programme.factors) if units.dimension(column.unit) == "density"]
    fillers = [column for column in masses if is_named(column, Name.AGGREGATE) and not _DENSITY.search(column.key)]
    if fillers and any(_WATER.fullmatch(units.split_key(column.key)[0]) for column in masses):
        yield Finding(
            "volume_not_kept",
            "The water and '{filler}' are both set per volume of mix, so most of these mixes cannot fill that volume.",
            "Remove '{filler}' from the factors, and let it fill the rest of each mix.",
            field="factors",
            filler=fillers[-1].header,
        )


def _merged_levels(programme: Programme) -> Iterator[Finding]:
    for key, span in programme.factors.items():
        levels = _levels(programme, key)
        if isinstance(span, FactorRange) and "levels" in span.model_fields_set and len(levels) < span.levels:
            yield Finding(
                "levels_merged",
                "'{name}' has only {number} of the {wanted} levels that you asked for, because of its step: {levels}.",
                "For more, use a smaller step or a wider range.",
                field="factors",
                name=key,
                number=len(levels),
                wanted=span.levels,
                levels=listing(f"{level:.12g}" for level in levels),
            )


def about_factors(programme: Programme) -> list[Finding]:
    return [*_merged_levels(programme), *_unfilled(programme)]


def _about_runs(programme: Programme, table: DataFrame) -> Iterator[Finding]:
    """`table` has each run once, before any replicates."""
    distinct = len(table.drop_duplicates())
    if distinct < len(table):
        yield Finding(
            "runs_repeat",
            "Only {distinct} of the {number} runs differ, because the factors have so few levels.",
            "Use fewer runs, smaller steps or a full factorial.",
            distinct=distinct,
            number=len(table),
        )
    if programme.runs and programme.runs != len(table):
        yield Finding(
            "runs_differ",
            "You asked for {wanted} runs, but this layout of the levels has {number}.",
            'For an exact number, use a Latin hypercube (method = "latin").',
            warning=programme.runs > len(table),
            wanted=programme.runs,
            number=len(table),
        )


def plan(factors: ProblemSource) -> DataFrame:
    """Lay out a first test programme, in a seeded random order.

    Args:
        factors: A TOML file, or the same content as a dict. Under `factors`, each header has a list of levels, or a
            `min` and a `max` in the header's own unit. `method` is 'orthogonal', 'factorial' or 'latin'; `runs`,
            `replicates`, `results` and `seed` are optional.

    Returns:
        A row for each run, with empty result columns to be filled in.

    Example:
        >>> gf.plan({"factors": {"Cement (kg/m3)": {"min": 100, "max": 300}, "Sand": ["fine", "coarse"]}})
    """
    import pandas as pd

    programme, name = read_form(Programme, factors)
    rng = np.random.default_rng(programme.seed)
    with naming(name):
        levels = {key: _levels(programme, key) for key in programme.factors}
        columns = _latin_hypercube(programme, rng) if programme.method == "latin" else _crossed(programme, levels)
    once = pd.DataFrame(columns)
    table = pd.concat([once] * programme.replicates)
    shuffled = table.iloc[rng.permutation(len(table))].reset_index(drop=True)
    runs = shuffled.assign(**dict.fromkeys(programme.results, np.nan))
    runs.attrs["findings"] = Findings([*about_factors(programme), *_about_runs(programme, once)])
    return runs

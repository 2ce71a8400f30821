"""`plan` with a reference: the few mixes that would best fix its law at the user's site."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError, naming
from groundfit.core.findings import Finding, Findings
from groundfit.core.sample import Array
from groundfit.designs import plan as unaided
from groundfit.designs.forms import ProblemSource, read_form
from groundfit.messages import count
from groundfit.parallel.blas import one_thread
from groundfit.validation.reference_law import Law

if TYPE_CHECKING:
    from pandas import DataFrame

    from groundfit.reference.reading import ReferenceSource
    from groundfit.tables.dataset import Dataset

_USUAL_MIXES, _MOST_CANDIDATES, _SWEEPS = 3, 1500, 4


def _most_telling(law: Law, features: Array, mixes: Array, wanted: int) -> list[int]:
    """The mixes that leave the least variance over all the candidates (an I-optimal design), found by exchange."""
    covariance = law.covariance(features, features)
    members = [np.flatnonzero(mixes == mix) for mix in range(mixes.max() + 1)]

    def best_beside(chosen: list[int]) -> int:
        rows = np.flatnonzero(np.isin(mixes, chosen))
        tested = covariance[np.ix_(rows, rows)] + law.scatter(mixes[rows])
        left = covariance - covariance[:, rows] @ np.linalg.solve(tested, covariance[rows])
        gains = np.array(
            [
                np.trace(np.linalg.solve(left[np.ix_(own, own)] + law.scatter(mixes[own]), left[own] @ left[own].T))
                for own in members
            ]
        )
        gains[chosen] = -np.inf
        return int(gains.argmax())

    chosen: list[int] = []
    for _ in range(wanted):
        chosen.append(best_beside(chosen))
    for _ in range(_SWEEPS * wanted if wanted <= 12 else 0):
        chosen = [*chosen[1:], best_beside(chosen[1:])]
    return chosen


def _candidates(programme: unaided.Programme) -> DataFrame:
    """Every combination of the levels; of very many, those of a Latin hypercube."""
    sizes = [len(span) if isinstance(span, list) else span.levels for span in programme.factors.values()]
    few = np.prod(sizes, dtype=float) <= _MOST_CANDIDATES
    changes = {"method": "factorial" if few else "latin", "runs": None if few else 300, "replicates": 1}
    return unaided.plan(programme.model_dump() | changes)[list(programme.factors)].drop_duplicates()


def _with_reference(programme: unaided.Programme, source: ReferenceSource) -> DataFrame:
    import pandas as pd

    # These load SciPy, which a plain programme does without.
    from groundfit.reference.backfill import link_backfill
    from groundfit.reference.matching import link_tests
    from groundfit.reference.reading import mixes_of, read_reference
    from groundfit.tables.read import read

    result = programme.results[0] if programme.results else "result"
    reference, findings = read_reference(source, result)
    runs = _candidates(programme)
    rng = np.random.default_rng(programme.seed)

    def as_tests(runs: DataFrame) -> Dataset:  # `read` tells the age, and needs a result to do so
        return read(runs.assign(**{result: 1 + rng.random(len(runs))}), result, keep=list(runs), site="none")

    data = as_tests(runs)
    if data.schema.age:  # each mix is cast once, and broken at every age
        age = runs.columns[data.schema.keys.index(data.schema.age)]
        span = programme.factors[age]
        ages = span if isinstance(span, list) else span.at(np.linspace(0, 1, span.levels)).tolist()
        casts = runs.drop(columns=age).drop_duplicates().head(_MOST_CANDIDATES // len(ages) + 1)
        runs = casts.merge(pd.DataFrame({age: list(dict.fromkeys(ages))}), how="cross")[list(runs)]
        data = as_tests(runs)
    mixes = mixes_of(data)
    wanted = min(programme.runs or _USUAL_MIXES, mixes.max() + 1)
    if reference.tests:
        link = link_tests(data.schema, data.X, None, wanted, reference.tests, programme.seed)
    else:
        link = link_backfill(data.schema, data.X, None, wanted)
    if not link.helps:
        raise InputError(
            "reference_no_help",
            "The reference shows no trend in any of these factors, so it cannot shorten the programme.",
            "Give the factors the reference's headers, or drop {option.reference}.",
        )

    chosen = _most_telling(link.law, link.features(data.X), mixes, wanted)
    rows = [
        row for mix in rng.permutation(np.repeat(chosen, programme.replicates)) for row in np.flatnonzero(mixes == mix)
    ]
    table = runs.iloc[rows].reset_index(drop=True).assign(**dict.fromkeys(programme.results, np.nan))
    then = Finding(
        "next_step",
        "With the reference, {mixes} would teach most. Type in the results, and run {command.fit} with the same "
        "{option.reference}.",
        "For another number of mixes, set the programme's number of runs.",
        warning=False,
        mixes=count(int(wanted), "mix"),
    )
    table.attrs["findings"] = Findings([*findings, *link.findings, *unaided.about_factors(programme), then])
    return table


def plan(factors: ProblemSource, reference: ReferenceSource | None = None) -> DataFrame:
    """Lay out a first test programme, in a seeded random order.

    Args:
        factors: A TOML file, or the same content as a dict. Under `factors`, each header has a list of levels, or a
            `min` and a `max` in the header's own unit. `method` is 'orthogonal', 'factorial' or 'latin'; `runs`,
            `replicates`, `results` and `seed` are optional.
        reference: Other sites' tests, or 'backfill', as for `fit`. The programme is then the `runs` mixes (3 by
            default) that leave the least doubt over all the levels, each at every age.

    Returns:
        A row for each run, with empty result columns to be filled in.

    Example:
        >>> gf.plan({"factors": {"Cement (kg/m3)": {"min": 100, "max": 300}, "Sand": ["fine", "coarse"]}})
    """
    if reference is None:
        return unaided.plan(factors)
    programme, name = read_form(unaided.Programme, factors)
    if "method" in programme.model_fields_set:
        raise InputError(
            "reference_method",
            "With a reference, the mixes are chosen by what it leaves in doubt, and not by a method.",
            "Choose no method of layout, or drop {option.reference}.",
        )
    with naming(name), one_thread():
        return _with_reference(programme, reference)

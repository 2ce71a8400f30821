"""`suggest`: the next tests, by Thompson sampling.

Each test is the best design under one function drawn from the model's predictive distribution, so tests go where the
optimum may be, and spread out as far as the data leave that in doubt.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError, naming, require_whole
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column, show_number
from groundfit.core.slip import slip_cautions
from groundfit.designs.allowance import at_tested_sites
from groundfit.designs.bind import pose
from groundfit.designs.blocking import round_away
from groundfit.designs.evaluator import DOMAIN, Evaluator
from groundfit.designs.expressions import Query
from groundfit.designs.forms import ProblemSource
from groundfit.designs.ranking import min_max_scaled
from groundfit.designs.search import candidates
from groundfit.designs.space import DesignSpace
from groundfit.designs.variables import Values, size
from groundfit.messages import Option, listing
from groundfit.model.model import ModelSource
from groundfit.parallel.blas import one_thread
from groundfit.tables.dataset import decode
from groundfit.validation.predictive.distribution import Distribution

if TYPE_CHECKING:
    from pandas import DataFrame


_POOL, _SHORTLIST, _APART = 8000, 800, 0.12
_HOPES = (0, 0.5, 1, 2)


def _outcome(name: str, law: Array, lower: Array, upper: Array) -> Values:
    return {name: law, f"{name}_lower": lower, f"{name}_upper": upper}


def _order(evaluator: Evaluator, values: Values, weights: Array) -> Array:
    """Feasible candidates by their weighted objectives, then the others by how near they come."""
    scaled = min_max_scaled(np.nan_to_num(evaluator.objectives(values), nan=1e300))
    return np.lexsort((scaled @ weights, evaluator.violation(values, predicted=True)))


def _keeping_ties(space: DesignSpace, values: Values, allowed: Array, count: int) -> tuple[Array, list[Finding]]:
    """The allowed candidates whose inputs move together as the tests' do. A mix that parts them may not exist."""
    parted = []
    for query in () if space.problem.extrapolate else space.queries:
        model = space.predicted[query.quantity][0]
        ties = model.domain.ties
        for tie, excess in zip(ties.found, ties.excess(space.inputs(values, query)).T):
            if model.borrowed and tie.shares is None:
                continue
            keeping = allowed & (excess == 0)
            if keeping.sum() >= min(count, allowed.sum()):
                allowed = keeping
                continue
            keys = [model.schema.keys[j] for j in sorted(ties.inputs_of(tie))]
            parted.append(
                Finding(
                    "ties_parted",
                    "In every test {keys} move together, but the problem leaves too few mixes in which they do.",
                    "Check that each of these mixes can be made.",
                    keys=listing(keys, len(keys)),
                )
            )
    return allowed, list(dict.fromkeys(parted))


def suggest(
    model: ModelSource | Sequence[ModelSource], problem: ProblemSource, count: int = 5, seed: int = 0
) -> DataFrame:
    """Propose the next tests: where the best design may lie, within the tested range or beyond it.

    Args:
        model: A model, the study that made it, or its file; or a list of them.
        problem: A design problem, as `design` takes it.
        count: How many new mixes, from 1 to 200.
        seed: Fixes the draws, so that a run can be repeated.

    Returns:
        A row for each mix at each age that the problem asks about, under the table's own headers and in their units.
        The result columns are empty, to be filled in. `attrs["findings"]` says if no mix is likely to reach a limit.

    Example:
        >>> gf.suggest(study.model, "mix.toml", count=4).to_csv("next.csv", index=False)
    """
    space, name = pose(model, problem, extrapolate=True)
    count = require_whole(Option("count"), count, 1, 200)
    rng = np.random.default_rng(require_whole(Option("seed"), seed, 0))
    with naming(name), one_thread(numpy_only=True):
        evaluator = Evaluator(space)
        points = candidates(evaluator, _POOL, rng)
        values = space.values(points)
        allowed = evaluator.violation(values) == 0
        for query in space.queries:
            allowed &= np.isfinite(space.inputs(values, query)).all(axis=1)
        allowed, parted = _keeping_ties(space, values, allowed, count)
        first = space.queries[0]
        domain = space.predicted[first.quantity][0].domain
        untested = domain.place(np.nan_to_num(space.inputs(values, first))).distance > 1e-9
        if (allowed & untested).sum() >= count:
            allowed &= untested
        rows = np.flatnonzero(allowed)
        mixes = np.column_stack([values[variable.key][rows] for variable in space.variables])
        rows = rows[np.unique(mixes, axis=0, return_index=True)[1]]
        if not len(rows):
            raise InputError(
                "no_mix_to_test",
                "No mix meets the limits on the inputs.",
                "Run {command.design} to see which one blocks.",
                field="constraints",
            )
        outlook = _Outlook(evaluator, points[rows])
        sheet = _sheet(space, space.values(_choose(outlook, min(count, len(rows)), rng)))
        slips = [caution for model in space.models for caution in slip_cautions(model.provenance.slips)]
        sheet.attrs["findings"] = (*space.findings, *parted, *_out_of_reach(outlook), *slips)
        return sheet


class _Outlook:
    """What the tests lead one to expect of some candidates, and what they leave room to hope."""

    def __init__(self, evaluator: Evaluator, points: Array) -> None:
        space = evaluator.space
        self.evaluator, self.points = evaluator, points
        models = {query: space.predicted[query.quantity][0] for query in space.queries}
        self.values = space.values(points) | {DOMAIN: np.zeros(len(points))}
        self.learnable: dict[Query, Distribution] = {}  # its law's variance is what testing a mix would show
        self.lasting: dict[Query, Distribution] = {}  # and this one's is what a design would still have to allow for
        for query, model in models.items():
            X = space.inputs(self.values, query)
            if model.schema.target.levels:  # a class's probability is taken from the model as it stands
                self.values[query.name] = model.estimate(X)[:, space.predicted[query.quantity][1]]
                continue
            whole = model.distribution(X)
            learnable = np.minimum(at_tested_sites(model, X, whole).law_variance, whole.law_variance)
            self.learnable[query] = replace(whole, law_variance=learnable)
            self.lasting[query] = replace(whole, law_variance=whole.law_variance - learnable)

    def hoping(self, deviations: float) -> Values:
        """The candidates' values if the truth were so many deviations kinder than expected."""
        hoped, level = self.values.copy(), self.evaluator.level or 0.5
        for query, lasting in self.lasting.items():
            lower, upper = lasting.bounds(level, -deviations * np.sqrt(self.learnable[query].law_variance))
            hoped |= _outcome(query.name, lasting.scale.unscaled(lasting.centre), lower, upper)
        return hoped


def _out_of_reach(outlook: _Outlook) -> Iterator[Finding]:
    """Said when no candidate is expected to meet the limits."""
    evaluator, expected = outlook.evaluator, outlook.hoping(0)
    if not evaluator.violation(expected, predicted=True).all():
        return
    limits = [limit for limit in evaluator.space.limits if limit.queries]
    unmet = [limit for limit in limits if (evaluator.margin(limit, expected) < 0).all()]
    for limit in unmet:
        closest = evaluator.margin(limit, expected).argmax()
        corners = evaluator.corners(limit, {key: column[closest] for key, column in expected.items()})
        worst = min(corners, key=limit.margin)
        side, other = limit.sides
        yield Finding(
            "out_of_reach",
            "No mix within the bounds is expected to reach {limit}: the best for {side} is about {best}. These tests "
            "are the likeliest to come near.",
            "Widen the bounds under [variables], or relax the limit.",
            field="constraints",
            limit=limit.text,
            side=side.text,
            best=show_number(round_away(float(side(worst)), float(other(worst)))),
        )
    if not unmet:
        yield Finding(
            "out_of_reach",
            "No mix within the bounds is expected to reach all of {limits} together. These tests are the likeliest to "
            "come near.",
            "Widen the bounds under [variables], or relax a limit.",
            field="constraints",
            limits=listing((limit.text for limit in limits), separator="; "),
        )


def _shortlist(outlook: _Outlook, rng: np.random.Generator) -> Array:
    """The mixes that would be best if the truth were as expected, or up to two deviations kinder."""
    aims, shortlist = len(outlook.evaluator.space.objectives), []
    weighings = 5 if aims > 1 else 1
    for hope in _HOPES:
        hoped = outlook.hoping(hope)
        for _ in range(weighings):
            order = _order(outlook.evaluator, hoped, rng.dirichlet(np.ones(aims)))
            shortlist.append(order[: _SHORTLIST // len(_HOPES) // weighings])
    return np.unique(np.concatenate(shortlist))


def _choose(outlook: _Outlook, count: int, rng: np.random.Generator) -> Array:
    evaluator, space = outlook.evaluator, outlook.evaluator.space
    rows = _shortlist(outlook, rng)
    if len(rows) < count:
        rows = np.arange(len(outlook.points))[: max(count, _SHORTLIST)]
    points, values = outlook.points[rows], {key: column[rows] for key, column in outlook.values.items()}
    laws = {query: learnable.take(rows).draw_laws(count, rng) for query, learnable in outlook.learnable.items()}
    # Many points stand for one step or category, so distance is measured between the mixes themselves.
    mixes = np.column_stack([variable.encode(values[variable.key]) for variable in space.variables])
    nearest, chosen = np.full(len(rows), np.inf), []
    for draw in range(count):
        for query, drawn in laws.items():
            known = replace(outlook.lasting[query].take(rows), centre=drawn[draw])
            values |= _outcome(query.name, known.scale.unscaled(known.centre), *known.bounds(evaluator.level or 0.5))
        order = _order(evaluator, values, rng.dirichlet(np.ones(len(space.objectives))))
        chosen.append(order[(nearest[order] >= min(_APART, nearest.max())).argmax()])
        nearest = np.minimum(nearest, np.linalg.norm(mixes - mixes[chosen[-1]], axis=1))
    return points[chosen]


def _sheet(space: DesignSpace, values: Values) -> DataFrame:
    import pandas as pd

    # Four figures are more than a laboratory can weigh, and keep an equality within its closure.
    weighed = {
        v.key: np.clip([float(f"{x:.4g}") for x in values[v.key]], v.low, v.high)
        for v in space.variables
        if v.count == np.inf
    }
    values = space.complete(values | weighed)
    count = size(values)
    sheets = []
    for where in dict.fromkeys(query.where for query in space.queries):
        at = space.at(values, where)
        at |= {key: np.array([float(f"{x:.5g}") for x in at[key]]) for key in space.derived}
        cells = {_heading(space, column): decode(column, at[key]) for key, column in space.columns.items()}
        sheets.append(pd.DataFrame(cells, index=range(count)))
    sheet = pd.concat(sheets).sort_index(kind="stable").drop_duplicates().reset_index(drop=True)
    return sheet.assign(**{model.schema.target.header: np.nan for model in space.models})


def _heading(space: DesignSpace, column: Column) -> str:
    """Its header, or its key if another column has that header too."""
    namesakes = sum(other.header == column.header for other in space.columns.values())
    return column.header if namesakes == 1 else column.key

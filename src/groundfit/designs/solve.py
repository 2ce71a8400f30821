"""`design`: the best inputs whose limits hold at a stated confidence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from groundfit.core.errors import InputError, naming, require_whole
from groundfit.core.result import Answer
from groundfit.core.sample import Array
from groundfit.core.schema import Column, parse_header
from groundfit.designs.bind import pose
from groundfit.designs.blocking import what_blocks
from groundfit.designs.chances import chance_of_all
from groundfit.designs.evaluator import DOMAIN, Evaluator, Trial
from groundfit.designs.evidence import binding_limits, nearest_tests, tested_mixes
from groundfit.designs.expressions import Query
from groundfit.designs.forms import ProblemSource
from groundfit.designs.problem import Problem
from groundfit.designs.ranking import topsis, weighted_sum_winners
from groundfit.designs.rounding import figures_needed, safe_to_round
from groundfit.designs.search import combinations, every_point, search
from groundfit.designs.space import DesignSpace
from groundfit.designs.verdict import (
    advice,
    all_at_once,
    cautions,
    domain_findings,
    in_words,
    saving_over_tests,
    site_findings,
    what_binds,
)
from groundfit.messages import Message, Option, listing, phrase
from groundfit.model.model import ModelSource
from groundfit.parallel.blas import one_thread
from groundfit.tables.dataset import decode

if TYPE_CHECKING:
    from pandas import DataFrame, Series


_MOST_LISTED = 400_000


@dataclass(frozen=True, eq=False, repr=False)
class Design(Answer):
    """The answer to a design problem, in the units of the models' headers.

    If it is `feasible`, `best` is the chosen design and `front` holds every undominated one. A prediction such as
    `ucs` comes with `ucs_lower` and `ucs_upper`: one-sided bounds at the problem's confidence. `binding` names the
    limits that hold the design back. With several limits on predictions, `chance_of_all` is the least chance of
    meeting them together. If nothing passes, `blocking` names the limit to relax.

    >>> result = gf.design(model, "mix.toml")
    >>> result.best["cement"] if result.feasible else result.blocking
    """

    problem: Problem
    front: DataFrame  # best first; empty if infeasible
    tested: DataFrame  # the tested mixes at the same fixed values
    predicted: tuple[str, ...] = ()  # the front's columns that are predictions
    binding_limits: tuple[str | Message, ...] = ()
    blocking_limit: str | Message | None = None
    saving: float | None = None  # in the first objective, against the best tested mix that passes
    chosen: int = 0  # the row of the front that `best` and the statements describe
    chance_of_all: float | None = None  # that a new test meets every limit on a prediction, at least
    axes: tuple[Column, ...] = ()  # the objectives and then the predictions, with their headers and units

    @property
    def feasible(self) -> bool:
        return len(self.front) > 0

    @property
    def binding(self) -> tuple[str, ...]:
        return tuple(map(str, self.binding_limits))

    @property
    def blocking(self) -> str | None:
        return None if self.blocking_limit is None else str(self.blocking_limit)

    @property
    def best(self) -> Series | None:
        return self.front.iloc[self.chosen] if self.feasible else None

    def sheets(self) -> dict[str, DataFrame]:
        return self.frames | {"tested_mixes": self.tested}

    def to_dict(self) -> dict[str, object]:
        best = self.front.iloc[[self.chosen]].to_dict("records")[0] if self.feasible else None
        facts = {
            "tested_mixes": self.tested.to_dict("records"),
            "predicted": self.predicted,
            "binding": self.binding,
            "blocking": self.blocking,
            "saving": self.saving,
            "chance_of_all": self.chance_of_all,
            "axes": [{"key": axis.key, "header": axis.header, "unit": axis.unit} for axis in self.axes],
        }
        return {"feasible": self.feasible, "best": best, "front": [], **facts, **super().to_dict()}


def describe(evaluator: Evaluator, points: Array) -> DataFrame:
    """One column for each variable, derived value and objective, and each prediction with its bounds."""
    import pandas as pd

    space = evaluator.space
    values = evaluator.predict(space.values(points))
    keys = [*(variable.key for variable in space.variables), *space.derived]
    columns = {key: decode(space.columns[key], values[key]) if key in space.columns else values[key] for key in keys}
    columns |= dict(zip(space.objectives, (evaluator.objectives(values) * space.signs).T))
    for query in space.queries:
        columns |= {
            name: values[name] for name in (query.name, f"{query.name}_lower", f"{query.name}_upper") if name in values
        }
    return pd.DataFrame(columns | {"in_domain": values[DOMAIN] == 0})


def _axes(space: DesignSpace) -> tuple[Column, ...]:
    """An objective that is just an input or a prediction takes its header and unit. Any other has only its name."""
    predictions = {query: _prediction_axis(space, query) for query in space.queries}
    axes = []
    for name, objective in space.objectives.items():
        source = space.columns.get(objective.text)
        if objective.is_one_term and objective.queries:
            source = predictions[next(iter(objective.queries))]
        axes.append(replace(source, key=name) if source else Column(name, name, parse_header(name)[1]))
    return *axes, *predictions.values()


def _prediction_axis(space: DesignSpace, query: Query) -> Column:
    target = space.predicted[query.quantity][0].schema.target
    header, unit = (query.quantity, "") if target.levels else (target.header, target.unit)
    conditions = [f"{key} = {value}" for key, value in query.where]
    return Column(query.name, ", ".join([header, *conditions]), unit)


def require_listable(space: DesignSpace) -> None:
    if combinations(space) > _MOST_LISTED:
        raise InputError(
            "too_many_combinations",
            "There are {number:,.0f} combinations of {keys}, too many to list.",
            "Fix some with {option.fixed}.",
            number=combinations(space),
            keys=listing(variable.key for variable in space.free),
        )


def passing(models: ModelSource | Sequence[ModelSource], problem: ProblemSource) -> DataFrame:
    """Every design of a stepped problem that meets its limits, best first in the first objective."""
    space, name = pose(models, problem)
    require_listable(space)
    with naming(name):
        evaluator = Evaluator(space)
        trial = evaluator(every_point(space))
        order = np.lexsort((trial.objectives[:, 0], trial.violation))
        passed = int((trial.violation == 0).sum())
        return describe(evaluator, trial.points[order[: passed or 1]]).head(passed)


def design(
    model: ModelSource | Sequence[ModelSource], problem: ProblemSource, seed: int = 0, choice: int = 1
) -> Design:
    """Find the best inputs whose limits hold at the problem's confidence.

    Args:
        model: A model, the study that made it, or its file; or a list of them, one for each predicted quantity.
        problem: A TOML file, or the same content as a dict. Its values are in the units of the models' headers.
        seed: Fixes the search, so that a run can be repeated.
        choice: Which design of the front to describe, by its rank. TOPSIS's best is 1.

    Returns:
        A `Design`. If no design meets every limit, it is not `feasible`, and says which limit blocks it.

    Example:
        >>> problem = {
        ...     "constraints": ["ucs >= 2"],
        ...     "fixed": {"curing_days": 28},
        ...     "variables": {"cement": {"step": 5}, "water": {}},
        ...     "minimize": {"cost": "0.12*cement"},
        ... }
        >>> gf.design(study.model, problem).best
    """
    space, name = pose(model, problem)
    seed = require_whole(Option("seed"), seed, 0)
    choice = require_whole(Option("choice"), choice, 1)
    with naming(name), one_thread(numpy_only=True):
        evaluator = Evaluator(space)
        found = search(evaluator, seed)
        if found.violation[0]:
            return _infeasible(evaluator, found, seed)
        return _feasible(evaluator, safe_to_round(evaluator, found, seed), choice)


def _infeasible(evaluator: Evaluator, closest: Trial, seed: int) -> Design:
    import pandas as pd

    space = evaluator.space
    blocking, causes = what_blocks(evaluator, closest, seed)
    verdict = Message("no_design", "No design meets every limit. What blocks it is {limit}.", limit=blocking)
    return Design(
        title=phrase("No feasible design"),
        lines=[verdict, *causes],
        frames={},
        findings=[*space.findings, *cautions(space), *site_findings(space, closest.points)],
        problem=space.problem,
        front=pd.DataFrame(),
        tested=tested_mixes(space),
        blocking_limit=blocking,
    )


def _feasible(evaluator: Evaluator, found: Trial, choice: int) -> Design:
    space = evaluator.space
    if space.problem.method == "weighted-sum":
        found = found.take(weighted_sum_winners(found.objectives))
    weights = np.array([space.problem.weights.get(objective, 1.0) for objective in space.objectives])
    closeness = topsis(found.objectives, weights)
    points = found.points[np.argsort(-closeness, kind="stable")]
    front = describe(evaluator, points)
    if len(space.objectives) > 1:
        front["topsis"] = np.sort(closeness)[::-1]

    chosen = require_whole(Option("choice"), choice, 1, len(front)) - 1
    point = points[[chosen]]
    findings = [*space.findings, *cautions(space)]
    findings += [*site_findings(space, point), *domain_findings(space, point)]
    tested = tested_mixes(space)
    binding = binding_limits(evaluator, points[chosen])
    saving, comparison = saving_over_tests(space, front, chosen, tested)
    chance = chance_of_all(evaluator, point)
    figures = figures_needed(evaluator, point)
    predictions = [*in_words(evaluator, front, chosen, figures), *all_at_once(evaluator, chance)]
    return Design(
        title=phrase("Design"),
        lines=[*predictions, what_binds(binding), comparison, advice(evaluator)],
        frames={"front": front, "nearest_tests": nearest_tests(space, point)},
        findings=findings,
        problem=space.problem,
        front=front,
        tested=tested,
        predicted=tuple(query.name for query in space.queries),
        binding_limits=tuple(binding),
        saving=saving,
        chosen=chosen,
        chance_of_all=chance,
        axes=_axes(space),
    )

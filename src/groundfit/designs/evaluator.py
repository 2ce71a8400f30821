"""How good a candidate is: its predictions, its margin on each limit, and its objectives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from groundfit.core.errors import at_fault
from groundfit.core.sample import Array
from groundfit.designs.allowance import allowance_of, design_bounds
from groundfit.designs.expressions import Limit, Query
from groundfit.designs.space import DesignSpace
from groundfit.designs.variables import Values, size
from groundfit.messages import Message, phrase

DOMAIN = "the tested domain"
_UNPREDICTED = 1e3  # ranks a candidate that fails a plain limit below any that was worth predicting


def limit_name(limit: str) -> str | Message:
    return phrase("the tested domain") if limit == DOMAIN else limit


@dataclass(frozen=True, eq=False)
class Trial:
    points: Array
    objectives: Array  # all to be minimised
    violation: Array  # 0 where every limit is met

    def take(self, rows: Array) -> "Trial":
        return Trial(self.points[rows], self.objectives[rows], self.violation[rows])

    def join(self, other: "Trial") -> "Trial":
        return Trial(
            np.vstack([self.points, other.points]),
            np.vstack([self.objectives, other.objectives]),
            np.append(self.violation, other.violation),
        )


class Evaluator:
    """To find what blocks a problem, `waived` names limits that are not enforced and `aim` replaces the objectives."""

    def __init__(
        self, space: DesignSpace, waived: Sequence[str] = (), aim: Callable[[Values], Array] | None = None
    ) -> None:
        self.space = space
        self.aim = aim
        self.waived = set(waived)
        if space.quantities.extrapolate:
            self.waived.add(DOMAIN)
        self.has_choice = any(variable.count > 1 for variable in space.free)
        numeric = (model for model in space.models if not model.schema.target.levels)
        self.allowances = {model: allowance_of(model) if self.has_choice else 0.0 for model in numeric}
        confidence = space.problem.confidence
        # A limit that can fail in several ways shares its risk among them, so that it still holds as a whole.
        most = max([self.ways_to_fail(limit) for limit in space.limits] + [1])
        self.level = None if confidence == "mean" else 1 - (1 - confidence) / most

    def ways_to_fail(self, limit: Limit) -> int:
        return sum(self._tails(limit, query) for query in limit.queries)

    def _tails(self, limit: Limit, query: Query) -> int:
        """2 if a result can miss the limit by being too high and too low, as in abs(slump - 200) <= 20."""
        space, sweep = self.space, np.linspace(0, 1, 200)
        if query.name not in self.uncertain(limit):
            return 0
        values = space.complete(
            {variable.key: variable.decode(np.full(len(sweep), 0.5)) for variable in space.variables}
        )
        for other in limit.queries:
            model, output = space.predicted[other.quantity]
            values[other.name] = np.quantile(model.sample.targets[:, output], sweep if other == query else 0.5)
        changes = np.diff(limit.margin(values))
        return 2 if (changes > 0).any() and (changes < 0).any() else 1

    def uncertain(self, limit: Limit) -> list[str]:
        return sorted(q.name for q in limit.queries if not self.space.predicted[q.quantity][0].schema.target.levels)

    def predict(self, values: Values) -> Values:
        """`values` with each query's estimate and one-sided bounds, and how far each row strays from the domain."""
        values = dict(values)
        stray = np.zeros(size(values))
        for query in self.space.queries:
            model, output = self.space.predicted[query.quantity]
            X = self.space.inputs(values, query)
            broken = ~np.isfinite(X).all(axis=1)
            X[broken] = np.nan
            stray += model.place(X).excess
            values[query.name] = estimate = np.where(broken, np.nan, model.estimate(X)[:, output])
            if model.schema.target.levels or not self.level:
                continue
            with at_fault("confidence"):
                model.level(self.level)
            distribution = model.to_decide_by(X, estimate=estimate)
            bounds = design_bounds(model, X, distribution, self.level, self.allowances[model])
            values[f"{query.name}_lower"], values[f"{query.name}_upper"] = bounds
        return values | {DOMAIN: stray}

    def corners(self, limit: Limit, values: Values) -> list[Values]:
        """The values as predicted, and with each prediction in the limit at one bound or the other."""
        names = self.uncertain(limit)
        if not self.level or not names:
            return [values]
        ends = product(("lower", "upper"), repeat=len(names))
        bounds = ({name: values[f"{name}_{side}"] for name, side in zip(names, sides)} for sides in ends)
        return [values, *(values | bound for bound in bounds)]

    def margin(self, limit: Limit, values: Values) -> Array:
        """The worst margin, as a share of the size of the limit's sides."""
        margins = []
        for corner in self.corners(limit, values):
            with np.errstate(all="ignore"):
                left, right = limit.left(corner), limit.right(corner)
                scale = np.abs(left) + np.abs(right) + (left * right <= 0)  # against zero, a share says nothing
                margins.append(np.nan_to_num(2 * limit.margin(corner) / scale, nan=-10, posinf=-10, neginf=-10))
        # An exact tie passes <= but not <, whatever the last bit of the arithmetic says.
        return np.broadcast_to(np.min(margins, axis=0), size(values)) + (1e-12 if "=" in limit.sign else -1e-12)

    def shortfalls(self, values: Values, predicted: bool) -> dict[str, Array]:
        """By how much each enforced limit is missed: those on predictions and the domain, or all the others."""
        space = self.space
        short = {
            limit.text: np.maximum(-self.margin(limit, values), 0)
            for limit in space.limits
            if bool(limit.queries) == predicted
        }
        short |= {DOMAIN: values[DOMAIN]} if predicted else space.closing.shortfalls(values)
        return {text: amount for text, amount in short.items() if text not in self.waived}

    def violation(self, values: Values, predicted: bool = False) -> Array:
        return sum(self.shortfalls(values, predicted).values(), np.zeros(size(values)))

    def objectives(self, values: Values) -> Array:
        count = size(values)
        if self.aim:
            return np.broadcast_to(self.aim(values), count)[:, None]
        return (
            np.column_stack([np.broadcast_to(e(values), count) for e in self.space.objectives.values()])
            * self.space.signs
        )

    def __call__(self, points: Array) -> Trial:
        values = self.space.values(points)
        violation = self.violation(values)
        objectives = np.zeros((len(points), 1 if self.aim else len(self.space.signs)))
        worthwhile = violation == 0
        violation[~worthwhile] += _UNPREDICTED
        if worthwhile.any():
            values = self.predict({key: column[worthwhile] for key, column in values.items()})
            objectives[worthwhile] = self.objectives(values)
            violation[worthwhile] = np.minimum(self.violation(values, predicted=True), _UNPREDICTED)
        undefined = ~np.isfinite(objectives).all(axis=1)
        objectives[undefined], violation[undefined] = 0, violation[undefined] + _UNPREDICTED
        return Trial(points, objectives, violation)

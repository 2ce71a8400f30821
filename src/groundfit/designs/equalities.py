"""Equalities, such as filling 1 m3. Each is solved for one variable, never penalised."""

from collections.abc import Callable, Sequence

import numpy as np

from groundfit.designs.variables import Values, Variable, size
from groundfit.errors import InputError
from groundfit.expressions import Limit
from groundfit.sample import Array
from groundfit.schema import show_number

CLOSURE, TESTED_CLOSURE = 0.001, 0.02


class Equalities:
    """`complete` adds the fixed and derived values to the variables'."""

    def __init__(
        self, limits: list[Limit], variables: Sequence[Variable], complete: Callable[[Values], Values]
    ) -> None:
        self.limits, self.complete = limits, complete
        self.scales, self.solved = np.ones(len(limits)), list[Variable]()
        self.starts: dict[str, Variable] = {}  # where to start each solved variable that may have several roots
        if not limits:
            return
        # One variable closes each: a continuous one if possible, else the most finely stepped.
        middle = {v.key: v.decode(np.array([0.47])) for v in variables}
        movable = [v for v in variables if v.choices is None and v.high > v.low]
        slopes = self._slopes(middle, movable)[1][0] if movable else np.empty((len(limits), 0))
        terms = np.abs(slopes) @ np.array([abs(middle[v.key][0]) / (v.high - v.low) for v in movable]) / 2
        sides = [abs(float(np.ravel(limit.right(complete(middle)))[0])) for limit in limits]
        self.scales = np.array([side if side > 0 else term or 1 for side, term in zip(sides, terms)])
        slopes /= self.scales[:, None]
        ranks = [
            (effect / v.count > CLOSURE, v.step > 0, -effect) for v, effect in zip(movable, np.abs(slopes).max(axis=0))
        ]
        chosen: list[int] = []
        for j in sorted(range(len(movable)), key=ranks.__getitem__):
            if np.linalg.matrix_rank(slopes[:, [*chosen, j]], 1e-6) > len(chosen):
                chosen.append(j)
        self.solved = [movable[j] for j in chosen]
        self.starts = {
            v.key: Variable(f"start of {v.key}", v.low, v.high, choices=v.decode((np.arange(8) + 0.5) / 8))
            for v in self.solved
            if self._turns(v, variables)
        }

    def _turns(self, solved: Variable, variables: Sequence[Variable]) -> bool:
        """Whether some equality both rises and falls along a variable. Then the search must also choose the root."""
        rng, sweep = np.random.default_rng(0), np.linspace(solved.low, solved.high, 65)
        values = {v.key: np.repeat(v.decode(rng.random(20)), len(sweep)) for v in variables}
        for miss in self.misses(self.complete(values | {solved.key: np.tile(sweep, 20)})).values():
            changes = np.diff(np.where(np.isfinite(miss), miss, np.nan).reshape(20, -1))
            if ((changes > 1e-9).any(axis=1) & (changes < -1e-9).any(axis=1)).any():
                return True
        return False

    def misses(self, values: Values) -> dict[Limit, Array]:
        """By what share each equality is missed, for those that these values can decide."""
        return {
            limit: np.broadcast_to(limit.margin(values), size(values)) / scale
            for limit, scale in zip(self.limits, self.scales)
            if limit.names <= set(values)
        }

    def shortfalls(self, values: Values) -> dict[str, Array]:
        # The closure is for rounding. Without steps it must not be spent on a cheaper, emptier mix.
        rounded = any(v.step for v in self.solved) or len(self.solved) < len(self.limits)
        misses = {
            limit.text: np.nan_to_num(np.abs(miss), nan=10, posinf=10) for limit, miss in self.misses(values).items()
        }
        return {text: np.where(miss > (CLOSURE if rounded else 1e-7), miss, 0) for text, miss in misses.items()}

    def _slopes(self, values: Values, variables: Sequence[Variable]) -> tuple[Array, Array]:
        """The misses, and their change across each variable's range as (rows, equalities, variables)."""
        nudged = (values | {v.key: values[v.key] + 1e-6 * (v.high - v.low)} for v in variables)
        base, *moved = (np.column_stack([*self.misses(self.complete(near)).values()]) for near in (values, *nudged))
        slopes = np.stack([(miss - base) * 1e6 for miss in moved], axis=2)
        return np.nan_to_num(base, posinf=0, neginf=0), np.nan_to_num(slopes)

    def solve(self, free: Values, count: int) -> Values:
        """The solved variables for each of `count` candidates, by Newton's method, rounded to their steps."""
        found = {v.key: np.full(count, (v.low + v.high) / 2) for v in self.solved}
        unit = np.eye(len(self.solved))
        found |= {key: free[start.key] for key, start in self.starts.items()}
        for _ in range(20 if self.solved else 0):
            miss, slopes = self._slopes(free | found, self.solved)
            normal = (np.einsum("rei,rej->rij", slopes, slopes) + 1e-14 * unit) * (1 + 1e-12 * unit)
            moves = np.linalg.solve(normal, np.einsum("rei,re->ri", slopes, miss)[..., None])[..., 0]
            before = list(found.values())
            for v, move in zip(self.solved, moves.T):
                # Held at its bounds, a variable leaves a miss that tells the search how far off it is.
                found[v.key] = np.clip(found[v.key] - move * (v.high - v.low), v.low, v.high)
            if np.allclose(before, list(found.values()), 1e-10, 0):
                break
        return {v.key: v.round(found[v.key]) for v in self.solved}

    def check_on(self, tests: Values) -> None:
        """If the tests themselves miss an equality, every design that meets it is an extrapolation."""
        for limit, miss in self.misses(tests).items():
            if not len(miss := miss[np.isfinite(miss)]):
                continue
            # Tests on both sides make it a choice among them, such as a water-cement ratio, and not a law.
            under, typical, over = np.quantile(miss, [0.05, 0.5, 0.95])
            if abs(typical) > TESTED_CLOSURE and not under <= 0 <= over:
                side = limit.left if limit.left.names else limit.right
                low, usual, high = (show_number(q, 3) for q in np.nanquantile(side(tests), [0, 0.5, 1]))
                raise InputError(
                    f'the tested mixes miss "{limit.text}" by {abs(typical):.0%}: in them {side.text} is about {usual} '
                    f"({low} to {high}). Every exact design would be an extrapolation. Check the densities and units "
                    "in it, or set extrapolate = true."
                )

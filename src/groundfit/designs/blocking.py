"""Why a problem has no design: the limit that blocks it, how near it can be approached, and the user's own bounds."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from groundfit.core.sample import Array
from groundfit.core.schema import percent, round_down, show_number
from groundfit.designs.evaluator import DOMAIN, Evaluator, Trial, limit_name
from groundfit.designs.expressions import Limit
from groundfit.designs.search import search
from groundfit.designs.space import DesignSpace
from groundfit.designs.variables import Values, Variable, multiples_within
from groundfit.messages import Message, listing, phrase

_MOST_SUSPECTS = 3  # each costs a search


@dataclass(frozen=True)
class _Reach:
    side: str  # the side of the limit that can move
    best: float
    level: float | None  # the confidence at which it is reached, if that side is a prediction

    def with_other_limits(self) -> Message:
        side, best = self.side, show_number(self.best)
        if self.level:
            return Message(
                "best_reachable",
                "The best that {side} can reach at {level} confidence is {best}, with the other limits met.",
                side=side,
                level=percent(self.level),
                best=best,
            )
        return Message(
            "best_reachable",
            "The best that {side} can reach is {best}, with the other limits met.",
            side=side,
            best=best,
        )

    def alone(self) -> Message:
        side, best = self.side, show_number(self.best)
        if self.level:
            return Message(
                "best_reachable_alone",
                "The best that {side} can reach at {level} confidence is {best} even with no other limit, "
                "and more than one limit must give way.",
                side=side,
                level=percent(self.level),
                best=best,
            )
        return Message(
            "best_reachable_alone",
            "The best that {side} can reach is {best} even with no other limit, and more than one limit must give way.",
            side=side,
            best=best,
        )


def round_away(best: float, wanted: float) -> float:
    """Rounded away from what was wanted, so that the figure shown can be had."""
    if not np.isfinite(best):
        return best
    return round_down(best, 4) if best < wanted else -round_down(-best, 4)


def _reach(space: DesignSpace, limit: Limit, waived: list[str], seed: int) -> _Reach | None:
    """How near a limit can be approached while the others hold; None if they cannot."""
    plain = Evaluator(space)

    def miss(values: Values) -> Array:
        return np.abs(limit.margin(values)) if limit.sign == "==" else -plain.margin(limit, values)

    found = search(Evaluator(space, waived, miss), seed)
    if found.violation[0]:
        return None
    corners = plain.corners(limit, plain.predict(space.values(found.points)))
    worst = min(corners, key=lambda corner: np.ravel(limit.margin(corner))[0])
    side, other = limit.sides
    best, wanted = float(np.ravel(side(worst))[0]), float(np.ravel(other(worst))[0])
    return _Reach(side.text, round_away(best, wanted), plain.level if plain.uncertain(limit) else None)


def _outside_domain(space: DesignSpace, point: Array) -> Message:
    return Message(
        "far_from_tests",
        "Every candidate that meets the limits is outside the tested data. In the nearest, {reason}.",
        "Test there first: {command.suggest} proposes where.",
        reason=space.why_outside(point),
    )


def _blocking_limit(evaluator: Evaluator, closest: Trial, seed: int) -> tuple[str | Message, Message]:
    """The limit that leaves no feasible design, and a sentence on the best value that can be reached."""
    space = evaluator.space
    values = evaluator.predict(space.values(closest.points))
    plain = {text: short[0] for text, short in evaluator.shortfalls(values, False).items() if short[0]}
    missed = plain or {text: short[0] for text, short in evaluator.shortfalls(values, True).items() if short[0]}
    if not missed:
        return phrase("an objective"), Message(
            "undefined_objective", "It is undefined for every candidate: look for a division by zero."
        )
    limits = {limit.text: limit for limit in (*space.limits, *space.equalities)}
    suspects = sorted((text for text in missed if text in limits), key=lambda text: -missed[text])
    for text in suspects[:_MOST_SUSPECTS]:
        if reach := _reach(space, limits[text], [text], seed):
            return text, reach.with_other_limits()
    if DOMAIN in missed:
        on_predictions = [limit.text for limit in space.limits if limit.queries]
        nearest = search(Evaluator(space, on_predictions), seed)
        if nearest.violation[0]:
            return limit_name(DOMAIN), _outside_domain(space, nearest.points)
    if suspects and (reach := _reach(space, limits[suspects[0]], [*limits, DOMAIN], seed)):
        return suspects[0], reach.alone()
    return limit_name(DOMAIN), _outside_domain(space, closest.points)


def _widened(space: DesignSpace, variable: Variable) -> Variable:
    """The variable over all that was tested; itself, if the problem did not narrow it."""
    column = space.columns.get(variable.key)
    if column is None:
        return variable
    if column.levels:
        every = np.arange(len(column.levels), dtype=float)
        return variable if variable.count == len(every) else Variable(variable.key, 0, every[-1], choices=every)
    low, high = space.quantities.tested[variable.key]
    if variable.step:
        low, high = (round(steps * variable.step, 12) for steps in multiples_within(low, high, variable.step))
    if variable.choices is not None or (variable.low <= low and high <= variable.high):
        return variable
    return replace(variable, low=min(low, variable.low), high=max(high, variable.high))


def _design_without(space: DesignSpace, bounds: list[Variable | Limit], seed: int) -> Values | None:
    """The design that strays least beyond these bounds, once they are lifted."""
    variables = [_widened(space, variable) if variable in bounds else variable for variable in space.variables]
    wider = replace(space, variables=variables, limits=[limit for limit in space.limits if limit not in bounds])
    plain = Evaluator(space)

    def straying(values: Values) -> Array:
        return np.sum([_beyond(plain, bound, values) for bound in bounds], axis=0)

    found = search(Evaluator(wider, aim=straying), seed)
    return None if found.violation[0] else wider.values(found.points)


def _beyond(evaluator: Evaluator, bound: Variable | Limit, values: Values) -> Array:
    if isinstance(bound, Limit):
        return np.maximum(-evaluator.margin(bound, values), 0)
    own = values[bound.key]
    if bound.choices is not None:
        return 1.0 - np.isin(own, bound.choices)
    return np.abs(own - own.clip(bound.low, bound.high)) / (abs(bound.low) + abs(bound.high) or 1)


def _bound_in_words(space: DesignSpace, bound: Variable | Limit, values: Values) -> tuple[str, str]:
    """The bound as it was set, and the value that a design has instead."""
    if isinstance(bound, Limit):
        side, other = bound.sides
        needed, wanted = float(np.ravel(side(values))[0]), float(np.ravel(other(values))[0])
        return bound.text, f"{side.text} = {show_number(round_away(needed, wanted))}"
    key, needed = bound.key, float(values[bound.key][0])
    if bound.choices is not None:
        column = space.columns[key]
        return f"{key} = {' | '.join(map(column.show, bound.choices))}", f"{key} = {column.show(needed)}"
    sign, edge = (">=", bound.low) if needed < bound.low else ("<=", bound.high)
    return f"{key} {sign} {edge:g}", f"{key} = {show_number(round_away(needed, edge))}"


def _is_default(space: DesignSpace, bound: Variable | Limit, values: Values) -> bool:
    """Whether a design crosses an end that the user did not set. That is then the end of their own tests."""
    if isinstance(bound, Limit) or bound.choices is not None:
        return False
    spans = {space.quantities.key(name, "variables"): span for name, span in space.problem.variables.items()}
    span = spans[bound.key]
    return (span.min if values[bound.key][0] < bound.low else span.max) is None


def _own_bounds(evaluator: Evaluator, blocking: str | Message, seed: int) -> tuple[str, Message] | None:
    """The user's bounds on the inputs, if there would be a design without them."""
    space = evaluator.space
    bounds: list[Variable | Limit] = [v for v in space.variables if _widened(space, v) is not v]
    bounds += [limit for limit in space.limits if not limit.queries and limit.text != blocking]
    values = _design_without(space, bounds, seed) if bounds else None
    if values is None:
        return None
    crossed = [bound for bound in bounds if _beyond(evaluator, bound, values)[0]]
    for bound in crossed[:_MOST_SUSPECTS] if len(crossed) > 1 else ():
        if alone := _design_without(space, [bound], seed):
            crossed, values = [bound], alone
            break
    if not crossed:
        return None
    stated, needed = zip(*(_bound_in_words(space, bound, values) for bound in crossed))
    if unset := [text for bound, text in zip(crossed, stated) if _is_default(space, bound, values)]:
        return stated[0], Message(
            "beyond_own_tests",
            "The search kept within your own tests: {ranges}. Beyond them the reference supports a design, with "
            "{values}.",
            "Test a mix there and fit again, or give those inputs bounds (min and max) that include it.",
            ranges=listing(unset),
            values=listing(needed),
        )
    return stated[0], Message(
        "own_bound",
        "The cause is a bound that you set: {bounds}. Beyond it there is a design, with {values}.",
        bounds=listing(stated),
        values=listing(needed),
    )


def _without_borrowing(space: DesignSpace) -> DesignSpace:
    """The space in which no bound is lifted past the user's own tests. A design there is the safer one to point to."""
    quantities = copy(space.quantities)
    quantities.tested = quantities.default_bounds
    return replace(space, quantities=quantities)


def what_blocks(evaluator: Evaluator, closest: Trial, seed: int) -> tuple[str | Message, list[Message]]:
    """The limit to relax, and the sentences that say how far."""
    blocking, reach = _blocking_limit(evaluator, closest, seed)
    own = _own_bounds(Evaluator(_without_borrowing(evaluator.space)), blocking, seed)
    if own is None and evaluator.space.quantities.default_bounds != evaluator.space.quantities.tested:
        own = _own_bounds(evaluator, blocking, seed)
    if own is None:
        return blocking, [reach]
    bound, cause = own
    # With that bound lifted, it is not true that several limits must give way.
    how_near = [] if reach.code == "best_reachable_alone" else [reach]
    if any(limit.text == blocking for limit in evaluator.space.limits):
        return blocking, [*how_near, cause]
    # Neither the tested domain nor an equality is the user's to relax.
    return bound, [cause, *how_near]

"""The equalities that every test keeps, such as filling 1 m3, as constraints for a problem that does not state them.

The domain lets a case miss one by a little, for rounding. A search would spend that on a cheaper, emptier mix.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from groundfit.designs.expressions import Expression, Limit
from groundfit.model.model import Model
from groundfit.validation.ties import Tie


@dataclass(frozen=True)
class _Law:
    keys: frozenset[str]
    text: str


def _equation(tie: Tie, keys: Sequence[str]) -> str:
    if tie.shares is not None:  # for a volume, each divisor is a density
        parts = sorted(zip(tie.inputs, keys, tie.shares))
        return " + ".join(f"{key}/{1 / share:.5g}" for _, key, share in parts) + " == 1"
    slopes, intercept = tie.line
    terms = " ".join(f"{slope:+.6g}*{key}" for slope, key in zip(slopes, keys[1:]))
    return f"{keys[0]} == {intercept:.6g} {terms}".replace(" +", " + ").replace(" -", " - ")


def _laws(model: Model) -> Iterator[_Law]:
    domain = model.domain
    for tie in domain.ties.found:
        positions = domain.ties.inputs_of(tie).tolist()
        is_of_mix = not {domain.age, *domain.site_inputs}.intersection(positions)
        # A reference vouches for mixes off the line that a few tests happen to lie on.
        if tie.is_exact and is_of_mix and (tie.shares is not None or not model.borrowed):
            keys = [model.schema.keys[j] for j in positions]
            yield _Law(frozenset(keys), _equation(tie, keys))


def _inputs_of(names: Collection[str], derived: Mapping[str, Expression]) -> set[str]:
    return {key for name in names for key in (_inputs_of(derived[name].names, derived) if name in derived else [name])}


def unstated_equalities(
    models: Sequence[Model], adjustable: Collection[str], stated: Sequence[Limit], derived: Mapping[str, Expression]
) -> Iterator[str]:
    """Each one that some `adjustable` variable can close, and for which the problem has no formula of its own."""
    closed = [_inputs_of(limit.names, derived) for limit in stated if limit.sign == "=="]
    kept: set[str] = set()
    for law in (law for model in models for law in _laws(model)):
        free = law.keys.intersection(adjustable)
        is_stated = law.keys.intersection(derived) or any(free <= names for names in closed)
        if free and not is_stated and not law.keys <= kept:
            kept |= law.keys
            yield law.text

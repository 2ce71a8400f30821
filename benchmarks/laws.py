"""Simulated strength laws, test programmes and scatter, drawn at random for the audits.

A law maps mixes on the unit cube, as (rows, inputs), to a positive strength whose median is near 10.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from groundfit.designs.plan import orthogonal_array


def _effects(inputs, rng):
    """Signed sizes of unit length. A few inputs matter most; the first always helps, as a binder does."""
    sizes = np.sort(rng.exponential(1, inputs))[::-1] + 0.05
    signs = np.append(1, rng.choice([-1, 1], inputs - 1, p=[0.35, 0.65]))
    return signs * sizes / np.linalg.norm(sizes)


def _others(inputs, rng, used):
    """A mild factor from the inputs after the first `used`."""
    slopes = 0.5 * _effects(inputs, rng)[: inputs - used]
    return lambda u: np.exp((u[:, used:] - 0.5) @ slopes)


def _linear(inputs, rng):
    slopes = _effects(inputs, rng)
    return lambda u: 0.3 + np.abs(slopes).sum() / 2 + (u - 0.5) @ slopes


def _abrams(inputs, rng):
    base, others = rng.uniform(3, 9), _others(inputs, rng, 2)
    return lambda u: others(u) / base ** (0.6 * (1 + 0.5 * u[:, 1]) / (0.6 + u[:, 0]))


def _power(inputs, rng):
    powers, starts = rng.uniform(0.9, 1.6) * _effects(inputs, rng), rng.uniform(0.3, 1, inputs)
    return lambda u: np.prod((starts + u) ** powers, axis=1)


def _saturating(inputs, rng):
    slopes, middle = rng.uniform(4, 9) * _effects(inputs, rng), rng.uniform(-0.8, 0.5)
    return lambda u: 0.1 + 1 / (1 + np.exp(middle - (u - 0.5) @ slopes))


def _optimum(inputs, rng):
    best, widths = rng.uniform(0.25, 0.75, inputs - 1), 0.7 / np.abs(_effects(inputs - 1, rng))
    return lambda u: (0.4 + u[:, 0]) * np.exp(-(((u[:, 1:] - best) / widths) ** 2).sum(axis=1))


def _interactions(inputs, rng):
    slopes = _effects(inputs, rng)
    pairs = np.triu(rng.standard_normal((inputs, inputs)), 1) * np.sqrt(np.abs(np.outer(slopes, slopes)))
    return lambda u: np.exp((u - 0.5) @ slopes + 2 * (((u - 0.5) @ pairs) * (u - 0.5)).sum(axis=1))


def _threshold(inputs, rng):
    knee, sharpness, others = rng.uniform(0.25, 0.6), rng.uniform(12, 30), _others(inputs, rng, 1)
    return lambda u: others(u) * (0.3 + 0.4 * u[:, 0] + 0.7 / (1 + np.exp(sharpness * (knee - u[:, 0]))))


def _efficiency(inputs, rng):
    """Bolomey's law, with several binders of different worth over the water."""
    worth = np.abs(_effects(inputs - 1, rng))
    return lambda u: (0.4 + 1.2 * np.delete(u, 1, axis=1) @ worth / worth.sum()) / (1 + 0.5 * u[:, 1]) - 0.18


def _weakest_link(inputs, rng):
    """The lesser of two mechanisms, such as paste and aggregate."""
    first, second = _effects(inputs, rng), rng.permutation(_effects(inputs, rng))
    return lambda u: np.exp(1.4 * np.minimum((u - 0.5) @ first, 0.1 + (u - 0.5) @ second))


def _diminishing(inputs, rng):
    sizes, rates = _effects(inputs, rng), rng.uniform(1.5, 6, inputs)
    return lambda u: 0.25 - sizes.clip(max=0).sum() + (1 - np.exp(-rates * u)) @ sizes


def _overdose(inputs, rng):
    """An additive helps up to a dose that grows with the binder, and harms beyond it."""
    dose, others = rng.uniform(0.2, 0.5), _others(inputs, rng, 2)

    def law(u):
        share = u[:, 1] / (dose * (0.6 + u[:, 0]))
        return others(u) * (0.4 + u[:, 0]) * (0.5 + 2 * share * np.exp(-share))

    return law


def _rolling(inputs, rng):
    """A trend with smooth hills of no particular form."""
    slopes, phases = _effects(inputs, rng), rng.uniform(0, 2 * np.pi, 12)
    waves = 4 * rng.standard_normal((inputs, 12)) * np.abs(slopes)[:, None]
    return lambda u: np.exp(1.2 * (u - 0.5) @ slopes + 0.07 * np.cos(u @ waves + phases).sum(axis=1))


FAMILIES = {
    "linear": _linear,
    "Abrams": _abrams,
    "power": _power,
    "saturating": _saturating,
    "optimum": _optimum,
    "interactions": _interactions,
    "threshold": _threshold,
    "efficiency": _efficiency,
    "weakest link": _weakest_link,
    "diminishing": _diminishing,
    "overdose": _overdose,
    "rolling": _rolling,
}
# The methods were developed on the first seven. The others are only reported on.
DEVELOPED_ON, KEPT_ASIDE = list(FAMILIES)[:7], list(FAMILIES)[7:]


def draw_law(family, inputs, rng):
    """One law of the family, in two inputs or more."""
    law = FAMILIES[family](inputs, rng)
    median = np.median(law(rng.random((500, inputs))))
    return lambda u: 10 * law(np.atleast_2d(u)) / median


def maturity(days):
    """The share of its 28-day strength that a mix has at an age."""
    return days / (days + 8) * 36 / 28


def draw_programme(kind, mixes, inputs, rng):
    """Mixes on the unit cube: 'random', 'latin', or 'orthogonal', the smallest array with half as many or more."""
    if kind == "random":
        return rng.random((mixes, inputs))
    if kind == "latin":
        return stats.qmc.LatinHypercube(inputs, rng=rng).random(mixes)
    arrays = [orthogonal_array([levels] * inputs, mixes // 2) for levels in (3, 4, 5)]
    array = min((array for array in arrays if array is not None), key=lambda array: abs(len(array) - mixes))
    array = np.unique(array, axis=0)
    return rng.permutation(array / array.max(axis=0), axis=1)


SCATTERS = {
    "proportional": stats.norm(),
    "constant": stats.norm(),
    "heavy tails": stats.t(4, scale=0.5**0.5),
    "weak specimens": stats.gumbel_l(loc=0.45, scale=0.78),
}


@dataclass(frozen=True)
class Scatter:
    kind: str  # one of SCATTERS
    size: float  # the coefficient of variation at the usual strength
    usual: float = 10

    def _result(self, strength, deviation):
        if self.kind == "constant":
            return np.maximum(strength + self.usual * self.size * deviation, self.usual / 1000)
        return strength * np.exp(self.size * deviation)

    def draw(self, strength, rng):
        """One specimen's result at each true strength."""
        return self._result(strength, SCATTERS[self.kind].rvs(np.shape(strength), random_state=rng))

    def at_normal_score(self, strength, score):
        """The result that is as extreme as this standard normal score."""
        return self._result(strength, SCATTERS[self.kind].ppf(stats.norm.cdf(score)))

    def exceeded(self, strength, chance):
        """The result that this share of specimens exceed."""
        return self._result(strength, SCATTERS[self.kind].isf(chance))

    def chance_above(self, strength, limit):
        gap = (limit - strength) / self.usual if self.kind == "constant" else np.log(limit / strength)
        return SCATTERS[self.kind].sf(gap / self.size)


def draw_scatter(rng):
    return Scatter(str(rng.choice(list(SCATTERS))), rng.uniform(0.04, 0.15))

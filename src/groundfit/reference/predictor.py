"""Turns a site's posterior mean into a predictor that is exactly monotone where it is to be."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from groundfit.core.direction import Direction
from groundfit.core.errors import InputError
from groundfit.core.sample import Array
from groundfit.learn.families.family import Fit, Notes
from groundfit.learn.predictors.encoding import Encoded
from groundfit.learn.predictors.kernel import Kernel
from groundfit.learn.predictors.lattice import Lattice
from groundfit.learn.predictors.linear import Linear
from groundfit.learn.predictors.outputs import Chain
from groundfit.reference.link import Link
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import Conditioned
from groundfit.validation.reference_surface import Surface

_KNOTS = (0, 40, 18, 9, 5, 4, 3, 3, 2, 2, 2, 2)  # on each axis, by the number of axes


def _surface(site: Conditioned, turn: Array, grid: Array) -> Surface:
    """`turn` reorders the features, and changes the sign of some."""
    law, basis, width = site.law, site.law.basis, len(turn)
    by_loading = law.loadings(site.features).T @ site.posterior.weights
    shared, slopes, level = np.split(by_loading, [law.root.shape[1], -1])
    ends = np.cumsum([1, basis.width, basis.pairs.shape[1]])
    constant, linear, products, heights = np.split(law.coefficients + law.root @ shared, ends)

    padding = (0, width - basis.width)
    quadratic = np.zeros((width + 1, width + 1))
    quadratic[0, 0] = constant[0] + law.loadings(site.features)[0, -1] * level[0]
    quadratic[0, 1:] = np.pad(linear, padding) + law.slopes * slopes
    quadratic[1 + basis.pairs[0], 1 + basis.pairs[1]] = products
    with_constant = np.pad(turn, (1, 0))
    with_constant[0, 0] = 1

    def bumps(stretch: Array, points: Array, weights: Array) -> Kernel:
        return Kernel("gaussian", stretch @ np.abs(turn), points @ turn, weights[:, None], np.zeros(1))

    own = [(law.stretch, law.curvature)]
    own += [(stretch * np.eye(width)[j], variance) for j, stretch, variance in law.along_one_feature]
    kernels = [bumps(stretch, site.features * stretch, variance * site.posterior.weights) for stretch, variance in own]
    if len(heights):
        kernels.append(bumps(np.pad(basis.stretch, padding), np.pad(basis.points, ((0, 0), padding)), heights))
    return Surface(with_constant.T @ (quadratic + quadratic.T) @ with_constant / 2, tuple(kernels), grid)


def _knots(values: Array, count: int) -> Array:
    low, high = values.min(), max(values.max(), values.min() + 1e-6)
    knots = np.linspace(low, high, count)
    margin = (high - low) / 4
    return np.concatenate([[low - margin], knots, [high + margin]]) if count >= 9 else knots


def _rising(link: Link, site: Conditioned, directions: Sequence[Direction]) -> Chain:
    """From the features to the result, on the law's scale."""
    signs = {
        int(link.encoder.source.searchsorted(quantity)): direction.sign * sign
        for direction in directions
        for quantity, sign in link.moves[direction.position].items()
    }
    width = site.features.shape[1]
    order = [*(j for j in range(width) if j not in signs), *signs]
    turn = np.eye(width)[:, order] * [signs.get(j, 1) for j in order]
    axes = turn[:, width - len(signs) :]

    corners = link.features(np.vstack([np.clip(link.support, link.low, link.high), link.low, link.high]))
    knots = tuple(_knots(values, _KNOTS[len(signs)]) for values in (np.vstack([corners, site.features]) @ axes).T)
    surface = _surface(site, turn, np.array(list(product(*knots)), float))
    medians = np.median(site.features @ axes, axis=0)
    middles = tuple(int(np.abs(along - median).argmin()) for along, median in zip(knots, medians))
    inner = Lattice(surface, knots, middles, (True,) * len(knots)) if knots else surface
    return Chain(Linear(turn, np.zeros(width)), inner)


def is_contradicted(link: Link, site: Conditioned, direction: Direction) -> bool:
    """Whether holding this direction would take the fit far from the user's own tests."""
    held = _rising(link, site, [direction]).predict(site.features)[:, 0]
    free = site.marginal(site.features)[0]
    results = site.scale.scaled(site.results)
    worsening = ((held - results) ** 2 - (free - results) ** 2).sum()
    return bool(worsening > site.noise * (PRIOR.contradiction_sds**2 + 0.1 * len(results)))


class Held(NamedTuple):
    response: Chain  # from the features to the result, on the law's scale
    against: list[Direction]  # those that were only presumed, and that the tests contradict


def hold(link: Link, site: Conditioned, directions: Sequence[Direction]) -> Held:
    for direction in directions:
        if direction.position not in link.moves:
            raise InputError(
                "reference_direction",
                "The reference works in ratios, so the model cannot be made monotone in {key} alone.",
                "Name only the cement, the age, or an input that is no mass.",
                field="increasing" if direction.sign > 0 else "decreasing",
                key=direction.key,
            )
    against = [one for one in directions if not one.required and is_contradicted(link, site, one)]
    return Held(_rising(link, site, [one for one in directions if one not in against]), against)


def site_fit(link: Link, site: Conditioned, held: Held) -> Fit:
    keys = [one.key for one in held.against]
    notes = Notes(against_sense=keys, share_against_sense=1.0) if keys else Notes()
    return Fit(Chain(Chain(link.ratios, Encoded(link.encoder, held.response)), site.scale), notes=notes)

"""The allowance that keeps a bound true after a search has picked the cheapest mix that meets it.

A bound that is right at a random mix is wrong at that one, because the search settles where the model errs in its
favour. So the bound is moved by a multiple of the law's posterior standard deviation. The multiple grows with the
inputs that the search can exploit, and with the noise that can mislead the model. It falls as the tests grow.
"""

import numpy as np

from groundfit.core.sample import Array
from groundfit.model.model import Model
from groundfit.validation.predictive.distribution import Distribution
from groundfit.validation.predictive.preset import PRESET
from groundfit.validation.reference_domain import design_range

_USUAL_INPUTS, _USUAL_MIXES, _USUAL_NOISE = 4, 20, 0.1
_TIED = 0.05  # standard deviations: inputs that differ by less in some combination, as a filler's do, count as one


def _inputs_of_mix(model: Model) -> int:
    """The number of ways in which the mixes of the domain differ. An age and a site's properties are not chosen."""
    domain = model.domain
    chosen = np.delete(domain.tests, [*domain.site_inputs, *([] if domain.age is None else [domain.age])], axis=1)
    centred = np.nan_to_num(chosen - np.nanmean(chosen, axis=0))
    lengths = np.linalg.norm(centred, axis=0)
    return int((np.linalg.svd(centred / np.where(lengths > 0, lengths, 1), compute_uv=False) > _TIED).sum())


def allowance_of(model: Model) -> float:
    """In posterior standard deviations."""
    if model.borrowed:
        return PRESET.reference_allowance
    noise = model.posterior.noise_variance * model.numeric_calibration.size**2
    by_noise = (noise / _USUAL_NOISE) ** PRESET.allowance_by_noise
    by_inputs = (max(_inputs_of_mix(model), 1) / _USUAL_INPUTS) ** PRESET.allowance_by_inputs
    by_mixes = (model.calibration.groups / _USUAL_MIXES) ** PRESET.allowance_by_mixes
    allowance = PRESET.allowance * by_inputs * by_mixes * by_noise
    return float(np.clip(allowance, PRESET.least_allowance, PRESET.most_allowance))


def at_tested_sites(model: Model, X: Array, distribution: Distribution) -> Distribution:
    """With the site of the nearest test in place of each new one. No search can pick a new site's own level."""
    if not distribution.new_site.any():
        return distribution
    assert model.site_map
    marks = model.site_map.marks[model.domain.nearest_tests(X, 1)[1][:, 0]]
    moved, new = X.copy(), distribution.new_site
    moved[np.ix_(new, np.array(model.site_map.inputs, int))] = marks[new, :-1]
    return model.distribution(moved, np.where(new, marks[:, -1], model.site_map.named))


def _beyond_own(model: Model, X: Array) -> Array | float:
    """How far each mix lies beyond the user's own tests, in widths of the range that a reference supports.

    Only the reference's trend leads a search there, and it is just there that this site may turn away from it.
    """
    if not model.borrowed:
        return 0.0
    low, high = design_range(model.domain)
    beyond = np.nan_to_num(np.maximum(np.maximum(low - X, X - high), 0) / model.domain.spans)
    return np.delete(beyond, [] if model.domain.age is None else [model.domain.age], axis=1).sum(axis=1)


def design_bounds(
    model: Model, X: Array, distribution: Distribution, level: float, allowance: float
) -> tuple[Array, Array]:
    """One-sided bounds at `level`, with the allowance for being searched against."""
    posterior_sd = np.sqrt(at_tested_sites(model, X, distribution).law_variance)
    return distribution.bounds(level, allowance * (1 + PRESET.allowance_beyond * _beyond_own(model, X)) * posterior_sd)

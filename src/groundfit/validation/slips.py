"""Finds the results whose decimal point slipped. No model family, seed or order of rows plays a part."""

from collections.abc import Iterator

import numpy as np

from groundfit.core.sample import Array, Sample
from groundfit.learn.predictors.encoding import learn_encoder
from groundfit.validation.slip_few import likeliest_slip
from groundfit.validation.slip_keeping import has_own_ingredient, is_alone_at_an_edge, is_plainly_high
from groundfit.validation.slip_odds import Verdict, judge
from groundfit.validation.slip_screen import FAR, screen

_FEWEST_ROWS = 3
_FEWEST_TO_SCREEN, _MOST_FOR_PRIORS = 8, 11  # rows; between these, the search for few follows if the other finds none
_NEIGHBOURS = 64
_MOST_SHARE = 0.2  # more rows than this are no slips, but a second unit or a second law
_ALIKE = 0.8  # of a suspect's residual
_GOLDEN = (5**0.5 - 1) / 2


def _features(sample: Sample) -> tuple[Array, Array]:
    """Those that vary, and the usual direction of each."""
    doses = range(len(sample.levels))
    encoder = learn_encoder(sample.X, sample.levels, "standard", logs=True, doses=doses)
    features = encoder.apply(sample.X)
    varied = features.any(axis=0)
    return features[:, varied], sample.signs[encoder.source[varied]]


def _is_measured(sample: Sample) -> Array:
    """A zero or a bound is never a slip."""
    return (sample.y != 0) & (True if sample.censored is None else sample.censored == 0)


def _logs(results: Array) -> Array:
    """A zero has no logarithm, so the scale turns straight near it."""
    if results.min() > 0:
        return np.log(results)
    return np.arcsinh(results / (0.05 * np.median(np.abs(results[results != 0]))))


def _nearest(row: int, among: Array, features: Array, batches: Array, draw: Array) -> Array:
    """Rows of its own batch or site count as nearer. `draw` breaks ties."""
    distance = ((features[among] - features[row]) ** 2).sum(axis=1) + (batches[among] != batches[row]).sum(axis=1)
    return among[np.argsort(distance.round(6) + 1e-6 * draw[among])[:_NEIGHBOURS]]


def _companies(row: int, features: Array, batches: Array) -> Iterator[Array]:
    """Masks of the rows that a real cause could hit along with this one: a batch, a site, or one end of an input."""
    for codes in batches.T:
        yield codes == codes[row]
    for values in features.T:
        for signed in (values, -values):
            yield signed <= max(signed[row], np.partition(signed, 1)[1])


def _has_company(row: int, residuals: Array, features: Array, batches: Array) -> bool:
    """A slip is an accident of one cell. Results that are far out together have a real cause."""
    # The fit bends towards results that are far out together, so they may all seem nearer than they are.
    alike = residuals * np.sign(residuals[row]) > min(FAR, _ALIKE * abs(residuals[row]))
    alike[row] = True
    return any(alike[together].sum() > max(1, together.sum() / 2) for together in _companies(row, features, batches))


def _confirm(suspects: list[int], results: Array, features: Array, batches: Array) -> dict[int, Verdict]:
    """Each suspect is judged by rows that are not suspected. One that is cleared becomes evidence on the rest."""
    # Among equally near rows, this takes large and small results alike, whatever their order in the sheet.
    draw = results.argsort().argsort() * _GOLDEN % 1
    trusted = np.ones(len(results), bool)
    trusted[suspects] = False
    verdicts: dict[bytes, Verdict] = {}  # by the rows that each rests on
    while True:
        slips = {}
        for row in suspects:
            near = np.append(row, _nearest(row, np.flatnonzero(trusted), features, batches, draw))
            if (key := near.tobytes()) not in verdicts:
                verdicts[key] = judge(features[near], results[near], batches[near])
            if verdicts[key].places:
                slips[row] = verdicts[key]
            else:
                trusted[row] = True
        if len(slips) == len(suspects):
            return slips
        suspects = list(slips)


def _among_many(sample: Sample, features: Array, batches: Array) -> dict[int, Verdict]:
    results = sample.y
    residuals, far = screen(features, _logs(results))
    far &= _is_measured(sample)
    suspects = [row for row in np.flatnonzero(far).tolist() if not _has_company(row, residuals, features, batches)]
    if not suspects or len(suspects) > len(sample) / 2:
        return {}
    suspects.sort(key=lambda row: (round(abs(residuals[row]), 9), results[row]))
    slips = _confirm(suspects, results, features, batches)
    return slips if len(slips) <= _MOST_SHARE * len(sample) else {}


def _among_few(sample: Sample, features: Array, signs: Array, batches: Array) -> dict[int, Verdict]:
    rows = np.flatnonzero(_is_measured(sample))
    if len(rows) < _FEWEST_ROWS or sample.y.min() < 0:
        return {}
    found = likeliest_slip(features[rows], signs, sample.y[rows], batches[rows])
    return {int(rows[place]): verdict for place, verdict in found.items()}


def find_slips(sample: Sample, batches: Array, strength: bool) -> dict[int, Verdict]:
    """By position. `strength` says whether the target is one.

    Each column of `batches` has a code for rows that may err together, such as one site. The first is for the mix.
    """
    if sample.classes or not np.ptp(sample.y):
        return {}
    features, signs = _features(sample)
    slips = _among_many(sample, features, batches) if len(sample) >= _FEWEST_TO_SCREEN else {}
    by_priors = not slips and len(sample) <= _MOST_FOR_PRIORS
    if by_priors:
        slips = _among_few(sample, features, signs, batches)
    sound = ~np.isin(np.arange(len(sample)), list(slips))
    for row, verdict in slips.items():
        alone = is_alone_at_an_edge(row, features, sound)
        unsafe = (alone or by_priors) and not is_plainly_high(row, verdict.places, sample.y, strength)
        untried = alone and has_own_ingredient(row, features, batches[:, 0])
        slips[row] = verdict._replace(kept=unsafe or untried)
    return slips

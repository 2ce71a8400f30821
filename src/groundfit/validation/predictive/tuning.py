"""Learns a process from the tests: Fisher scoring to the posterior mode, then Laplace's approximation about it.

Nothing is drawn at random, so the order and the units of a table change no bound.
"""

from dataclasses import fields, replace

import numpy as np

from groundfit.core.ordering import column_order, group_numbers, row_order
from groundfit.core.sample import Array, Sample
from groundfit.learn.folds import neighbourhoods, thin_rows
from groundfit.learn.predictors.encoding import NUMBER, Encoder, learn_encoder
from groundfit.learn.predictors.kernel import matern
from groundfit.validation.predictive.assessing import measured_rows
from groundfit.validation.predictive.preset import PRESET, Normal
from groundfit.validation.predictive.process import BoxCox, Points, Process, Variances, bends, fixed_basis, steps

_POWERS = np.linspace(0, 1.2, 13)
_BLOCK_ROWS, _MOST_BLOCKS, _FEATURE_BLOCKS = 100, 4, 48  # a wide table gets fewer blocks, since each costs more
_MOST_STEPS, _LONGEST_STEP, _SETTLED = 25, 1.5, 0.02
_LEVEL_BEYOND = 1.0  # standard deviations of a feature past its last test
_CURVED_TO = 1.5  # times the greatest result
_JITTER = 1e-6
_TERMS = [field.name for field in fields(Variances)]
_SITE_TERMS, _NOISE_TERMS = slice(_TERMS.index("site_level"), -2), slice(-2, None)


def _learn_features(sample: Sample) -> Encoder:
    """Amounts are taken by their logarithm, since their effects diminish. One that reaches zero is bent less."""
    encoder = learn_encoder(sample.X, sample.levels, mark_gaps=True)
    plain = encoder.apply(sample.X)
    low, high, numeric = plain.min(axis=0), plain.max(axis=0), encoder.level == NUMBER
    # An age from 1 to 360 days crowds at its low end. A dose that happens to start at 0.1 does not.
    crowded = (low > 0) & (np.median(plain, axis=0) < high / 4)
    knee = np.where((low < high / 100) & ~crowded, 0.3 * high, low / 10)
    encoder = replace(encoder, knee=np.where(numeric & (low >= 0), knee, 0))
    features = encoder.apply(sample.X)
    spread = np.where(numeric, features.std(axis=0), 0.7)
    scale = np.divide(1, spread, out=np.zeros(len(spread)), where=high > low)
    return replace(encoder, centre=features.mean(axis=0), scale=scale)


def _box_cox(every: Array, y: Array, power: float) -> BoxCox:
    """A scale that suits `every` result, standardised on the results `y` that are tuned on."""
    if every.min() < 0 or not every.any():
        return BoxCox(1.0, 0.0, 1.0, 1.0, float(y.mean()), float(y.std()) or 1, signed=True)
    shift = float(every.min() / 4 or every.mean() / 20)
    scale = BoxCox(power, shift, float(np.exp(np.log(y + shift).mean())), _CURVED_TO * float(every.max()))
    raised = scale.scaled(y)
    return replace(scale, centre=float(raised.mean()), spread=float(raised.std()) or 1)


def _noise_prior(logarithm: BoxCox) -> Normal:
    """Results that hardly differ from mix to mix are likelier to be mostly scatter."""
    if logarithm.signed:
        return PRESET.noise
    usual = min(np.log(PRESET.usual_scatter**2 / 2 / logarithm.spread**2), PRESET.most_prior_noise)
    return PRESET.noise._replace(mean=PRESET.noise.mean + PRESET.usual_scatter_weight * (usual - PRESET.noise.mean))


def _by_feature(values: Array) -> Array:
    """(features, rows, rows): the products of each feature's values, summed over any leading axis."""
    columns = values.reshape(-1, *values.shape[-2:]).T
    return columns @ columns.transpose(0, 2, 1)


class Block:
    """The covariance of some tests, and its derivatives by the logarithms of the hyperparameters.

    Those are each feature's relevance, then the roughness, then the variances in their order.
    """

    def __init__(self, points: Points, groups: Array, age: int | None) -> None:
        features = self.features = points.features
        self.linear, self.squares, self.steps = map(_by_feature, (features, bends(features), steps(features)))
        self.gaps = (features.T[:, :, None] - features.T[:, None]) ** 2
        self.same_site = (points.sites[:, None] == points.sites) * (points.sites >= 0).astype(float)
        self.growth = self.same_site * (0 if age is None else self.linear[age])
        self.same_batch = (groups[:, None] == groups).astype(float)
        self.identity = np.eye(len(groups))
        basis = fixed_basis(features)
        self.fixed = basis @ basis.T + _JITTER * self.identity

    def covariance(self, logs: Array) -> Array:
        """It keeps the terms, for `derivatives`."""
        self.relevance, self.roughness, variances = unpack(logs)
        self.variances = Variances(*variances)
        stretched = self.features * np.sqrt(self.roughness * self.relevance)
        self.decay = np.empty_like(self.identity)
        smooth = matern(stretched, stretched, self.decay)
        self.line, squares, stepped = (
            np.tensordot(self.relevance, term, 1) for term in (self.linear, self.squares, self.steps)
        )
        of_law = [self.line, self.line**2, squares, stepped, smooth]
        of_site = [self.same_site, self.same_site * self.line, self.growth]
        self.terms = variances[:, None, None] * np.array([*of_law, *of_site, self.same_batch, self.identity])
        return self.fixed + self.terms.sum(axis=0)

    def derivatives(self) -> Array:
        variances, shares = self.variances, self.relevance[:, None, None]
        by_gap = -variances.smooth * self.roughness / 2 * self.decay * self.gaps
        by_line = variances.linear + 2 * variances.products * self.line + variances.site_slopes * self.same_site
        by_share = by_line * self.linear + variances.squares * self.squares + variances.steps * self.steps + by_gap
        by_share *= shares
        by_share -= shares * by_share.sum(axis=0)  # the shares sum to 1
        return np.concatenate([by_share, [np.tensordot(self.relevance, by_gap, 1)], self.terms])


def unpack(logs: Array) -> tuple[Array, float, Array]:
    """The relevance of each feature, the roughness, and the variances."""
    relevance, roughness, variances = np.split(np.exp(logs), [-len(_TERMS) - 1, -len(_TERMS)])
    return relevance / relevance.sum(), float(roughness[0]), variances


class _Objective:
    """The log posterior of the hyperparameters, with the power of the target summed out. Blocks are independent."""

    def __init__(self, blocks: list[Block], results: list[Array], scales: list[BoxCox], priors: list[Normal]) -> None:
        self.blocks = blocks
        self.targets = [np.column_stack([scale.scaled(y) for scale in scales]) for y in results]
        self.prior_mean, self.prior_sd = np.array(priors).T
        # Each scale divides by the geometric mean first, so its spread is all that is left of its Jacobian.
        jacobians = -sum(map(len, results)) * np.log([scale.spread for scale in scales])
        self.by_power = jacobians - ((_POWERS - PRESET.power.mean) / PRESET.power.sd) ** 2 / 2

    def __call__(self, logs: Array) -> float:
        """It keeps what `newton` needs."""
        self.logs, self.precisions, self.solved = logs, [], []
        by_power = self.by_power.copy()
        for block, targets in zip(self.blocks, self.targets):
            covariance = block.covariance(logs)
            self.precisions.append(np.linalg.inv(covariance))
            self.solved.append(self.precisions[-1] @ targets)
            by_power -= ((targets * self.solved[-1]).sum(axis=0) + np.linalg.slogdet(covariance)[1]) / 2
        evidence = np.logaddexp.reduce(by_power)
        self.power_chances = np.exp(by_power - evidence)
        return float(evidence - (((logs - self.prior_mean) / self.prior_sd) ** 2).sum() / 2)

    def newton(self) -> tuple[Array, Array]:
        """The gradient, and Fisher's information with the prior's (Rasmussen and Williams, equation 5.9)."""
        gradient, information = (self.prior_mean - self.logs) / self.prior_sd**2, np.diag(self.prior_sd**-2.0)
        for block, precision, solved in zip(self.blocks, self.precisions, self.solved):
            derivatives = block.derivatives()
            pull = (solved * self.power_chances) @ solved.T - precision
            gradient += np.tensordot(derivatives, pull) / 2
            relative = derivatives @ precision
            information += np.tensordot(relative, relative, ([1, 2], [2, 1])) / 2
        return gradient, information


def _maximise(objective: _Objective) -> tuple[Array, Array]:
    """The mode, and the covariance of the posterior there."""
    logs = objective.prior_mean
    value = objective(logs)
    for _ in range(_MOST_STEPS):
        gradient, information = objective.newton()
        step = np.linalg.solve(information, gradient)
        if gradient @ step < _SETTLED:
            break
        step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
        while (trial := objective(logs + step)) < value and np.abs(step).max() > _SETTLED:
            step /= 2
        logs, value = logs + step, trial
    return logs, np.linalg.inv(information)


def tune_process(sample: Sample, sites: Array | None = None, age: int | None = None) -> Process:
    """`sites` holds each test's site, and `age` is the position of the age among the inputs."""
    encoder = _learn_features(sample)
    features = encoder.apply(sample.X)
    width = features.shape[1]
    age = None if age is None else int(np.flatnonzero(encoder.source == age)[0])
    points = Points(features, np.full(len(sample), -1) if sites is None else sites)

    measured, most_blocks = measured_rows(sample), int(np.clip(_FEATURE_BLOCKS // width, 1, _MOST_BLOCKS))
    rows = measured[thin_rows(sample.take(measured), most_blocks * _BLOCK_ROWS, 0)]
    rows = rows[row_order(sample.take(rows))]
    seen = sample.take(rows)
    columns = column_order(replace(seen, X=features[rows], levels=(0,) * width))
    # Rounded, because the last bit of a sum could otherwise turn the direction in which the blocks are cut.
    seen = replace(seen, X=features[rows][:, columns].round(6), groups=group_numbers(seen))
    parts = [rows[part] for part in neighbourhoods(seen, int(1.25 * _BLOCK_ROWS))]
    blocks = [Block(points.take(part), sample.groups[part], age) for part in parts]

    scales = [_box_cox(sample.y, seen.y, power) for power in _POWERS.tolist()]
    noise = _noise_prior(scales[0])
    priors = [Normal(0, PRESET.relevance_sd)] * width + [PRESET.roughness]
    priors += [getattr(PRESET, term, noise) for term in _TERMS]
    objective = _Objective(blocks, [sample.y[part] for part in parts], scales, priors)
    mode, covariance = _maximise(objective)

    # A term that the tests cannot rule out counts for more than its mode says. Student's t does that for the noise.
    uncertain = covariance.diagonal().copy()
    uncertain[width] = uncertain[_NOISE_TERMS] = 0
    relevance, roughness, variances = unpack(mode + PRESET.averaging * uncertain / 2)
    if sites is None:
        variances[_SITE_TERMS] = 0
    noise_shares = variances[_NOISE_TERMS] / variances[_NOISE_TERMS].sum()
    variances[-1] += _JITTER
    return Process(
        encoder,
        low=features.min(axis=0) - _LEVEL_BEYOND,
        high=features.max(axis=0) + _LEVEL_BEYOND,
        scale=_box_cox(sample.y, seen.y, float(objective.power_chances @ _POWERS)),
        relevance=relevance,
        roughness=roughness,
        variances=Variances(*variances.tolist()),
        age=age,
        freedom=float(2 / (noise_shares @ covariance[_NOISE_TERMS, _NOISE_TERMS] @ noise_shares)),
    )

"""Full-batch training of a least-squares problem: Levenberg-Marquardt, Bayesian regularisation, and momentum."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

from groundfit.sample import Array


class Squares(Protocol):
    """`normal` and `gradient` are taken at the weights that `error` was last given."""

    count: int

    def error(self, weights: Array) -> float:
        """e.e"""

    def normal(self, weights: Array) -> tuple[Array, Array]:
        """J'J (its upper triangle) and J'e."""

    def gradient(self, weights: Array) -> Array:
        """J'e"""


class Epoch(NamedTuple):
    weights: Array
    mse: float
    rate: float  # mu, or the learning rate
    alpha: float = 0.0
    beta: float = 1.0
    gamma: float = 0.0  # the effective number of weights


def _shifted(matrix: Array, scale: float, shift: float) -> Array:
    result = np.multiply(matrix, scale, order="F")
    result.T.reshape(-1)[:: len(result) + 1] += shift
    return result


def levenberg_marquardt(problem: Squares, w: Array, bayes: bool = False) -> Iterator[Epoch]:
    """The start, then each accepted step of minimising `beta e.e + alpha w.w`. Without `bayes`, alpha is 0."""
    n, error = problem.count, problem.error(w)
    mu, alpha, beta, gamma = 0.001, 0.0, 1.0, float(len(w))
    if bayes:
        mu = 0.005
        alpha = gamma / (2 * float(w @ w) or 1)
        beta = (n - gamma) / (2 * error) if n > gamma and error else 1
    yield Epoch(w, error / n, mu, alpha, beta, gamma)
    curvature, slope = problem.normal(w)
    while True:
        descent = beta * slope + alpha * w if bayes else slope
        if 4 * (descent @ descent) < (1e-7 * n) ** 2:
            return
        objective = beta * error + (alpha * (w @ w) if bayes else 0)
        while True:
            _, step, singular = dposv(_shifted(curvature, beta, alpha + mu), descent, overwrite_a=True)
            trial = w - step
            error = np.inf if singular else problem.error(trial)
            if beta * error + (alpha * (trial @ trial) if bayes else 0) < objective:
                break
            if (mu := 10 * mu) > 1e10:
                return
        w, mu = trial, max(0.1 * mu, 1e-20)
        curvature, slope = problem.normal(w)
        if bayes:
            root, singular = dpotrf(_shifted(curvature, beta, alpha), overwrite_a=True)
            if not singular:
                inverse = dtrtri(root, overwrite_c=True)[0].ravel("K")
                gamma = min(max(len(w) - alpha * float(inverse @ inverse), 1e-12), n - 1e-6)
            size = float(w @ w)
            alpha, beta = gamma / (2 * size) if size > 1e-200 else 1, (n - gamma) / (2 * error) if error > 1e-200 else 1
        yield Epoch(w, error / n, mu, alpha, beta, gamma)


def momentum(problem: Squares, w: Array, rate: float) -> Iterator[Epoch]:
    """The start, then each epoch of gradient descent with momentum and an adaptive rate."""
    n, error, step = problem.count, problem.error(w), np.zeros_like(w)
    slope = problem.gradient(w) * (2 / n)
    while True:
        yield Epoch(w, error / n, rate)
        if slope @ slope < 1e-10:
            return
        step = 0.9 * step - (0.1 * rate) * slope
        trial = w + step
        trial_error = problem.error(trial)
        if trial_error <= 1.04 * error:
            rate *= 1.05 if trial_error < error else 1
            w, error, slope = trial, trial_error, problem.gradient(trial) * (2 / n)
        else:
            rate *= 0.7
            step = -rate * slope

"""What `xgboost` and `lightgbm` share: a library's trees, copied into our own predictor."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import NamedTuple, cast

import numpy as np

from groundfit.core.sample import Array, Sample
from groundfit.learn.families.family import Fit, Notes, seen_classes
from groundfit.learn.predictors.encoding import NUMBER, Encoded, Encoder, learn_encoder
from groundfit.learn.predictors.outputs import Probabilities, SideBySide
from groundfit.learn.predictors.trees import Trees
from groundfit.learn.settings import NOT_NEGATIVE, SHARE, Check, Settings, whole

_FAR = 1e305  # a gap stands beyond every threshold
CHECKS: dict[str, Check] = {
    "n_estimators": whole(1, 10_000),
    "learning_rate": SHARE,
    "max_depth": whole(1, 30),
    "subsample": SHARE,
    "colsample_bytree": SHARE,
    "reg_lambda": NOT_NEGATIVE,
    "reg_alpha": NOT_NEGATIVE,
}


class Split(NamedTuple):
    feature: int
    threshold: float  # the greatest value that goes left
    gaps_go_left: bool
    gain: float
    left: "Node"
    right: "Node"


Node = Split | float  # a leaf is its value


class Task(NamedTuple):
    """What a library is given."""

    features: Array  # NaN is a gap, which the library handles in its own way
    y: Array  # numbers, or classes counted from 0
    classes: int
    signs: list[int]  # of each feature's monotone direction
    seed: int


class Grown(NamedTuple):
    trees: Sequence[Node]  # round by round, and class by class within a round
    first_scores: Array  # the library's raw scores for the first row, which show where its sums start


def _twice(encoder: Encoder) -> Encoder:
    """Each feature with its gaps very low, and again with them very high, so that a split can send them either way."""
    doubled = Encoder(*(np.tile(getattr(encoder, field.name), 2) for field in fields(encoder)))
    ends = np.repeat([-_FAR, _FAR], len(encoder.source))
    return replace(doubled, fill=np.where(doubled.level == NUMBER, ends, doubled.fill))


def _in_size_of_target(settings: Settings, spread: float) -> Settings:
    """The two penalties that a user gives in the target's unit, for a target that is divided by `spread`."""
    powers = {"reg_alpha": 1, "gamma": 2}
    scaled = {name: cast(float, settings[name]) / spread**power for name, power in powers.items() if name in settings}
    return {**settings, **scaled}


def _flatten(roots: Sequence[Node], rounds: int, sizes: Array, gains: Array) -> Trees:
    """Adds each split's gain to `gains`. A library may stop early, so empty trees make up the rounds.

    `sizes` are what each feature was divided by for the library.
    """
    width = len(sizes)
    nodes = [*roots, *[0.0] * (rounds - len(roots))]
    rows = []
    for position, node in enumerate(nodes):  # children join the list as it is read
        if isinstance(node, Split):
            feature = node.feature if node.gaps_go_left else node.feature + width
            threshold = node.threshold * float(sizes[node.feature])
            rows.append((feature, min(max(threshold, -_FAR / 2), _FAR / 2), len(nodes), 0.0))
            nodes += [node.left, node.right]
            gains[node.feature] += node.gain
        else:
            rows.append((0, np.inf, position, node))
    features, thresholds, children, values = np.array(rows).T.copy()
    starts = np.arange(rounds, dtype=np.int32)
    return Trees(
        starts, features.astype(np.int32), thresholds, children.astype(np.int32), values[:, None], 2 * width, 0.0, 1.0
    )


def train_booster(grow: Callable[[Task, Settings], Grown], sample: Sample, settings: Settings, seed: int) -> Fit:
    plain = learn_encoder(sample.X, sample.levels)
    numeric, width, encoder = plain.level == NUMBER, len(plain.source), _twice(plain)
    features = replace(plain, fill=np.where(numeric, np.nan, plain.fill)).apply(sample.X)
    signs = (sample.signs[plain.source] * numeric).astype(int).tolist()
    present, codes = np.unique(sample.y, return_inverse=True)
    classes = len(present) if sample.classes else 0
    # The libraries work in 32 bits, and ignore any gain below a fixed size, so they are given numbers near 1.
    # Each feature is divided by a power of two, which is exact.
    sizes = np.ldexp(1.0, np.frexp(np.fmax.reduce(np.abs(features), initial=0))[1])
    centre, spread = (0.0, 1.0) if classes else (float(sample.y.mean()), float(sample.y.std()))
    y = codes if classes else (sample.y - centre) / spread
    grown = grow(Task(features / sizes, y, classes, signs, seed % 2**31), _in_size_of_target(settings, spread))

    rounds, outputs = settings["n_estimators"], len(grown.first_scores)
    assert isinstance(rounds, int)
    gains, first_row, members = np.zeros(width), encoder.apply(sample.X[:1]), []
    for output, score in enumerate(grown.first_scores):
        trees = _flatten(grown.trees[output::outputs], rounds, sizes, gains)
        start = float(score - trees.predict(first_row)[0, 0])
        members.append(replace(trees, value=spread * trees.value, offset=centre + spread * start))
    by_input = np.bincount(plain.source, gains)
    notes = Notes(impurity=(by_input / (by_input.sum() or 1)).tolist())
    if not classes:
        return Fit(Encoded(encoder, members[0]), notes=notes)

    # Of two classes only the second has trees: the first's log-odds are 0.
    by_class = dict(zip(present[-outputs:], members))
    empty = _flatten([], rounds, sizes, gains)
    scores = SideBySide(tuple(by_class.get(code, empty) for code in range(sample.classes)))
    return Fit(Encoded(encoder, Probabilities(scores, True, seen_classes(sample))), notes=notes)

"""The fewest changes that a plant could make to raise a pipeline's level, found by rating it again.

A plant can add a little water, lay a wider or a smoother pipe, and raise its flow. Only moves to a better grade are
tried, because the 59 labels partly run against the criteria.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from groundfit.core.sample import Array
from groundfit.engineering.pipeline.criteria import KEYS, criteria
from groundfit.engineering.pipeline.rating import Rater, grades_of, level_without_model

MOST_DILUTION = 5  # points of solids by volume. More water than that makes another fill.
MOST_WIDENING = 0.35  # about one nominal size, as from 150 to 200 mm
FLOW_RISES = (0, 0.1, 0.2, 0.3)
LEAST_RATIO = 1.1  # no change may leave the flow nearer than this to the velocity at which the solids settle
# How far into a band a new value lies. None is at its edge, where the least drift would undo the change.
_DEPTHS = (0.1, 0.25, 0.5, 0.9)
_FRACTION, _DENSITY, _DIAMETER, _ROUGHNESS, _VELOCITY = (
    KEYS.index(key) for key in ("volume_fraction", "slurry_density", "pipe_diameter", "roughness", "velocity_ratio")
)
_SAFEST = 4
_AT_ONCE = 100  # pipelines whose candidates are rated together, since a call costs more than its rows


class Changed(NamedTuple):
    values: Array  # a row of factors for each pipeline or candidate
    flow_rise: Array  # as a share of the present flow


@lru_cache
def better_values(key: str, grade: float, depths: tuple[float, ...] = (0.25,)) -> tuple[float, ...]:
    """Values in each of a factor's better bands, the nearest first."""
    bands = criteria()[key]
    rising = bands[0].low < bands[-1].low
    return tuple(band.value_at(depth, rising) for band in bands if band.level > grade for depth in depths)


def _dilutions(fraction: float, density: float) -> Iterator[tuple[float, float]]:
    """Water lowers the volume fraction and the density together."""
    excess = density - 1  # over water's 1 t/m3, in proportion to the solids
    for thinner in range(max(math.ceil(fraction - MOST_DILUTION), 2), math.ceil(fraction)):
        lighter = round(1 + excess * thinner / fraction, 2)
        if 1 < lighter < density:
            yield thinner, lighter


def _critical_velocity(values: Array) -> Array:
    """Up to a constant, by Durand's law with the slurry as the carrier: sqrt(D (solids - slurry) / slurry)."""
    density, share = values[..., _DENSITY], values[..., _FRACTION] / 100
    # The solids' excess over water, (density - 1) / share, is left out: adding water does not change it.
    return np.sqrt(values[..., _DIAMETER] * (1 - share) / density)


def _velocity_ratios(now: Array, changed: Array, flow_rise: Array) -> Array:
    """A wider pipe slows the same flow, and both it and a thinner slurry raise the critical velocity."""
    faster = (1 + flow_rise) * (now[_DIAMETER] / changed[:, _DIAMETER]) ** 2
    factor = faster * _critical_velocity(now) / _critical_velocity(changed)
    return np.where(factor == 1, now[_VELOCITY], np.floor(100 * now[_VELOCITY] * factor + 1e-9) / 100)


def _candidates(now: Array, grades: Array) -> Changed:
    """Every combination of a plant's changes in which each is of some use, and no grade gets worse."""
    fraction, density, diameter, roughness = now[[_FRACTION, _DENSITY, _DIAMETER, _ROUGHNESS]].tolist()
    slurries = np.array([(fraction, density), *_dilutions(fraction, density)])
    wider = better_values(KEYS[_DIAMETER], grades[_DIAMETER], _DEPTHS)
    diameters = [diameter, *(size for size in wider if size <= (1 + MOST_WIDENING) * diameter)]
    walls = [roughness, *better_values(KEYS[_ROUGHNESS], grades[_ROUGHNESS], _DEPTHS[1:])]
    slurry, sizes, smoothed, flow_rise = (
        axis.ravel() for axis in np.meshgrid(np.arange(len(slurries)), diameters, walls, FLOW_RISES)
    )
    changed = np.tile(now, (len(slurry), 1))
    changed[:, [_FRACTION, _DENSITY]] = slurries[slurry]
    changed[:, _DIAMETER], changed[:, _ROUGHNESS] = sizes, smoothed
    changed[:, _VELOCITY] = _velocity_ratios(now, changed, flow_rise)

    gains = grades_of(changed) - grades
    water_helps = (slurry == 0) | (gains[:, [_FRACTION, _DENSITY]] > 0).any(axis=1)
    flow_helps = (flow_rise == 0) | (gains[:, _VELOCITY] > 0) | (slurry > 0) | (sizes > diameter)
    ratios = changed[:, _VELOCITY]
    is_fast_enough = (ratios == now[_VELOCITY]) | ((ratios >= LEAST_RATIO) & (gains[:, _VELOCITY] >= 0))
    useful = water_helps & flow_helps & is_fast_enough
    return Changed(changed[useful], flow_rise[useful])


def _in_order(now: Array, candidates: Changed) -> Changed:
    """The fewest changes come first. Of equally few, the one that moves least does."""
    levers = [_FRACTION, _DIAMETER, _ROUGHNESS]
    new, old = candidates.values[:, levers], now[levers]
    moves = np.column_stack([np.abs(new - old) / (old + 1e-12), candidates.flow_rise])
    order = np.lexsort((moves.sum(axis=1), (moves > 0).sum(axis=1)))
    return Changed(candidates.values[order], candidates.flow_rise[order])


def _improving(rater: Rater, candidates: Array, levels: Array) -> Array:
    """Whether each candidate is rated above the level given for it."""
    improves = level_without_model(grades_of(candidates)) > levels  # spares the model most of them
    if improves.any():
        improves[improves] = rater.model_levels(candidates[improves]) > levels[improves]
    return improves


def fewest_changes(rater: Rater, values: Array, levels: Array) -> Changed:
    """Each pipeline as changed. One that no such change improves is left as it was."""
    grades = grades_of(values)
    changed = Changed(values.copy(), np.zeros(len(values)))
    waiting = np.flatnonzero(levels < _SAFEST)
    for start in range(0, len(waiting), _AT_ONCE):
        rows = waiting[start : start + _AT_ONCE]
        tried = [_in_order(values[row], _candidates(values[row], grades[row])) for row in rows]
        owners = np.repeat(rows, [len(own.values) for own in tried])
        candidates, flow_rises = (np.concatenate(parts) for parts in zip(*tried))
        improving = np.flatnonzero(_improving(rater, candidates, levels[owners]))
        improved, first = np.unique(owners[improving], return_index=True)
        changed.values[improved] = candidates[improving[first]]
        changed.flow_rise[improved] = flow_rises[improving[first]]
    return changed

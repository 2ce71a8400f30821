"""A slope's cross-section. Units are m, kN/m3, kPa and degrees; x runs to the right and y upward."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np

from groundfit.core.sample import Array
from groundfit.engineering.slope.compiled.records import LEVEL
from groundfit.engineering.slope.lines import Line, highest, levels

WATER_UNIT_WEIGHT = 9.81
Span = tuple[float, float]


@dataclass(frozen=True)
class CohesionGain:
    per_metre: float  # kPa for each metre
    below: float  # this elevation


@dataclass(frozen=True)
class Layer:
    name: str
    top: Line
    unit_weight: float
    cohesion: float
    friction_angle: float
    saturated_unit_weight: float | None = None
    ru: float | None = None  # replaces the water line in this layer
    cohesion_gain: CohesionGain | None = None
    cohesion_sd: float | None = None
    friction_sd: float | None = None
    unit_weight_sd: float | None = None


@dataclass(frozen=True)
class Load:
    """A vertical strip load, with its pressure at each end."""

    x: Span
    pressure: Span


@dataclass(frozen=True)
class Crack:
    depth: float
    water: float = 0.0  # the depth of the water in it


@dataclass(frozen=True)
class Limits:
    """The x between which a slide's upper end (entry) and lower end (exit) must lie, and its least depth."""

    entry: Span | None = None
    exit: Span | None = None
    least_depth: float | None = None


@dataclass(frozen=True)
class Section:
    """Made and validated by `read_section`. The soil at a point is the last layer whose top is at or above it."""

    layers: tuple[Layer, ...]
    base: float
    water: Line | None = None
    water_unit_weight: float = WATER_UNIT_WEIGHT
    seismic: float = 0.0
    crack: Crack | None = None
    loads: tuple[Load, ...] = ()
    limits: Limits = Limits()
    title: str | None = None

    @cached_property
    def ground(self) -> Array:
        """The (x, y) corners of the highest of all tops."""
        return highest([layer.top for layer in self.layers])

    @property
    def height(self) -> float:
        """The scale of the section: the ground's relief, or for level ground, its height above the base."""
        y = self.ground[:, 1]
        return float(y.max() - y.min() or y.max() - self.base)

    @property
    def is_level(self) -> bool:
        """Whether the ground has no face, though it may have a gentle fall."""
        run, rise = np.diff(self.ground, axis=0).T
        return bool((np.abs(rise) <= LEVEL * run).all())

    def to_dict(self) -> dict[str, object]:
        """The content of its TOML file."""
        content = asdict(self, dict_factory=lambda items: {key: value for key, value in items if value is not None})
        content["layer"], content["load"] = content.pop("layers"), content.pop("loads")
        return {key: _as_lists(value) for key, value in content.items() if value not in ({}, ())}

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(self.to_dict())


def layer_tops(section: Section, edges: Array) -> Array:
    """(layer, strip, edge): the top of each layer or of any later one. A layer fills the space down to the next."""
    tops = np.array([levels(layer.top, edges) for layer in section.layers])
    return np.fmax.accumulate(tops[::-1])[::-1]


def _as_lists(value: object) -> object:
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    return [_as_lists(item) for item in value] if isinstance(value, tuple) else value

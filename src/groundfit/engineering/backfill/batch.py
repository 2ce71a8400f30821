"""A pour's mix as the plant weighs it, and as it flows down the line."""

from collections.abc import Mapping
from dataclasses import dataclass

from groundfit.core.units import GRAVITY
from groundfit.engineering.backfill.flow import Line, pressure_gradient
from groundfit.engineering.backfill.mix import solids_percent
from groundfit.engineering.backfill.plant import Moisture
from groundfit.engineering.backfill.stope import Pour
from groundfit.engineering.cases import Case
from groundfit.messages import Message


@dataclass(frozen=True)
class Pumping:
    line: Line
    density: float  # kg/m3
    yield_stress: float  # Pa
    viscosity: float  # Pa·s

    @property
    def gradient(self) -> float:
        """kPa/m"""
        return pressure_gradient(self.yield_stress, self.viscosity, self.line.diameter, self.line.velocity)

    @property
    def loss(self) -> float:
        """MPa"""
        return self.gradient * self.line.length / 1000

    @property
    def head(self) -> float:
        """MPa"""
        return self.line.head(self.density) / 1e6

    @property
    def spare_head(self) -> float:
        """The MPa of the drop that friction does not use up."""
        return max(self.head - self.loss, 0.0)


@dataclass(frozen=True, eq=False)
class Batch:
    pour: Pour
    dry: Mapping[str, float]  # kg/m3, with all of the water under 'water'
    binder: str | None  # the name of its cement, if the tests had several
    water_density: float
    moisture: Moisture | None
    strengths: tuple[Message, ...]  # why it needs its strength, and what it gives at each age
    pumping: Pumping | None

    @property
    def density(self) -> float:
        """kg/m3"""
        return sum(self.dry.values())

    @property
    def unit_weight(self) -> float:
        """kN/m3"""
        return self.density * GRAVITY / 1000

    @property
    def concentration(self) -> float:
        """% solids by mass"""
        return solids_percent(self.dry)

    @property
    def volume_fraction(self) -> float:
        """% solids by volume"""
        return 100 * (1 - self.dry["water"] / self.water_density)

    def as_delivered(self, moisture: Moisture | None) -> dict[str, float]:
        """kg/m3 to weigh: the tailings with their moisture, and only the water that is still to be added."""
        carried = self.dry["tailings"] * moisture.per_dry_mass if moisture else 0
        return {**self.dry, "tailings": self.dry["tailings"] + carried, "water": self.dry["water"] - carried}


@dataclass(frozen=True, eq=False)
class NoMix:
    """A pour that no mix satisfies, or a whole stope that is not analysed."""

    stope: Case
    pour: Pour | None
    reason: Message

    @property
    def label(self) -> Message | str:
        return self.pour.label if self.pour else self.stope.label

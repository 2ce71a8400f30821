"""The pipeline paper's eight factors, and the bands that grade each from 1 (most dangerous) to 4."""

import csv
from functools import cache
from typing import NamedTuple

import numpy as np

from groundfit.core.files import BUNDLED
from groundfit.core.sample import Array
from groundfit.core.units import split_key
from groundfit.engineering.assumptions import Assumption
from groundfit.engineering.quantities import Quantity, Range
from groundfit.messages import Message, phrase

FACTORS = (
    Quantity("volume_fraction", "%", "slurry_volume_fraction|cv|(料浆)?体积(分数|浓度)", Range(above=1, below=100)),
    Quantity("slurry_density", "t/m3", "density|(料浆)?密度", Range(above=0.9, most=5)),
    Quantity("pipe_diameter", "mm", "(internal_)?diameter|管径|(管道)?内径", Range(least=10, most=2000)),
    Quantity("deviation_rate", "%", "deviation|(钻孔)?偏斜率", Range(least=0, most=100)),
    Quantity("roughness", "µm", "(pipe|absolute)_roughness|(管道)?(绝对)?粗糙度", Range(least=0)),
    Quantity("stowing_gradient", "", "gradient|(充填)?倍线", Range(above=0)),
    Quantity("velocity_ratio", "", "流速比", Range(above=0)),
    Quantity("particle_size", "mm", "(加权)?(平均)?粒径", Range(above=0, most=100)),
)
KEYS = [factor.key for factor in FACTORS]
ASSUMPTIONS = (
    Assumption(
        phrase("the line carries backfill as a slurry"),
        outside=r"pneumatic|compressed air|(clean|clear|fresh|mine|process|return|drainage) water|dewatering"
        r"|(water|gas|oil|air) (line|main|pipe\w*)|^(water|gas|oil|air)$|风力|压风|清水|[排供回]水|输[油气]",
        topic=r"fluid|medium|service|contents|(输送)?介质",
        inside=r"\w*fill|slurry|paste|tailings?|cpb|chf|料浆|浆体|膏体|尾砂|充填",
    ),
    Assumption(
        phrase("the slurry flows by gravity"),
        outside=r"pump(ed|ing|s)?|泵送|泵压|加压",
        topic=r"(transport|delivery|flow|conveying)( (mode|method|type))?|输送(方式|方法|类型)",
        inside=r"gravity|self ?flow\w*|自流|重力",
    ),
)


class Band(NamedTuple):
    level: int
    low: float
    high: float
    has_low: bool
    has_high: bool

    def holds(self, value: Array | float) -> Array | bool:
        above = value >= self.low if self.has_low else value > self.low
        below = value <= self.high if self.has_high else value < self.high
        return above & below

    def value_at(self, depth: float, rising: bool) -> float:
        """A round value this share of the way into the band, entered from below if `rising`."""
        low = self.low if np.isfinite(self.low) else self.high / 2
        high = self.high if np.isfinite(self.high) else 1.5 * self.low
        value = low + depth * (high - low) if rising else high - depth * (high - low)
        rounded = float(f"{value:.2g}")
        return rounded if low < rounded < high else float(f"{value:.3g}")

    def describe(self) -> Message:
        low = (
            phrase("at least {limit:g}", limit=self.low) if self.has_low else phrase("above {limit:g}", limit=self.low)
        )
        high = (
            phrase("at most {limit:g}", limit=self.high)
            if self.has_high
            else phrase("below {limit:g}", limit=self.high)
        )
        if np.isinf(self.low):
            return high
        if np.isinf(self.high):
            return low
        return phrase("{first} and {second}", first=low, second=high)


@cache
def criteria() -> dict[str, list[Band]]:
    """Each factor's bands, from grade 1 to 4."""
    bands: dict[str, list[Band]] = {}
    for row in csv.DictReader((BUNDLED / "pipeline_risk_criteria.csv").read_text("utf-8").splitlines()):
        edges = float(row["lower"] or "-inf"), float(row["upper"] or "inf")
        band = Band(int(row["risk_level"]), *edges, row["lower_inclusive"] == "true", row["upper_inclusive"] == "true")
        bands.setdefault(split_key(row["factor"])[0], []).append(band)
    return {key: sorted(found) for key, found in bands.items()}


def grade(factor: str, value: float) -> int | None:
    """One factor's grade, from 1 (most dangerous) to 4; None for a stowing gradient below 1, which has no band.

    Args:
        factor: The key of one of `FACTORS`.
        value: In that factor's unit.

    Example:
        gf.pipeline.grade("pipe_diameter", 150)
    """
    return next((band.level for band in criteria()[factor] if band.holds(round(value, 9))), None)

"""A stope as pours, each with the strengths that it needs."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from groundfit.core.errors import InputError, require_number
from groundfit.engineering.cases import Case
from groundfit.engineering.quantities import Quantity, Range
from groundfit.messages import Message, Option, listing, phrase

_WEAKEST = 10  # kPa
LIQUEFACTION_FLOOR = 100.0  # kPa in place: a rule of thumb, which the user may replace
_METRES = Range(above=0, most=1000)
HEIGHT = Quantity("height", "m", "h|(stope|face|exposed|fill)_height|(采场|暴露)?高度?", _METRES)
LENGTH = Quantity("length", "m", "l|(exposed|stope|face|strike)_length|(采场|暴露)?长度?", _METRES)
UNIT_WEIGHT = Quantity("unit_weight", "kN/m3", "γ|fill_unit_weight|(充填体)?(容重|重度)", Range(least=5, most=60))
SAFETY_FACTOR = Quantity("safety_factor", "", "fs|fos|factor_of_safety|安全系数", Range(least=1))
REQUIRED = (
    HEIGHT,
    LENGTH,
    UNIT_WEIGHT,
    SAFETY_FACTOR,
    Quantity("age", "", "(design|exposure)_age|curing_(days|time)|(设计)?龄期", Range(above=0)),
)
PLUG = (
    Quantity("plug_height", "m", "(打底层?|底部充填|封底)高度", _METRES),
    Quantity("plug_strength", "kPa", "plug_ucs|(打底层?|底部充填|封底)强度", Range(above=0)),
    Quantity("plug_age", "", "(打底层?|底部充填|封底)龄期", Range(above=0)),
)
OPTIONAL = (
    Quantity("width", "m", "w|stope_width|(采场)?宽度?", _METRES),
    Quantity("volume", "m3", "(stope|fill|void)_volume|(采场|充填)?体积", Range(above=0)),
    Quantity("field_factor", "", "现场(强度)?折减系数", Range(above=0, most=3)),
    Quantity("min_strength", "kPa", "(minimum|required)_(strength|ucs)|(最低|最小|要求)强度", Range(least=0)),
    *PLUG,
)


def required_strength(unit_weight: float, height: float, length: float, safety_factor: float) -> float:
    """The UCS in kPa that fill needs to stand with one face exposed (Mitchell 1982). It does not cover undercut fill.

    Args:
        unit_weight: Of the fill, kN/m3.
        height: Of the exposed face, m.
        length: Of the exposed face, m.
        safety_factor: At least 1.

    Example:
        gf.backfill.required_strength(20, height=30, length=15, safety_factor=1)  # 200
    """
    height, length = HEIGHT.check(height), LENGTH.check(length)
    return SAFETY_FACTOR.check(safety_factor) * UNIT_WEIGHT.check(unit_weight) * height / (1 + height / length)


def _for_the_face(stope: Case) -> float:
    values = stope.values
    return required_strength(values["unit_weight"], values["height"], values["length"], values["safety_factor"])


def least_strength(stope: Case) -> float:
    """The floor against liquefaction, in kPa in place."""
    return stope.values.get("min_strength", LIQUEFACTION_FLOOR)


class Need(NamedTuple):
    age: float  # as the model's table counts it
    in_place: float  # kPa
    laboratory: float  # kPa


@dataclass(frozen=True, eq=False)
class Pour:
    stope: Case
    part: Literal["whole", "plug", "main"]
    needs: tuple[Need, ...]  # the exposed face's comes last
    share: float  # of the stope's volume
    stope_volume: float | None  # m3

    @property
    def volume(self) -> float | None:
        return None if self.stope_volume is None else self.share * self.stope_volume

    @property
    def for_the_face(self) -> float:
        """The kPa in place that the exposed face needs, before any floor."""
        return _for_the_face(self.stope)

    @property
    def label(self) -> Message | str:
        if not self.stope.in_table:
            names = {"whole": phrase("The stope"), "plug": phrase("The plug"), "main": phrase("The main pour")}
            return names[self.part]
        stope = self.stope.label
        if self.part == "plug":
            return phrase("{stope}, plug", stope=stope)
        return phrase("{stope}, main pour", stope=stope) if self.part == "main" else stope


def require_together(stope: Case, quantities: tuple[Quantity, ...]) -> bool:
    """Whether the stope has these quantities, which mean nothing apart."""
    missing = [quantity.key for quantity in quantities if quantity.key not in stope.values]
    if 0 < len(missing) < len(quantities):
        raise InputError(
            "incomplete_group",
            "{names} go together.",
            "Give {missing} too.",
            field=missing[0],
            names=listing(Option(quantity.key) for quantity in quantities),
            missing=listing(map(Option, missing)),
        )
    return not missing


def _require_kilopascals(stope: Case) -> None:
    """The tests are usually in MPa, and a strength typed in that unit would hold nothing back."""
    for key in ("min_strength", "plug_strength"):
        if 0 < stope.values.get(key, 0) < _WEAKEST:
            raise InputError(
                "not_kilopascals",
                "{name} is in kPa, and {value:g} kPa is no strength for a fill.",
                "If that is MPa, give {kilopascals:g}.",
                field=key,
                name=Option(key),
                value=stope.values[key],
                kilopascals=1000 * stope.values[key],
            )


def pours_of(stope: Case) -> list[Pour]:
    _require_kilopascals(stope)
    values = stope.values
    height, field_factor = values["height"], values.get("field_factor", 1)
    strength = max(_for_the_face(stope), least_strength(stope))
    face = Need(values["age"], strength, strength / field_factor)
    volume = values.get("volume")
    if volume is None and "width" in values:
        volume = height * values["length"] * values["width"]
    if not require_together(stope, PLUG):
        return [Pour(stope, "whole", (face,), 1, volume)]

    share = require_number(PLUG[0].label, values["plug_height"], below=height, field="plug_height") / height
    early = Need(values["plug_age"], values["plug_strength"], values["plug_strength"] / field_factor)
    # The plug is the foot of the exposed face, so it needs that strength too.
    return [
        Pour(stope, "plug", (early, face), share, volume),
        Pour(stope, "main", (face,), 1 - share, volume),
    ]

"""Finds the quantities that a job needs among a user's columns, by name and never by position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError, naming, require_number, unknown
from groundfit.core.lookup import Sought, fits_pattern, locate, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.engineering.ratios import angle_of, refuse_ratio
from groundfit.messages import Option, listing, phrase


@dataclass(frozen=True, kw_only=True)
class Range:
    """The values that make sense. `above` and `below` exclude their ends; `least` and `most` include them."""

    above: float | None = None
    least: float | None = None
    below: float | None = None
    most: float | None = None


@dataclass(frozen=True)
class Quantity:
    key: str  # also the name of the option that gives it
    unit: str = ""
    aliases: str = ""  # a pattern for the other keys that it goes by
    valid: Range = Range()
    inclination: bool = False  # an angle in degrees that may also be given as a slope's ratio, such as 1V:2H

    @property
    def label(self) -> str:
        return self.key.replace("_", " ") + (f" ({self.unit})" if self.unit else "")

    @property
    def pattern(self) -> str:
        return f"{self.key}|{self.aliases}" if self.aliases else self.key

    @property
    def is_ratio(self) -> bool:
        """Whether 1:4 may be written for 0.25."""
        return self.key.endswith("_ratio")

    def check(self, value: object, field: str | None = None) -> float:
        """The value as a number, if it is valid. The field at fault is the quantity's key unless another is named."""
        angle = self.read_ratio(value, field=field or self.key)
        return require_number(
            self.label,
            value if angle is None else angle,
            above=self.valid.above,
            least=self.valid.least,
            below=self.valid.below,
            most=self.valid.most,
            field=field or self.key,
        )

    def read_ratio(self, cell: object, column: Column | None = None, field: str | None = None) -> float | None:
        """The degrees of an inclination that is given as a ratio. Any other ratio is refused, unless this is one."""
        if self.inclination:
            return angle_of(cell, column, field)
        if not self.is_ratio:
            refuse_ratio(cell, (column and column.unit) or self.unit, field)
        return None

    def fits(self, column: Column) -> bool:
        return fits_pattern(column, self.pattern)


def find(
    columns: Sequence[Column],
    wanted: Sequence[Quantity],
    mapping: Mapping[str, str] | None = None,
    optional: Sequence[str] = (),
) -> dict[str, int]:
    """Each quantity's position. One that is missing, or that two columns could be, is an error unless optional."""
    keys = [quantity.key for quantity in wanted]
    for key in mapping or {}:
        if key not in keys:
            raise unknown("quantity to map called", key, keys, "columns")
    stated = {keys.index(key): locate(columns, name, "columns") for key, name in (mapping or {}).items()}
    positions = resolve(columns, [Sought(pattern=quantity.pattern) for quantity in wanted], stated)
    found = {key: position for key, position in zip(keys, positions) if position is not None}
    if missing := [quantity for quantity in wanted if quantity.key not in found and quantity.key not in optional]:
        raise InputError(
            "missing_quantities",
            "No single column holds {missing}. The columns are {present}.",
            "Say which is which, as in {option.columns:{key}=YOUR_HEADER}.",
            missing=listing(quantity.label for quantity in missing),
            present=listing((column.key for column in columns), 20),
            key=missing[0].key,
        )
    return found


def model_inputs(
    columns: Sequence[Column],
    wanted: Sequence[Quantity],
    cases: Mapping[str, Array],
    mapping: Mapping[str, str] | None = None,
) -> Array:
    """Cases in a job's own names and units, as the rows that a model takes."""
    with naming(phrase("the model")):
        found = find(columns, wanted, mapping, [quantity.key for quantity in wanted])
        if strangers := [column.key for j, column in enumerate(columns) if j not in found.values()]:
            raise InputError(
                "unknown_inputs",
                "Its inputs {inputs} are none of {quantities}.",
                "Say which is which, as in {option.columns:{key}={stranger}}.",
                inputs=listing(strangers),
                quantities=listing(quantity.key for quantity in wanted),
                key=next((quantity.key for quantity in wanted if quantity.key not in found), "QUANTITY"),
                stranger=strangers[0],
            )
        X = np.empty((len(next(iter(cases.values()))), len(columns)))
        for quantity in (q for q in wanted if q.key in found):
            own = columns[found[quantity.key]].unit
            factor = units.factor(quantity.unit, own) if own and quantity.unit else 1
            X[:, found[quantity.key]] = cases[quantity.key] * factor
    return X


def target_unit(target: Column, stated: str | None, like: str, option: str) -> str:
    """The unit of a model's target, from its header or else from the option of that name. It is never guessed."""
    if target.unit and units.dimension(target.unit) != units.dimension(like):
        raise InputError(
            "wrong_target",
            "The model is of '{header}', and this needs one of a result in a unit such as {like}.",
            "Give the model of that result.",
            field="yield_stress" if option == "yield_unit" else "model",
            header=target.header,
            like=like,
        )
    unit = units.recognise(stated) if stated else target.unit
    if units.dimension(unit) != units.dimension(like):
        raise InputError(
            "unit_needed",
            "State the unit of '{header}' with {name}, such as {like}. It is never guessed.",
            header=target.header,
            name=Option(option),
            like=like,
        )
    if target.unit and unit != target.unit:
        raise InputError(
            "unit_conflict",
            "{name} says {stated}, but the model's target '{header}' is in {unit}.",
            name=Option(option),
            stated=unit,
            header=target.header,
            unit=target.unit,
        )
    return unit

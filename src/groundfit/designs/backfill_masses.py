"""The kg/m3 of a backfill that was recorded as a binder ratio and a solids concentration."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from groundfit.core.errors import InputError, at_fault
from groundfit.core.findings import Finding
from groundfit.core.lookup import Sought, fits_pattern, locate, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Schema
from groundfit.designs.forms import Strict
from groundfit.messages import listing
from groundfit.model.model import Model
from groundfit.tables.names import Name, is_named
from groundfit.tables.partitions import equal_rows

BINDER_RATIO = (
    "binder_ratio|ctr|c_t|(cement|binder)_(to_)?(tailings?|sand)(_ratio)?|(cement|binder)_(content|dosage)"
    "|灰砂比|(水泥|胶凝材料|胶结剂)(掺量|含量)"
)
_OVER_TAILINGS = "tailing|sand|砂|^(ctr|c_t|t_c)(_ratio)?$"
_OVER_SOLIDS = r"(cement|binder)_(to_|of_|over_)?(total_)?solids(_ratio)?"
_OVER_BINDER = r"(tailings?|sand)_(to_)?(cement|binder)(_ratio)?|t_c(_ratio)?|砂灰比|砂胶比"
ANY_RATIO = f"{BINDER_RATIO}|c_t_ratio|胶砂比|{_OVER_SOLIDS}|{_OVER_BINDER}"
CONCENTRATION = "concentration|mc|cw|(mass|solids?|slurry)_(concentration|content)|solids|(料浆)?(质量)?浓度"
_SOLIDS_SLOPES = (4, 16)  # of log strength in the solids' share: the least and the most that is usual
_CLEAR_FALL = -0.3  # of log strength in log ratio; it is about -1.3 for tailings over binder
_LEAST_CONTRAST = 0.08  # a deviation of log ratio, below which scatter could give such a slope
Density = Annotated[float, Field(ge=500, le=8000)]  # of the particles, kg/m3


class MixBasis(Strict):
    """A problem's [mix] section."""

    binder_basis: Literal["tailings", "solids"]
    tailings_density: Density
    cement_density: Density = 3150
    water_density: Density = 1000
    # The model's inputs, where they are not found by their names.
    binder_ratio: str | None = None
    concentration: str | None = None


@dataclass(frozen=True)
class BinderRatio:
    """How a column gives the binder: as 0.25, as 25 (%), or as the 4 of 1:4."""

    column: Column
    whole: int = 1  # 100 for a percentage
    inverse: bool = False  # the 4 of 1:4

    @property
    def step(self) -> float:
        """About as fine at 1:4, whichever way that is written."""
        return 0.02 if self.inverse else self.whole / 1000

    @property
    def fraction_formula(self) -> str:
        """For the binder over its basis."""
        return f"(1/{self.column.key})" if self.inverse else f"({self.column.key}/{self.whole})"

    def written(self, binder: float, basis: float) -> float:
        """The column's value for these two masses."""
        return basis / binder if self.inverse else self.whole * binder / basis

    def written_formula(self, binder: str, basis: str) -> str:
        return f"{basis}/{binder}" if self.inverse else f"{self.whole}*{binder}/{basis}"

    def notes(self, basis: str | None = None) -> Iterator[Finding]:
        """Where the reading, or the basis that the user states, goes against the header."""
        column = self.column
        if self.inverse and not fits_pattern(column, _OVER_BINDER):
            yield Finding(
                "reference_inverse",
                "'{header}' is read as tailings over binder, the 4 of 1:4, since the results fall as it grows.",
                "If it is a percentage, put (%) in its header.",
                column=column.key,
                header=column.header,
            )
        if (basis, headed_basis(column)) == ("solids", "tailings"):
            yield Finding(
                "basis_against_header",
                "'{header}' is headed as a ratio to the tailings, but is taken as one to all solids, as you state. "
                "That puts more cement in the mix.",
                "If the header is right, make the binder basis 'tailings'.",
                column=column.key,
                header=column.header,
            )
        if (basis, headed_basis(column)) == ("tailings", "solids"):
            yield Finding(
                "basis_against_header",
                "'{header}' is headed as a ratio to all solids, but is taken as one to the tailings, as you state. "
                "That puts less cement in the mix.",
                "If the header is right, make the binder basis 'solids'.",
                column=column.key,
                header=column.header,
            )


def headed_basis(column: Column) -> Literal["tailings", "solids"] | None:
    """What a ratio's header sets the binder against, if it says."""
    if re.match(_OVER_SOLIDS, column.key):
        return "solids"
    return "tailings" if re.search(_OVER_TAILINGS, column.key) else None


def whole_of(shares: Array) -> int:
    """What stands for the whole in a column of shares: 100 or 1."""
    return 100 if np.nanmax(shares) > 1 else 1


def whole_of_concentration(model: Model, position: int) -> int:
    return whole_of(model.domain.tests[:, position])


def _falls_with(ratio: Array, solids: Array, y: Array, alike: Array) -> bool:
    """Whether the results clearly do, whatever the concentration is worth. Rows compare only with those `alike`."""
    usable = (ratio > 0) & (solids > 0) & (y > 0)
    if not usable.any():
        return False
    group = np.unique(alike[usable], return_inverse=True)[1]
    logs = np.log(ratio[usable])
    contrast = logs - (np.bincount(group, logs) / np.bincount(group))[group]
    if contrast.std() < _LEAST_CONTRAST:
        return False
    remainders = np.log(y[usable]) - np.outer(_SOLIDS_SLOPES, solids[usable])
    return bool((remainders @ contrast / (contrast @ contrast) < _CLEAR_FALL).all())


def read_ratio(
    schema: Schema, X: Array, y: Array | None, sites: Array | None, position: int, concentration: int | None
) -> BinderRatio:
    """Either order of the words is written both as 0.25 and as 4. Binder is the lesser part, so the values decide.

    The strengths `y`, with the input at `concentration`, settle a ratio above 1 that its header leaves open.
    """
    column, ratio = schema.inputs[position], X[:, position]
    if column.unit == "%" or np.nanmax(ratio) <= 1:
        return BinderRatio(column, whole_of(ratio))
    if fits_pattern(column, _OVER_BINDER):
        return BinderRatio(column, inverse=True)
    if y is not None and concentration is not None:
        solids = X[:, concentration] / whole_of(X[:, concentration])
        ages = X[:, [key == schema.age for key in schema.keys]]
        alike = equal_rows(ages if sites is None else np.column_stack([sites, ages]))
        if _falls_with(ratio, solids, y, alike):
            return BinderRatio(column, inverse=True)
    raise InputError(
        "ambiguous_ratio",
        "'{header}' reaches {most:g}, which could be a percentage or the 4 of 1:4.",
        "If it is a percentage, put (%) in its header. If 4 means 1:4, head it 'Tailings cement ratio'.",
        header=column.header,
        most=np.nanmax(ratio),
    )


def ratio_in_model(model: Model, position: int, concentration: int | None) -> BinderRatio:
    """Only a strength is known to rise with the binder, so no other result can settle the reading."""
    strengths = model.results if is_named(model.schema.target, Name.STRENGTH) else None
    sites = model.site_map.codes if model.site_map else None
    with at_fault("model"):
        return read_ratio(model.schema, model.domain.tests, strengths, sites, position, concentration)


def amounts_only(columns: Sequence[Column]) -> list[Column]:
    """The columns with each category's name hidden. One headed 'Binder' says which binder, and not how much."""
    return [
        replace(column, key=f"#{j}", header=f"#{j}") if column.levels else column for j, column in enumerate(columns)
    ]


def _position(model: Model, name: str, stated: str | None, pattern: str) -> int:
    if stated:
        return locate(model.schema.inputs, stated, f"mix.{name}")
    (position,) = resolve(amounts_only(model.schema.inputs), [Sought(pattern=pattern)])
    if position is None:
        raise InputError(
            "mix_not_found",
            "No single input of the model is the {name}. Its inputs are {inputs}.",
            'Name it under [mix], as {name} = "YOUR_HEADER".',
            field=f"mix.{name}",
            name=name,
            inputs=listing(model.schema.keys, 20),
        )
    return position


def mass_formulas(model: Model, mix: MixBasis) -> tuple[dict[str, str], list[Finding]]:
    """Formulas for water_kg, tailings_kg and cement_kg in 1 m3 of saturated fill, and for the steps to them."""
    position = _position(model, "binder_ratio", mix.binder_ratio, f"{ANY_RATIO}|cement|binder")
    solids = _position(model, "concentration", mix.concentration, CONCENTRATION)
    ratio = ratio_in_model(model, position, solids)
    share = ratio.fraction_formula
    volume = (
        f"(1/solids_fraction - 1)/{mix.water_density} + (1 - binder_share)/{mix.tailings_density} "
        f"+ binder_share/{mix.cement_density}"
    )
    formulas = {
        "solids_fraction": f"{model.schema.keys[solids]}/{whole_of_concentration(model, solids)}",
        "binder_share": f"{share}/(1 + {share})" if mix.binder_basis == "tailings" else share,
        "solids_kg": f"1/({volume})",
        "water_kg": "solids_kg*(1/solids_fraction - 1)",
        "tailings_kg": "solids_kg*(1 - binder_share)",
        "cement_kg": "solids_kg*binder_share",
    }
    return formulas, list(ratio.notes(mix.binder_basis))

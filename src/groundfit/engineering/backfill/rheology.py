"""A paste's yield stress and viscosity, from a fitted model or from a table against concentration."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from math import log
from pathlib import Path
from typing import TypeGuard

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.designs.backfill_masses import ANY_RATIO, CONCENTRATION
from groundfit.engineering.cases import Cases, read_cases
from groundfit.engineering.quantities import Quantity, Range, target_unit
from groundfit.messages import listing
from groundfit.model.model import Model, ModelSource, as_model
from groundfit.tables.table import Table, TableSource, open_table

_MOST_CONCENTRATIONS = 20  # more would outgrow a formula
_VISCOSITY = Quantity("viscosity", "Pa·s", "(plastic|bingham)_viscosity|(塑性)?[黏粘]度", Range(above=0, most=100))
_COLUMNS = (
    Quantity("concentration", "%", CONCENTRATION, Range(above=1, below=100)),
    Quantity("yield_stress", "Pa", "yield|屈服应力", Range(above=0)),
    Quantity("binder_ratio", "", ANY_RATIO),
    _VISCOSITY,
)


@dataclass(frozen=True)
class Rheology:
    """Formulas of a design problem, in Pa and Pa·s. `derived` defines `paste_viscosity` and any names that they use."""

    highest: str  # the yield stress that sets the pressure
    lowest: str  # the one that must keep the flow laminar and the solids suspended
    derived: dict[str, str]
    model: Model | None = None
    to_pascals: float = 1  # from the model's unit
    concentrations: tuple[float, float] | None = None  # the solids fractions that a table covers
    findings: Sequence[Finding] = field(default=())

    def design_yield_stress(self, mix: Mapping[str, float]) -> float:
        """Pa: a model's upper bound, or a table's highest."""
        if self.model:
            return self.to_pascals * mix[f"{self.model.schema.target.key}_upper"]
        return mix[self.highest]


def _curve(points: Mapping[float, float]) -> str:
    """A formula whose logarithm runs straight from each point to the next."""
    terms = [f"{log(next(iter(points.values()))):.9g}"]
    for (start, first), (end, second) in pairwise(points.items()):
        slope = log(second / first) / (end - start)
        terms.append(f"{slope:.9g}*(min(max(solids_fraction, {start:.9g}), {end:.9g}) - {start:.9g})")
    return f"exp({' + '.join(terms)})"


def _by_concentration(tests: Cases, key: str, choose: Callable[[list[float]], float]) -> dict[float, float]:
    readings: dict[float, list[float]] = {}
    for test in tests.sound:
        readings.setdefault(test.values["concentration"] / 100, []).append(test.values[key])
    return {fraction: choose(readings[fraction]) for fraction in sorted(readings)}


def _read_tests(table: Table, viscosity: float | None) -> Cases:
    try:
        return read_cases(table, _COLUMNS, optional=["binder_ratio"], given={"viscosity": viscosity})
    except InputError as error:
        # The usual remedies, to map a column or to ignore it, apply to the table of stopes only.
        if error.code not in ("missing_quantities", "unused_columns", "unknown_unit", "column_and_option"):
            raise
    raise InputError(
        "yield_table_columns",
        "{table} must have the columns 'Concentration (%)' and 'Yield stress (Pa)', and either 'Viscosity (Pa s)' or "
        "{option.viscosity}. Of other measurements it may have only a binder ratio. It has {headers}.",
        "Rename or remove its columns, or give a model that is fitted to it.",
        field="yield_stress",
        table=table.name,
        headers=listing((repr(column.header) for column in table.columns), 12),
    )


def _from_table(table: Table, viscosity: float | None) -> Rheology:
    tests = _read_tests(table, viscosity)
    highest = _by_concentration(tests, "yield_stress", max)
    if not 2 <= len(highest) <= _MOST_CONCENTRATIONS:
        raise InputError(
            "yield_table_size",
            "{table} has {number} concentrations, and a table of yield stress needs from 2 to {most}.",
            "With more, give a model that is fitted to it.",
            field="yield_stress",
            table=table.name,
            number=len(highest),
            most=_MOST_CONCENTRATIONS,
        )
    # A dip as the paste thickens is scatter, and the search must not settle in it.
    rising = dict(zip(highest, accumulate(highest.values(), max)))
    derived = {
        "paste_yield_highest": _curve(rising),
        "paste_yield_lowest": _curve(_by_concentration(tests, "yield_stress", min)),
        "paste_viscosity": _curve(_by_concentration(tests, "viscosity", max)),
    }
    note = Finding(
        "yield_from_table",
        "The yield stress is interpolated between the highest readings at each concentration in {table}, with no "
        "margin for scatter.",
        warning=False,
        table=table.name,
    )
    span = min(highest), max(highest)
    unread = (
        Finding(
            "yield_row_unused",
            "Row {row} of {table} is left out: {cause}",
            row=test.row,
            table=table.name,
            cause=test.fault,
        )
        for test in tests.rows
        if test.fault
    )
    findings = [*tests.notes, *unread, note]
    return Rheology("paste_yield_highest", "paste_yield_lowest", derived, concentrations=span, findings=findings)


def _is_model(source: ModelSource | TableSource) -> TypeGuard[ModelSource]:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix == ".groundfit"
    return isinstance(source, Model) or isinstance(getattr(source, "model", None), Model)


def read_rheology(source: ModelSource | TableSource, viscosity: float | None, unit: str | None) -> Rheology:
    if not _is_model(source):
        if unit:
            raise InputError(
                "unit_for_a_table", "{option.yield_unit} is for a model.", "Put the unit in the table's header."
            )
        return _from_table(open_table(source), viscosity)
    model = as_model(source)
    if viscosity is None:
        raise InputError("viscosity_needed", "State the paste's plastic viscosity in Pa·s with {option.viscosity}.")
    to_pascals = units.factor(target_unit(model.schema.target, unit, "Pa", "yield_unit"), "Pa")
    stress = f"({model.schema.target.key}*{to_pascals!r})"
    return Rheology(stress, stress, {"paste_viscosity": repr(_VISCOSITY.check(viscosity))}, model, to_pascals)

"""What a problem's models take and predict, and which values of each input their tests support."""

from collections.abc import Sequence

import numpy as np

from groundfit.core.errors import InputError, require_number
from groundfit.core.findings import Finding
from groundfit.core.lookup import look_up
from groundfit.core.schema import Column, Label, parse_header
from groundfit.designs.problem import probability_name
from groundfit.model.model import Model
from groundfit.tables.labels import code_of
from groundfit.validation.reference_domain import ReferenceDomain, design_range, range_in_words


class ModelQuantities:
    def __init__(self, models: Sequence[Model], extrapolate: bool) -> None:
        self.models = models
        self.extrapolate = extrapolate
        self.columns, self.tested = self._inputs()
        self.default_bounds = self._default_bounds()
        self.predicted = self._predicted()
        labels = [label for model in models for label in model.schema.target.levels]
        self.aliases = {f"p_{label}": probability_name(label) for label in labels}

    def _inputs(self) -> tuple[dict[str, Column], dict[str, tuple[float, float]]]:
        """Every model's inputs, and the range of each that all of them tested."""
        columns: dict[str, Column] = {}
        tested: dict[str, tuple[float, float]] = {}
        for model in self.models:
            for column, low, high in zip(model.schema.inputs, model.domain.low, model.domain.high):
                first = columns.setdefault(column.key, column)
                if first.unit != column.unit or bool(first.levels) != bool(column.levels):
                    raise InputError(
                        "models_disagree",
                        "The models disagree about {key}: '{first}' and '{second}'.",
                        "Fit them in one unit.",
                        field="models",
                        key=column.key,
                        first=first.header,
                        second=column.header,
                    )
                known = tested.get(column.key, (low, high))
                tested[column.key] = known if column.levels else (max(known[0], low), min(known[1], high))
        return columns, tested

    def _default_bounds(self) -> dict[str, tuple[float, float]]:
        """Those of a variable that is given none: `tested`, less what only a reference supports."""
        bounds = self.tested.copy()
        for model in () if self.extrapolate else self.models:
            for key, low, high in zip(model.schema.keys, *design_range(model.domain)):
                if not self.columns[key].levels:
                    bounds[key] = max(bounds[key][0], low), min(bounds[key][1], high)
        return bounds

    def bounds(self, key: str, least: float | None, most: float | None) -> tuple[float, float]:
        """A variable's bounds, given those that were stated."""
        widest = self.tested.get(key, (-np.inf, np.inf))
        low, high = self.default_bounds.get(key, widest)
        # One bound that leaves out all of the user's own tests asks for the range beyond them.
        if most is not None and most < low:
            low = widest[0]
        if least is not None and least > high:
            high = widest[1]
        return low if least is None else least, high if most is None else most

    def _is_borrowed(self, key: str) -> bool:
        return any(isinstance(model.domain, ReferenceDomain) for model in self.models if key in model.schema.keys)

    def kept_in_range(self, key: str) -> Finding:
        """For a variable whose stated bounds had to be narrowed."""
        least, most = self.tested[key]
        if self._is_borrowed(key):
            return Finding(
                "bounds",
                "{key} is kept to what your tests and the reference support, {least:g} to {most:g}.",
                column=key,
                warning=False,
                key=key,
                least=least,
                most=most,
            )
        return Finding(
            "bounds",
            "{key} is kept to its tested range, {least:g} to {most:g}.",
            column=key,
            warning=False,
            key=key,
            least=least,
            most=most,
        )

    def _predicted(self) -> dict[str, tuple[Model, int]]:
        """Each predicted quantity's model and output."""
        predicted: dict[str, tuple[Model, int]] = {}
        for model in self.models:
            target = model.schema.target
            for output, name in enumerate([probability_name(label) for label in target.levels] or [target.key]):
                if name in predicted or name in self.columns:
                    raise InputError(
                        "predicted_and_used",
                        "{name} is predicted by one model and used by another.",
                        "Rename it in one table.",
                        field="models",
                        name=name,
                    )
                predicted[name] = model, output
        return predicted

    def key(self, name: str, section: str) -> str:
        """The key for a name in a section of the problem: an input's, or a new one."""
        if name in self.columns:
            return name
        columns = list(self.columns.values())
        key, unit = parse_header(name)
        position = look_up(columns, name, f"{section}.{key}")
        if position is None:
            return key
        column = columns[position]
        if name != column.header and unit != column.unit:
            raise InputError(
                "other_unit",
                "'{name}' is not in the model's unit.",
                "Give it as '{header}'.",
                field=f"{section}.{column.key}",
                name=name,
                header=column.header,
            )
        return column.key

    def code(self, key: str, value: Label) -> float:
        """A stated value as the models take it. It must have been tested, unless extrapolation is allowed."""
        column = self.columns.get(key)
        if column and column.levels:
            return float(code_of(value, column.levels, key))
        number = require_number(key, value)
        if column is None or self.extrapolate:
            return number
        low, high = self.tested[key]
        slack = min(m.domain.site_slack[m.schema.keys.index(key)] for m in self.models if key in m.schema.keys)
        if low - slack <= number <= high + slack:
            return number
        if self._is_borrowed(key):
            raise InputError(
                "untested_value",
                "{key} = {value:g} is outside what your tests and the reference support, {supported}.",
                "Test it first, or set extrapolate = true.",
                key=key,
                value=number,
                supported=range_in_words(column, low, high),
            )
        if low == high:
            raise InputError(
                "untested_value",
                "{key} = {value:g} is outside the data, which tested only {tested}.",
                "Test it first, or set extrapolate = true.",
                key=key,
                value=number,
                tested=column.show(low),
            )
        raise InputError(
            "untested_value",
            "{key} = {value:g} is outside the data, which tested {low:g} to {high}.",
            "Test it first, or set extrapolate = true.",
            key=key,
            value=number,
            low=low,
            high=column.show(high),
        )

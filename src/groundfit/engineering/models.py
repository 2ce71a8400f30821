"""A job's fitted models: the inputs that the user holds fixed, and the chance that a result reaches a limit."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from groundfit.core.errors import InputError, require_number
from groundfit.core.lookup import locate
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Label
from groundfit.engineering.ratios import may_be_ratio, refuse_ratio
from groundfit.engineering.results import Setting
from groundfit.messages import Option, phrase
from groundfit.model.model import Model
from groundfit.tables.cells import Sense, read_cell
from groundfit.tables.labels import code_of
from groundfit.validation.reference_domain import both_ranges


def require_single(values: Mapping[str, object], field: str) -> None:
    for name, value in values.items():
        has_comma = isinstance(value, str) and re.fullmatch(r"\d+([,，]\d+)+", value)
        if has_comma or not isinstance(value, str | int | float | np.number):
            raise InputError(
                "not_one_value",
                "{setting} must give {name} one value, not {value}.",
                "Write a number with a decimal point, not a comma.",
                setting=Option(field),
                name=name,
                value=value,
            )


def require_tested(model: Model, key: str, value: Label, field: str) -> None:
    """Refuse a value of an input that lies outside the model's tests."""
    position = model.schema.keys.index(key)
    column, low, high = model.schema.inputs[position], model.domain.low[position], model.domain.high[position]
    if column.levels:
        code_of(value, column.levels, key)
        return
    number = require_number(key, value, field=field)
    if low <= number <= high:
        return
    if ranges := both_ranges(model.domain, model.schema.inputs, position):
        raise InputError(
            "untested_value",
            "'{header}' cannot be {value:g}. {ranges}.",
            "Use a tested value, or test this one and fit again.",
            field=field,
            header=column.header,
            value=number,
            ranges=ranges,
        )
    tested = column.show(low) if low == high else phrase("{low:g} to {high}", low=low, high=column.show(high))
    raise InputError(
        "untested_value",
        "'{header}' was tested at {tested}, not at {value:g}.",
        "Use a tested value, or test this one and fit again.",
        field=field,
        header=column.header,
        tested=tested,
        value=number,
    )


def at_site(models: Sequence[Model], given: Mapping[str, Label] | None) -> tuple[list[Model], dict[str, Label]]:
    """The models at the source that `given` names, if it names one, and the rest of `given`."""
    given = given or {}
    require_single(given, "fixed")
    placed = [model.for_site(given) for model in models]
    rest = {name: value for name, value in given.items() if all(name in left for _, left in placed)}
    return [model for model, _ in placed], rest


def input_columns(models: Sequence[Model]) -> dict[str, Column]:
    return {column.key: column for model in reversed(models) for column in model.schema.inputs}


def others_fixed(models: Sequence[Model], own: Collection[str], given: Mapping[str, Label]) -> dict[str, Label]:
    """Values for the inputs that a job does not choose: the user's, or the only one that was tested."""
    columns = list(input_columns(models).values())
    fixed = {}
    for name, value in given.items():
        column = columns[locate(columns, name, "fixed")]
        key = column.key
        if key in own:
            raise InputError(
                "set_by_the_job", "This job sets {key} itself.", "Leave it out of {option.fixed}.", key=key
            )
        if not column.levels and not may_be_ratio(column):
            refuse_ratio(value, column.unit, "fixed")
        cell = read_cell(value)
        fixed[key] = cell.value if cell.sense is Sense.RATIO and not column.levels else value
    for model in models:
        for column, low, high in zip(model.schema.inputs, model.domain.low, model.domain.high):
            if column.key in fixed:
                require_tested(model, column.key, fixed[column.key], "fixed")
            elif low == high and column.key not in own:
                fixed[column.key] = column.levels[int(low)] if column.levels else float(low)
    return fixed


def fixed_settings(models: Sequence[Model], fixed: Mapping[str, Label]) -> Iterator[Setting]:
    columns = input_columns(models)
    for key, value in fixed.items():
        yield (columns[key].header, value, columns[key].unit) if key in columns else (key, value, "")


def chance_of_reaching(model: Model, case: Array, least: float) -> tuple[float, bool]:
    """The chance that a new test of one case reaches `least`, and whether the tests can resolve none more extreme."""
    chance, most = float(model.to_decide_by(case[None]).chance(least)[0]), model.highest_level
    resolved = min(max(round(chance, 2), round(1 - most, 2)), most)
    return resolved, not 1 - most < chance < most

"""Controls and words for a model's inputs."""

from collections.abc import Collection, Sequence

import numpy as np
from htmltools import TagChild

from groundfit.core.schema import Column, parse_header, show_number
from groundfit.designs.derived import find_derived
from groundfit.engineering.ratios import may_be_ratio
from groundfit.messages import tr
from groundfit.model.model import Model
from groundfit.validation.reference_domain import both_ranges
from groundfit.web import widgets
from groundfit.web.forms.compounds import Each
from groundfit.web.forms.controls import Choice, Control, Number
from groundfit.web.forms.numbers import as_typed
from groundfit.web.pages.shared.options import headers


def tested_range(model: Model, position: int) -> str:
    if ranges := both_ranges(model.domain, model.schema.inputs, position):
        return str(ranges)
    low, high = model.domain.low[position], model.domain.high[position]
    if low == high:
        return tr("Tested at {value}", value=show_number(low))
    return tr("Tested {low} to {high}", low=show_number(low), high=show_number(high))


def tested_ages(model: Model) -> tuple[str, str]:
    """The age's unit, and its tested range in words."""
    if not model.schema.age:
        return "", ""
    position = model.schema.keys.index(model.schema.age)
    return model.schema.inputs[position].unit, tested_range(model, position)


def unit_apart(column: Column) -> str:
    """Its unit, unless the header shows it already."""
    return "" if parse_header(column.header)[1] == column.unit else column.unit


def input_control(model: Model, position: int, empty: str = "") -> Control:
    """For one input of a model, named by its key. `empty` says what leaving it empty means."""
    column = model.schema.inputs[position]
    if column.levels:
        levels = {str(label): str(label) for label in column.levels}
        return Choice(column.key, column.header, options={"": empty, **levels})
    tested = tested_range(model, position)
    return Number(column.key, column.header, unit_apart(column), help=tested, hint=empty, ratio=may_be_ratio(column))


def input_controls(models: Sequence[Model], without: Collection[str] = (), empty: str = "") -> list[Control]:
    """For every input that is not computed from others, and for the site."""
    controls: dict[str, Control] = {}
    for model in models:
        for position, key in enumerate(model.schema.keys):
            if key not in without and key not in find_derived(model):
                controls.setdefault(key, input_control(model, position, empty))
    return [*controls.values(), *source_control(models[0])]


def sweepable(model: Model) -> dict[str, str]:
    """The inputs that a curve can be drawn against. The age comes first, since it is the usual one."""
    spans = zip(model.schema.inputs, model.domain.low, model.domain.high)
    varied = [column for column, low, high in spans if low < high and not column.levels]
    free = [column for column in varied if column.key not in find_derived(model)]
    return headers(sorted(free, key=lambda column: column.key != model.schema.age))


def source_of(model: Model) -> Column | None:
    """The column that names a test's site, where that is no input."""
    return model.site_map.source if model.site_map else None


def source_control(model: Model) -> list[Control]:
    source = source_of(model)
    if not source:
        return []
    sites = {str(label): str(label) for label in source.levels}
    return [Choice(source.key, source.header, options={"": tr("A new site"), **sites})]


def case_columns(model: Model) -> list[Column]:
    source = source_of(model)
    return [source, *model.schema.inputs] if source else list(model.schema.inputs)


def commonest_button(model: Model, control: Each) -> TagChild:
    """Offers the values that were tested together most often. They are never assumed."""
    keys = [entry.name for entry in control.entries if entry.name in model.schema.keys]
    tests = model.tests(np.arange(len(model.rows)))[keys].dropna()
    if tests.empty:
        return None
    commonest = tests.value_counts().index[0]
    typed = [as_typed(value) if isinstance(value, float) else str(value) for value in commonest]
    text = ", ".join(f"{key}={value}" for key, value in zip(keys, typed))
    return widgets.button(tr("Use the commonest tests' values"), "paste_pairs", field=control.name, value=text)

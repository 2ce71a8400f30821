"""A model's inputs other than the mix and the age: which binder, any additives, the tailings and the site."""

import re
from collections.abc import Iterable, Mapping

from groundfit.core.schema import Column, Label
from groundfit.designs.derived import find_derived
from groundfit.engineering.backfill.materials import binder_key
from groundfit.engineering.backfill.mix import Mix, is_additive
from groundfit.model.model import Model
from groundfit.tables.labels import code_of

_BINDER_KIND = re.compile(
    r"((type|kind)_of_)?(binder|cement)(_(type|kind|name|brand|grade|class|blend|product|id))?"
    r"|(水泥|胶凝材料|胶结[剂料]|胶结材料|胶固[粉料])(类型|种类|品种|名称|型号|标号)?"
)
_BINDER_NAME = re.compile(r"\bopc\b|portland|cement|slag|\bcem ?i|^p\W?[ocsf]\W?\d|水泥|矿渣|胶固", re.I)


def inputs_and_source(model: Model) -> list[Column]:
    """Its inputs, and the column that names a test's site where that is no input."""
    source = model.site_map.source if model.site_map else None
    return [*model.schema.inputs, source] if source else list(model.schema.inputs)


def other_inputs(mix: Mix, age: str | None) -> list[Column]:
    settled = {age, *(column.key for column in mix.columns), *find_derived(mix.model)}
    return [column for column in inputs_and_source(mix.model) if column.key not in settled]


def values_of(model: Model, columns: Iterable[Column], fixed: Mapping[str, Label]) -> dict[Column, Label]:
    """Each category is spelt as the tests spell it."""
    values = {}
    for column in columns:
        if column.key in fixed:
            value = fixed[column.key]
            values[column] = column.levels[code_of(value, column.levels, column.key)] if column.levels else value
        elif model.site_map and column == model.site_map.source and model.site_map.named >= 0:
            values[column] = column.levels[int(model.site_map.named)]
    return values


def is_headed_as_binder(column: Column) -> bool:
    return bool(_BINDER_KIND.fullmatch(column.key))


def binder_column(model: Model) -> Column | None:
    """The category that says which binder a test had, going by its header or else by its labels."""
    categories = [column for column in inputs_and_source(model) if column.levels]
    headed = [column for column in categories if is_headed_as_binder(column)]
    labelled = [column for column in categories if all(_BINDER_NAME.search(str(label)) for label in column.levels)]
    return next(iter(headed + labelled), None)


def binders_of(mix: Mix) -> dict[str, str]:
    """The tests' binders by their keys, but for one whose name is taken by a material of the mix."""
    column = binder_column(mix.model)
    binders = {binder_key(label): str(label) for label in column.levels} if column else {}
    return {key: name for key, name in binders.items() if key not in mix.masses}


def binder_named(model: Model, fixed: Mapping[str, Label]) -> str | None:
    column = binder_column(model)
    return next(map(str, values_of(model, [column] if column else [], fixed).values()), None)


def recipe_inputs(mix: Mix, others: Iterable[Column]) -> list[Column]:
    """Those that a plant chooses and the tests vary: the binder, additives, and categories that describe no site."""
    model = mix.model
    varied = [
        column for column, low, high in zip(model.schema.inputs, model.domain.low, model.domain.high) if low < high
    ]
    of_site = [model.schema.inputs[j] for j in model.domain.site_inputs]
    chosen = [column for column in varied if is_additive(column) or (column.levels and column not in of_site)]
    return [column for column in others if column in chosen or column == binder_column(model)]

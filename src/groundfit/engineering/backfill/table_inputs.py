"""Columns of the table of stopes that give one of the models' inputs, such as the binder."""

from collections.abc import Iterator, Mapping, Sequence

from groundfit.core.errors import InputError, naming
from groundfit.core.lookup import Sought, look_up, resolve
from groundfit.core.schema import Column, Label
from groundfit.engineering.backfill.other_inputs import binder_column, inputs_and_source, is_headed_as_binder
from groundfit.engineering.cases import Case, Cases
from groundfit.messages import Message, listing
from groundfit.model.model import Model
from groundfit.tables.labels import label_identity


def _names_binders(column: Column, cells: Sequence[str], binder: Column) -> bool:
    tested = set(map(label_identity, binder.levels))
    labels = set(map(label_identity, cells)) - {None}
    is_telling = all(len(str(label)) > 2 for label in labels)  # stopes too may be called A and B
    return is_headed_as_binder(column) or (labels <= tested and is_telling)


def _pairs(stopes: Cases, models: Sequence[Model]) -> Iterator[tuple[Column, Column]]:
    """Each column of the table that gives an input, with that input."""
    inputs = list({column.key: column for model in reversed(models) for column in inputs_and_source(model)}.values())
    binder = binder_column(models[0])
    for column, cells in stopes.spare.items():
        (position,) = resolve(inputs, [Sought.like(column)])
        if position is not None and inputs[position].levels:
            yield column, inputs[position]
        elif binder and _names_binders(column, cells, binder):
            yield column, binder
        elif position is not None:
            yield column, inputs[position]


def _only_value(column: Column, wanted: Column, cells: Mapping[Case, str]) -> str:
    labels = {label_identity(cell): cell for cell in cells.values()}
    if len(labels) == 1 and None not in labels:
        return next(iter(labels.values()))
    values = [cell for label, cell in labels.items() if label is not None]
    raise InputError(
        "input_differs",
        "'{header}' is not the same for every stope, and one run designs for one value of it. It holds {values}.",
        "Run the job once for each, as with {option.fixed:{key}={value}}. An empty cell takes that value.",
        header=column.header,
        values=listing(values),
        key=wanted.key,
        value=values[0],
    )


def _stop_others(column: Column, wanted: Column, cells: Mapping[Case, str], value: Label) -> None:
    for stope, cell in cells.items():
        stope.remarks.pop(column, None)
        if label_identity(cell) not in (None, label_identity(value)):
            stope.fault = Message(
                "other_input",
                "'{header}' says '{cell}', but this run is for {value}.",
                "To design this stope, run the job again with {option.fixed:{key}={cell}}.",
                header=column.header,
                cell=cell,
                value=value,
                key=wanted.key,
            )


def with_table_inputs(stopes: Cases, models: Sequence[Model], given: Mapping[str, Label]) -> dict[str, Label]:
    """`given`, and the inputs that the table adds. A stope that has another value of one is not analysed."""
    fixed = dict(given)
    for column, wanted in _pairs(stopes, models):
        cells = {stope: cell for stope, cell in zip(stopes.rows, stopes.spare[column]) if stope.fault is None}
        if all(label_identity(cell) is None for cell in cells.values()):
            continue
        name = next((name for name in fixed if look_up([wanted], name) is not None), wanted.key)
        with naming(stopes.source):
            if not wanted.levels:
                raise InputError(
                    "input_in_table",
                    "'{header}' is one of the model's inputs, and this job cannot take it from the table.",
                    "Leave out the column with {option.ignore:{key}}.",
                    header=column.header,
                    key=column.key,
                )
            if name not in fixed:
                fixed[name] = _only_value(column, wanted, cells)
        _stop_others(column, wanted, cells, fixed[name])
    stopes.require_any()
    return fixed

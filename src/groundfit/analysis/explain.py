"""`explain`: one entry to every measure of what drives a model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from groundfit.analysis import importance
from groundfit.analysis.attribution import Attribution, attribute
from groundfit.analysis.drivers import drivers_in_words, ranked
from groundfit.analysis.importance import PAPER_MEASURES, Measured, refit_errors
from groundfit.analysis.shapley import shapley_of_sample
from groundfit.analysis.sobol import sobol
from groundfit.core.errors import InputError, naming, require_whole, unknown
from groundfit.core.findings import Finding
from groundfit.core.ordering import sort_rows, sort_sample
from groundfit.core.result import Answer
from groundfit.core.sample import Array, Sample
from groundfit.core.schema import Column, Schema, show_number
from groundfit.learn.families.family import Fit
from groundfit.learn.folds import assign_folds, splits
from groundfit.learn.recipes import find_recipe
from groundfit.messages import Message, Option, listing, name_rows, phrase
from groundfit.model.cases import match_cases
from groundfit.model.model import Model, ModelSource, as_model
from groundfit.parallel.blas import one_thread
from groundfit.tables.dataset import to_sample
from groundfit.tables.match import match
from groundfit.tables.partitions import equal_rows
from groundfit.tables.table import Table, TableSource, open_table
from groundfit.validation.crossval import shuffle_losses
from groundfit.validation.reference_domain import ReferenceDomain

METHODS = {
    "permutation": phrase("the rise in held-out squared error when an input is shuffled"),
    "sensitivity": phrase("how far the average prediction moves across an input's range"),
    "connection": phrase("the network's connection weights"),
    "impurity": phrase("the trees' decrease in impurity"),
    "sobol": phrase("the share of the prediction's variance, interactions included (Sobol's total index)"),
    "shapley": phrase("each input's part in one prediction (Shapley values)"),
}
_FEWEST_NEW_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Answer):
    schema: Schema


def explain(
    model: ModelSource,
    data: "TableSource | None" = None,
    method: str = "permutation",
    *,
    row: int | None = None,
    seed: int = 0,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Explanation | Attribution:
    """What drives a model, by original column and with standard errors.

    Parameters
    ----------
    model
        A model, the study that made it, or its file.
    data
        New rows with known results, for permutation importance; or the cases, for Shapley values.
    method
        'permutation' is in the target's unit squared, and 'shapley' in the target's unit (for classes, both are on
        the scale of probability). 'sensitivity', 'sobol', 'connection' (networks) and 'impurity' (trees) are shares.
    row
        The case to explain by Shapley values, numbered as in the spreadsheet: of `data`, or else of the model's tests.
        Without it, 'shapley' explains every row.
    seed
        For the measures that draw at random.
    sheet, encoding, decimal
        How to read `data`, as for `read`.

    Returns
    -------
    Explanation
        `.table` holds the numbers, largest first. For every row's Shapley values, `.values` holds them too.

    Examples
    --------
    >>> gf.explain("ucs.groundfit", method="sobol").table  # doctest: +SKIP
    """
    if method not in METHODS:
        raise unknown("method", method, METHODS, field="method")
    model = as_model(model)
    rng = np.random.default_rng(require_whole(Option("seed"), seed, 0))
    table = None if data is None else open_table(data, sheet, encoding, decimal)
    findings: list[Finding] = []
    more: dict[str, Array] = {}
    with one_thread():
        if method == "shapley" and row is None and (table is None or len(table.rows) > 1):
            return _explain_rows(model, table, rng)
        if method == "shapley" or row is not None:
            return _explain_case(model, _cases(model, table), row, rng)
        if method == "permutation" and table is not None:
            (values, errors), findings = _permutation_on(table, model, seed)
        elif method == "permutation":
            values, errors = _stored_permutation(model)
        elif method == "sensitivity":
            values, errors = importance.sensitivity(model.estimate, _known_mixes(model), rng)
        elif method == "sobol":
            ordered = sort_sample(_known_mixes(model))
            indices: Array = np.array(sobol(ordered.adapt(model.estimate), ordered.sample, rng))[..., ordered.places]
            (values, errors), (more["first_order"], more["first_order_error"]) = indices
        else:
            values, errors = _paper_measure(model, method)
    frame = ranked(model.schema, values, errors, **more)
    measure = METHODS[method]
    if method == "permutation" and model.borrowed and table is None:
        measure = phrase("the squared change in the prediction when an input is shuffled over the domain")
    caveat = Message(
        "measure", "The measure is {measure}. It describes the model, and proves no cause.", measure=measure
    )
    statements = [drivers_in_words(model.schema, frame), caveat]
    if table is not None and method != "permutation":
        findings.append(_table_unused(table))
    findings += _cautions(model)
    return Explanation(phrase("Importance"), statements, {"importance": frame}, findings, model.schema)


def _table_unused(table: Table) -> Finding:
    return Finding(
        "table_unused",
        "This measure rests on the model's own tests, so {table} was not used.",
        "To use it, choose {option.method:permutation} or {option.method:shapley}.",
        table=table.name,
    )


class _Cases(NamedTuple):
    rows: Array  # as numbered in the spreadsheet
    X: Array
    findings: list[Finding]  # of their reading


def _cases(model: Model, table: Table | None) -> _Cases:
    """Those of the table, read as `predict` reads them; or else the model's own tests."""
    if table is None:
        return _Cases(model.rows, model.domain.tests, [])
    matched = match_cases(table, model.schema, model.domain)
    return _Cases(table.rows, matched.X, [*table.findings, *matched.findings])


def _known_mixes(model: Model) -> Sample:
    """What a measure ranges over: the tests and, since those may be very few, any reference's mixes. Only X counts."""
    domain = model.domain
    if not isinstance(domain, ReferenceDomain):
        return model.sample
    X = domain.wider.tests.clip(domain.low, domain.high)
    return to_sample(model.schema, X, np.zeros(len(X)), np.arange(len(X)))


def _cautions(model: Model) -> list[Finding]:
    return [*_correlated(model), *model.cautions]


def _correlated(model: Model) -> list[Finding]:
    import pandas as pd

    numeric = [j for j, column in enumerate(model.schema.inputs) if not column.levels]
    keys = [model.schema.keys[j] for j in numeric]
    matrix = pd.DataFrame(model.domain.tests[:, numeric]).corr("spearman").to_numpy()
    pairs = [
        phrase("{first} and {second} ({correlation:+.2f})", first=keys[a], second=keys[b], correlation=matrix[a, b])
        for a, b in np.argwhere(np.triu(np.abs(matrix) > 0.6, 1))
    ]
    if not pairs:
        return []
    return [
        Finding(
            "correlated_inputs",
            "Some inputs are correlated: {pairs}. Varying them apart makes untested cases, so the split between them "
            "is unsure.",
            pairs=listing(pairs, 4),
        )
    ]


def _stored_permutation(model: Model) -> Measured:
    return np.array(model.provenance.shuffle_loss), np.array(model.provenance.shuffle_loss_errors)


def _permutation_on(table: Table, model: Model, seed: int) -> tuple[Measured, list[Finding]]:
    matched = match(table, [*model.schema.inputs, model.schema.target])
    values = matched.X
    known = values[:, -1] >= 0 if model.schema.target.levels else ~np.isnan(values[:, -1])
    X, y = values[known, :-1], values[known, -1]
    if len(y) < _FEWEST_NEW_ROWS:
        with naming(table.name):
            raise InputError(
                "too_few_results",
                "Permutation importance needs at least {least} rows with a known result.",
                "Add rows, or give no table, to see the model's own held-out importance.",
                field="data",
                least=_FEWEST_NEW_ROWS,
            )

    new_cases, tested_cases = np.split(equal_rows(np.vstack([X, model.domain.tests])), [len(y)])
    if np.isin(new_cases, tested_cases).mean() > 0.5:
        note = Finding(
            "training_rows",
            "Most of these rows trained the model, so its stored held-out importance is shown.",
            warning=False,
        )
        return _stored_permutation(model), [note]

    sample = sort_rows(to_sample(model.schema, X, y, new_cases))
    parts = [sample.take(held) for _, held in splits(assign_folds(sample, 10, seed))]
    if len(parts) == 1:  # an error needs two draws
        parts.append(parts[0])
    losses = [shuffle_losses(model.predictor, part, sample.X, seed + k) for k, part in enumerate(parts)]
    return importance.mean_and_error(np.array(losses)), [*table.findings, *matched.findings]


def _paper_measure(model: Model, method: str) -> Measured:
    measure, provenance = PAPER_MEASURES[method], model.provenance
    values = measure(Fit(model.predictor, notes=provenance.notes))
    recipe = find_recipe(provenance.model, provenance.settings)
    sample = replace(model.sample, directions=provenance.directions)
    return values, refit_errors(recipe, provenance.chosen, sample, measure)


def _explain_rows(model: Model, table: Table | None, rng: np.random.Generator) -> Attribution:
    rows, X, findings = _cases(model, table)
    background = _known_mixes(model)
    own = np.array_equal(X, background.X, equal_nan=True)
    found = shapley_of_sample(model.estimate, background, rng, None if own else X)
    findings += _cautions(model)
    outside = [] if own else rows[~model.domain.place(X).inside].tolist()
    if outside:
        findings.append(
            Finding("out_of_domain", "Outside the tested data: {where}.", rows=outside, where=name_rows(outside))
        )
    return attribute(model.schema, rows, X, found, findings)


def _pick_case(cases: _Cases, row: int | None) -> Array:
    rows, X = cases.rows, cases.X
    if row is None and len(rows) == 1:
        return X[0]
    if row in rows:
        return X[np.argmax(rows == row)]
    raise InputError(
        "which_row",
        "There is no row {row} to explain.",
        "Name one with {option.row}, from {first} to {last}.",
        row=row,
        first=rows[0],
        last=rows[-1],
    )


def _show_value(column: Column, value: float) -> str:
    unseen = bool(column.levels) and value < 0
    return "" if np.isnan(value) or unseen else column.show(value)


def _contributions_in_words(target: Column, output: int, base: float, prediction: float) -> Message:
    if target.levels:
        return Message(
            "contributions",
            "The contributions take the probability of {label} from its average, {base}, to this case's {prediction}.",
            label=target.levels[output],
            base=show_number(base),
            prediction=show_number(prediction),
        )
    return Message(
        "contributions",
        "The contributions take {target} from its average, {base}, to this case's {prediction}.",
        target=target.header,
        base=show_number(base),
        prediction=show_number(prediction),
    )


def _explain_case(model: Model, cases: _Cases, row: int | None, rng: np.random.Generator) -> Explanation:
    import pandas as pd

    schema, case = model.schema, _pick_case(cases, row)
    ordered = sort_sample(_known_mixes(model))
    function = ordered.adapt(model.estimate)
    values, errors, bases = importance.shapley(function, case[ordered.columns], ordered.sample.X, rng)
    values, errors = values[ordered.places], errors[ordered.places]
    output = int(model.estimate(case[None])[0].argmax())  # the likeliest class, or the only output
    base = bases[output]
    prediction = base + values[:, output].sum()
    contributions = pd.DataFrame(
        {
            "input": schema.keys,
            "value": [_show_value(column, value) for column, value in zip(schema.inputs, case)],
            "contribution": values[:, output],
            "error": errors[:, output],
        }
    )
    frames = {
        "shapley": contributions.sort_values("contribution", key=abs, ascending=False).reset_index(drop=True),
        "total": pd.DataFrame({"base": [base], "prediction": [prediction]}),
    }
    findings = list(cases.findings)
    if not model.domain.place(case[None]).inside[0]:
        findings.append(Finding("out_of_domain", "This case is outside the tested data."))
    findings += _cautions(model)
    statement = _contributions_in_words(schema.target, output, base, prediction)
    return Explanation(phrase("Shapley values"), [statement], frames, findings, schema)

"""The law that is built in: a cemented fill's log strength, quadratic in log binder ratio, concentration and log age.

`benchmarks/reference_backfill.py` derives its coefficients and their spread between tailings.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.files import BUNDLED
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Schema
from groundfit.messages import listing
from groundfit.reference.link import Link, learn_features, repeated, with_own_inputs
from groundfit.reference.recording import Way, find_recorded
from groundfit.reference.rehearsal import Errors
from groundfit.tables.names import Name, is_named, quoted_headers, split_header
from groundfit.validation.reference_law import Basis, Law
from groundfit.validation.reference_site import Ratios

LAW_FILE = BUNDLED / "reference_backfill.json"
# The features: of cement over tailings, of the solids' share of the mass, and of days. A tiny knee is a logarithm.
KNEE = np.array([1e-4, 0, 1e-2])
CENTRE = np.array([np.log(2 * 0.125 / 1e-4), 0.72, np.log(2 * 14 / 1e-2)])
SCALE = np.array([1 / 0.6, 1 / 0.07, 1.0])
# What the compilation covers, and how far one tailings' tests reach in it: a factor, a difference and a factor.
_LOWEST, _HIGHEST = np.array([0.03, 0.48, 3]), np.array([1 / 3, 0.83, 90])
_RATIO_REACH, _CONCENTRATION_REACH, _AGE_REACH = 3, 0.06, 15
_USUAL_AGE = 28
_LEVELS = 20  # of the ratio and of the concentration, among the mixes that the law speaks for


def _curing(schema: Schema) -> Array:
    """The age in days, as a top in `Ratios`. With no column of ages, the result's header may state it."""
    identity = np.eye(len(schema.inputs) + 1)
    if not schema.age:
        return (split_header(schema.target.header).days or _USUAL_AGE) * identity[-1]
    age = schema.keys.index(schema.age)
    return units.factor(schema.inputs[age].unit or "d", "d") * identity[age]


def _nearby(own: Array) -> Array:
    """Ratios, concentrations and ages that the law speaks for, given the user's. A grid of mixes leaves no holes."""
    least, most = np.nanmin(own, axis=0), np.nanmax(own, axis=0)
    low = np.maximum([least[0] / _RATIO_REACH, least[1] - _CONCENTRATION_REACH, least[2] / _AGE_REACH], _LOWEST)
    high = np.minimum([most[0] * _RATIO_REACH, most[1] + _CONCENTRATION_REACH, most[2] * _AGE_REACH], _HIGHEST)
    low, high = np.minimum(low, least), np.maximum(high, most)
    grid = list(product(np.linspace(0, 1, _LEVELS), repeat=2))
    ages = np.random.default_rng(0).uniform(-0.1, 1.1, len(grid)).clip(0, 1)
    return low + np.column_stack([grid, ages]) * (high - low)


def _law(shipped: Mapping[str, Array]) -> Law:
    basis = Basis(np.array(np.triu_indices(3)), np.ones(3), np.zeros((0, 3)))
    shift, curvature, group_noise, row_noise = (
        float(shipped[name]) for name in ("shift", "curvature", "group_noise", "row_noise")
    )
    arrays = (shipped[name] for name in ("coefficients", "root", "slopes", "stretch"))
    coefficients, root, slopes, stretch = arrays
    return Law(shift, basis, coefficients, root, slopes, stretch, curvature, shipped["bends"], group_noise, row_noise)


def _errors(shipped: Mapping[str, Array], mixes: int) -> Errors:
    """Between those that were rehearsed with more mixes and with fewer."""
    rmse, mae, baseline, widening, relative_error, sites = (
        float(np.interp(mixes, shipped["rehearsed_with"], column)) for column in shipped["errors"].T
    )
    return Errors(rmse, mae, baseline, widening, relative_error, round(sites))


def _assumed(schema: Schema, others: list[int], own: Array) -> list[Finding]:
    findings = []
    if not is_named(schema.target, Name.STRENGTH):
        findings.append(
            Finding(
                "reference_not_strength",
                "The backfill law is one of compressive strength, which '{header}' is taken to follow.",
                header=schema.target.header,
            )
        )
    if not schema.age and not split_header(schema.target.header).days:
        findings.append(
            Finding(
                "reference_no_age",
                "Your table states no age, so the law's trends at 28 days are used.",
                "If it has a column of ages, name it with {option.age}.",
            )
        )
    if others:
        findings.append(
            Finding(
                "not_in_reference",
                "The backfill law knows nothing of {headers}, so only your own tests show their effect.",
                warning=False,
                headers=quoted_headers([schema.inputs[j] for j in others]),
            )
        )
    usual = np.nanmedian(own, axis=0)
    if not (0.01 <= usual[0] <= 0.6 and 0.4 <= usual[1] <= 0.9):
        raise InputError(
            "not_a_backfill",
            "These mixes have about {ratio:.3g} of binder to 1 of tailings, at {concentration:.0%} solids. That is far "
            "from any backfill behind the law.",
            "Check the columns and their units, or give a table as {option.reference}.",
            ratio=usual[0],
            concentration=usual[1],
        )
    return findings


def read_shipped() -> dict[str, Array]:
    content = json.loads(LAW_FILE.read_text(encoding="utf-8"))
    return {name: np.array(value) for name, value in content.items() if name != "credit"}


def link_backfill(schema: Schema, X: Array, y: Array | None, mixes: int) -> Link:
    """The law has no unit of strength: it gives proportions, and the user's tests give the size."""
    recorded = find_recorded(schema, X, y)
    if recorded is None:
        raise InputError(
            "reference_needs_mix",
            "The backfill law needs a binder ratio and a solids concentration, or water, tailings and cement in kg/m3. "
            "The inputs are {inputs}.",
            "Head them as 'Cement tailings ratio' and 'Concentration (%)', or as 'Water (kg/m3)' and so on.",
            field="reference",
            inputs=listing(schema.keys, 20),
        )
    age = schema.keys.index(schema.age) if schema.age else None
    curing = _curing(schema)
    top, bottom = recorded.forms(X.shape[1])
    top, bottom = np.column_stack([top, curing]), np.column_stack([bottom, np.eye(len(bottom))[-1]])
    ratios, others = with_own_inputs(top, bottom, [*recorded.positions, *([] if age is None else [age])])
    own = Ratios(top, bottom).predict(X)
    findings = [*recorded.notes(schema), *_assumed(schema, others, own)]

    encoder = learn_features(ratios.predict(X), (0, 0, 0, *(len(schema.inputs[j].levels) for j in others)))
    knee, centre, scale = (
        np.append(fixed, learnt[3:])
        for fixed, learnt in zip((KNEE, CENTRE, SCALE), (encoder.knee, encoder.centre, encoder.scale))
    )
    encoder = replace(encoder, knee=knee, centre=centre, scale=scale)

    moves = recorded.moves | {j: {q: 1} for q, j in enumerate(others, 3)}
    nearby = _nearby(own)
    support = repeated(X, len(nearby))
    support[:, recorded.positions] = recorded.write(X, nearby[:, 0], nearby[:, 1])
    if age is not None:
        moves[age] = {2: 1}
        support[:, age] = nearby[:, 2] / curing[age]
    both = np.vstack([support, X])
    ranged = others if recorded.way is Way.MASSES else [*recorded.positions, *others]  # masses must also fit together

    shipped = read_shipped()
    law, errors = _law(shipped).with_width(len(encoder.source)), _errors(shipped, mixes)
    low, high = np.nanmin(both, axis=0), np.nanmax(both, axis=0)
    counts = int(shipped["mixes"]), int(shipped["sites"])
    return Link(ratios, encoder, law, True, errors, moves, ranged, support, low, high, None, *counts, findings)

"""Pairs the user's columns with a reference table's, by name and unit, and learns the law in those that they share."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from groundfit.core import units
from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.lookup import Sought, resolve
from groundfit.core.sample import Array
from groundfit.core.schema import Column, Schema
from groundfit.designs.backfill_masses import BINDER_RATIO, CONCENTRATION
from groundfit.reference.link import Link, learn_features, repeated, with_own_inputs
from groundfit.reference.reading import of_reference
from groundfit.reference.recording import Recorded, Way, find_recorded
from groundfit.reference.rehearsal import rehearse
from groundfit.reference.sites import Tests
from groundfit.reference.tuning import Pool
from groundfit.tables.labels import UNSEEN, recode
from groundfit.tables.names import quoted_headers, split_header
from groundfit.tables.partitions import constant_within, equal_across
from groundfit.tables.stack import result_age
from groundfit.validation.reference_law import unaided_law
from groundfit.validation.reference_preset import PRIOR
from groundfit.validation.reference_site import Ratios, ReferenceTests

_MOST_ROWS = 3000
_OTHER_UNIT = 3  # values this many times beyond the reference's range are taken to be in some other unit
_OTHER_SHARE = 10  # a factor half way from a fraction to a percentage


class Shared(NamedTuple):
    """One of the law's quantities: its form in the user's inputs, as in `Ratios`, and its values in the reference."""

    top: Array
    bottom: Array
    values: Array  # in the user's unit or category codes
    levels: int = 0
    position: int | None = None  # if it is one of the user's inputs as that stands


class Mixes(NamedTuple):
    """Two tables that record a backfill's mix in different ways. They meet in its ratio and its concentration."""

    ours: Recorded
    theirs: Recorded
    shared: list[Shared]


def _mixes(schema: Schema, X: Array, y: Array | None, tests: ReferenceTests) -> Mixes | None:
    try:
        ours, theirs = find_recorded(schema, X, y), find_recorded(tests.schema, tests.X, tests.y, tests.sites)
    except InputError:  # a ratio that is open to two readings may still match by its name
        return None
    if not ours or not theirs:
        return None
    if ours.way is theirs.way and (ours.way is Way.MASSES or ours.factors == theirs.factors):
        return None
    values = Ratios(*theirs.forms(tests.X.shape[1])).predict(tests.X).T
    if any(constant_within(tests.sites, one.round(9)) for one in values):
        return None
    top, bottom = ours.forms(X.shape[1])
    return Mixes(ours, theirs, [Shared(*parts) for parts in zip(top.T, bottom.T, values)])


def _about_mixes(mixes: Mixes, ours: Schema, theirs: Schema) -> Iterator[Finding]:
    yield Finding(
        "reference_mixes",
        "Your {headers} and the reference's {others} are matched as binder over tailings and solids concentration.",
        warning=False,
        headers=quoted_headers([ours.inputs[j] for j in mixes.ours.positions]),
        others=quoted_headers([theirs.inputs[k] for k in mixes.theirs.positions]),
    )
    if mixes.ours.way is not mixes.theirs.way:
        yield from mixes.ours.notes(ours)
        yield from map(of_reference, mixes.theirs.notes(theirs))


def _positions(ours: Schema, theirs: Schema) -> list[int | None]:
    """For each of the user's inputs, the reference's of the same name."""
    ages = {ours.keys.index(ours.age): theirs.keys.index(theirs.age)} if ours.age and theirs.age else {}
    found = resolve(theirs.inputs, [Sought.like(column) for column in ours.inputs], ages)
    for pattern in (BINDER_RATIO, CONCENTRATION):
        (own,), (other,) = (resolve(schema.inputs, [Sought(pattern=pattern)]) for schema in (ours, theirs))
        if own is not None and found[own] is None and other not in found:
            found[own] = other
    return found


def _factor(ours: Column, theirs: Column, findings: list[Finding]) -> float | None:
    """From the reference's unit to the user's. None if they measure different things."""
    if not ours.unit or not theirs.unit or ours.unit == theirs.unit:
        return 1.0
    try:
        factor = units.factor(theirs.unit, ours.unit)
    except InputError:
        return None
    findings.append(
        Finding(
            "reference_converted",
            "The reference's '{header}' is converted from {source} to {wanted}.",
            warning=False,
            header=theirs.header,
            source=theirs.unit,
            wanted=ours.unit,
        )
    )
    return factor


def _is_near(own: Array, values: Array) -> bool:
    usual, low, high = np.nanmedian(own), np.nanmin(values), np.nanmax(values)
    return bool(usual <= 0 or high <= 0 or low / _OTHER_UNIT <= usual <= high * _OTHER_UNIT)


def _reach_alike(own: Array, values: Array) -> bool:
    """Whether the two reach about as high. A dose starts from 0 in any unit."""
    most, other = np.nanmax(own), np.nanmax(values)
    return bool(most <= _OTHER_SHARE * other and other <= _OTHER_SHARE * most)


def _as_fraction(column: Column, values: Array) -> Column:
    """Beside a percentage, values of up to 1 with no unit are fractions."""
    return replace(column, unit="-") if not column.unit and np.nanmax(values) <= 1 else column


def _as_ours(ours: Column, own: Array, theirs: Column, values: Array, findings: list[Finding]) -> Array | None:
    """None if the two columns cannot be the same quantity in the same unit."""
    if ours.levels and theirs.levels:
        codes = recode(values, theirs.levels, ours.levels)
        return np.where(codes == UNSEEN, len(ours.levels) + values, codes)
    converted = values * (100 if ours.unit == "%" else 0.01)
    if {ours.unit, theirs.unit} == {"%", ""} and _is_near(own, converted) and not _reach_alike(own, values):
        ours, theirs = _as_fraction(ours, own), _as_fraction(theirs, values)
    factor = None if ours.levels or theirs.levels else _factor(ours, theirs, findings)
    if factor is not None and ((ours.unit and theirs.unit) or _is_near(own, factor * values)):
        return factor * values
    findings.append(
        Finding(
            "reference_mismatch",
            "'{header}' and the reference's '{other}' do not seem to be one quantity in one unit, so they are not "
            "matched.",
            "Put them in the same unit, or state each unit in its header.",
            column=ours.key,
            header=ours.header,
            other=theirs.header,
        )
    )
    return None


def _unused(
    ours: Schema, tests: ReferenceTests, met: tuple[set[int], set[int]], unvaried: list[int]
) -> Iterator[Finding]:
    """`met` holds the positions, ours and theirs, of the inputs that have a counterpart."""
    theirs = tests.schema
    if fixed := [theirs.inputs[k] for k in unvaried]:
        yield Finding(
            "reference_site_inputs",
            "In the reference, {headers} never change within a site. They are not borrowed: your own tests show what "
            "your material does.",
            warning=False,
            headers=quoted_headers(fixed),
        )
    if lacking := [c for k, c in enumerate(theirs.inputs) if k not in (*met[1], *unvaried)]:
        yield Finding(
            "reference_only",
            "Your table has no match for the reference's {headers}, so the model cannot answer for a change in them.",
            "If you have such a column, give it the same header.",
            headers=quoted_headers(lacking),
        )
    if extra := [column for j, column in enumerate(ours.inputs) if j not in met[0]]:
        yield Finding(
            "not_in_reference",
            "The reference has no match for {headers}, so only your own tests show their effect.",
            "If it has such a column, give it the same header.",
            headers=quoted_headers(extra),
        )


def _unstated_age(target: Column, inputs: int, age: Column, values: Array) -> Shared:
    """For a table with no column of ages: that in its result's header, or else a gap."""
    one = np.eye(inputs + 1)[-1]
    days = split_header(target.header).days
    if not days or units.dimension(age.unit or "d") != "time":
        return Shared(0 * one, 0 * one, values)
    return Shared(days * units.factor("d", age.unit or "d") * one, one, values)


def _shared(
    schema: Schema, X: Array, tests: ReferenceTests, mixes: Mixes | None, findings: list[Finding]
) -> list[Shared]:
    """Those of `mixes` come first."""
    theirs, identity = tests.schema, np.eye(X.shape[1] + 1)
    unvaried = [k for k, x in enumerate(tests.X.T) if k in tests.site_inputs or constant_within(tests.sites, x)]
    shared: list[Shared] = []
    ours_met, theirs_met = set[int](), set[int]()
    if mixes:
        shared += mixes.shared
        ours_met, theirs_met = set(mixes.ours.positions), set(mixes.theirs.positions)
        unvaried = [k for k in unvaried if k not in theirs_met]
        findings += _about_mixes(mixes, schema, theirs)
    age = theirs.keys.index(theirs.age) if theirs.age else None
    age_is_shared = False
    for j, k in enumerate(_positions(schema, theirs)):
        if k is None or j in ours_met or k in theirs_met:
            continue
        ours_met.add(j)
        theirs_met.add(k)
        if k in unvaried:
            continue
        values = _as_ours(schema.inputs[j], X[:, j], theirs.inputs[k], tests.X[:, k], findings)
        if values is not None:
            levels = len(schema.inputs[j].levels) + len(theirs.inputs[k].levels)
            shared.append(Shared(identity[j], identity[-1], values, levels, j))
            age_is_shared |= k == age
    if shared and age is not None and not age_is_shared and age not in unvaried:  # or its effect would pass for scatter
        shared.append(_unstated_age(schema.target, X.shape[1], theirs.inputs[age], tests.X[:, age]))
        if shared[-1].bottom.any():
            theirs_met.add(age)
    findings += _unused(schema, tests, (ours_met, theirs_met), unvaried)
    return shared


def _results(target: Column, tests: ReferenceTests, findings: list[Finding]) -> Array | None:
    theirs = tests.schema.target
    factor = None if theirs.levels or tests.y.min() < 0 or not tests.y.any() else _factor(target, theirs, findings)
    if factor is None:
        findings.append(
            Finding(
                "reference_other_result",
                "The reference's result, '{other}', is not a quantity like '{header}'.",
                "Check its unit, and that it holds amounts with none below zero.",
                other=theirs.header,
                header=target.header,
            )
        )
        return None
    at_one_age = tests.schema.age and result_age(target, theirs)
    if resolve([theirs], [Sought.like(target)]) == [None] and not at_one_age:
        findings.append(
            Finding(
                "reference_target",
                "The reference's '{other}' is taken to be the same kind of result as '{header}'.",
                "If another of its columns is, give that the same header as yours.",
                other=theirs.header,
                header=target.header,
            )
        )
    return factor * tests.y


def _not_ours(ours: Array, theirs: Array, findings: list[Finding]) -> Array:
    """A mask of the reference's rows. The user's own tests among them would count twice, and flatter the score."""
    own, other = equal_across(ours, theirs)
    if np.isin(own, other).mean() < 0.5:
        return np.ones(len(theirs), bool)
    twins = np.isin(other, own)
    findings.append(
        Finding(
            "reference_twins",
            "Left out of the reference: the rows that repeat your own tests ({number} in all).",
            warning=False,
            number=int(twins.sum()),
        )
    )
    return ~twins


def _within_reach(own: Array, features: Array, pool: Pool) -> Array:
    """Whether each reference row's feature is no farther from the user's tests than one site's tests lie apart."""
    ranges = [np.ptp(pool.tests.features[rows], axis=0) for rows in pool.tests.by_site]
    reach = np.quantile(ranges, PRIOR.reach_quantile, axis=0) + 1e-9
    return (features >= own.min(axis=0) - reach) & (features <= own.max(axis=0) + reach)


def link_tests(schema: Schema, X: Array, y: Array | None, mixes: int, tests: ReferenceTests, seed: int) -> Link:
    """`X` and `y` are the user's tests, of so many mixes; or `X` holds mixes that are only planned."""
    findings: list[Finding] = []
    results = _results(schema.target, tests, findings)
    recorded = None if results is None else _mixes(schema, X, y, tests)
    shared = [] if results is None else _shared(schema, X, tests, recorded, findings)
    direct = {one.position: q for q, one in enumerate(shared) if one.position is not None}
    top, bottom = np.zeros((2, X.shape[1] + 1, len(shared)))
    for q, one in enumerate(shared):
        top[:, q], bottom[:, q] = one.top, one.bottom
    ratios, others = with_own_inputs(top, bottom, [*direct, *(recorded.ours.positions if recorded else ())])
    moves = {j: {q: 1} for j, q in direct.items()} | {j: {q: 1} for q, j in enumerate(others, len(shared))}
    if recorded:
        moves |= recorded.ours.moves

    support = repeated(X, len(tests.y))
    theirs = np.column_stack([*(one.values for one in shared), support[:, others]])
    levels = (*(one.levels for one in shared), *(len(schema.inputs[j].levels) for j in others))
    own = ratios.predict(X)
    # A temperature that is positive all through the reference may be below zero here, where no logarithm will do.
    below = (own <= 0) & (own < np.fmin.reduce(theirs))
    encoder = learn_features(np.vstack([theirs, own[below.any(axis=1)]]), levels)
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)

    kept = np.ones(len(theirs), bool)
    if y is not None and results is not None and shared:
        stated = np.flatnonzero(bottom.any(axis=0))
        kept = _not_ours(np.column_stack([own[:, stated], y]), np.column_stack([theirs[:, stated], results]), findings)
    counts = len(np.unique(tests.mixes[kept])), len(np.unique(tests.sites[kept]))
    if results is None or not shared or counts[0] < PRIOR.fewest_mixes:
        law = unaided_law(len(encoder.source))
        return Link(ratios, encoder, law, False, None, moves, others, X, low, high, None, *counts, findings)

    known = encoder.source < len(shared)
    features = encoder.apply(theirs)[:, known]
    pool = Pool(Tests(features, results, tests.mixes, tests.sites).take(kept).thinned(_MOST_ROWS))
    if kept.sum() > _MOST_ROWS:
        findings.append(
            Finding(
                "reference_thinned",
                "Of the reference's {total:,} rows, {most:,} were drawn at random, from every site.",
                warning=False,
                total=int(kept.sum()),
                most=_MOST_ROWS,
            )
        )
    near = _within_reach(encoder.apply(own)[:, known], features, pool)
    # For each of the user's numeric inputs, the reference's values of it, and which of those are within reach.
    lent = {j: (theirs[:, q], near[:, encoder.source.searchsorted(q)]) for j, q in direct.items() if not levels[q]}
    if recorded:
        written = recorded.ours.write(X, theirs[:, 0], theirs[:, 1])
        lent |= {j: (values, near[:, 0] & near[:, 1]) for j, values in zip(recorded.ours.positions, written.T)}
    for j, (values, is_near) in lent.items():
        support[:, j] = np.where(np.isnan(values), support[:, j], values)
        reached = np.append(values[is_near], X[:, j])
        low[j], high[j] = np.nanmin(reached), np.nanmax(reached)

    helps = pool.explained() > PRIOR.least_explained
    errors = rehearse(pool, mixes, len(X), seed) if helps and y is not None else None
    law, sizes = pool.law().with_width(len(known)), (float(pool.sizes.min()), float(pool.sizes.max()))
    return Link(ratios, encoder, law, helps, errors, moves, others, support, low, high, sizes, *counts, findings)

"""Writes problem files, and the template that starts one."""

from collections.abc import Sequence

import numpy as np
import tomli_w

from groundfit.core.schema import Label
from groundfit.designs.derived import find_derived
from groundfit.designs.problem import Problem, Range, probability_name
from groundfit.messages import Message, listing, phrase
from groundfit.model.model import Model
from groundfit.validation.reference_domain import both_ranges


def to_toml(problem: Problem) -> str:
    return tomli_w.dumps(problem.model_dump(exclude_defaults=True))


def _commonest_site(model: Model) -> dict[str, Label]:
    """The values that name the site with most tests. Nobody chooses a site's properties."""
    sites = model.site_map
    if sites is None:
        return {}
    marks = sites.marks[(sites.codes == np.bincount(sites.codes).argmax()).argmax()]
    computed = {derived.position for derived in model.domain.derived}
    named = [(model.schema.inputs[j], mark) for j, mark in zip(sites.inputs, marks) if j not in computed]
    if sites.source:
        named.append((sites.source, marks[-1]))
    known = [(column, float(mark)) for column, mark in named if not np.isnan(mark)]
    return {column.key: column.levels[int(mark)] if column.levels else mark for column, mark in known}


def _usual_limit(model: Model) -> str:
    target = model.schema.target
    if target.levels:
        return f"{probability_name(target.levels[-1])} >= 0.8"
    return f"{target.key} >= {float(f'{np.median(model.results):.2g}'):g}"


def starting_problem(model: Model, derived: dict[str, str]) -> Problem:
    """Minimise a cost with unit prices under a limit that half the tests meet, at the usual age."""
    X, schema = model.domain.tests, model.schema
    fixed: dict[str, Label] = {}
    for column, values, low, high in zip(schema.inputs, X.T, model.domain.low, model.domain.high):
        distinct, times = np.unique(values[~np.isnan(values)], return_counts=True)
        if column.key == schema.age or low == high:
            usual = 28.0 if 28 in distinct else float(distinct[times.argmax()])
            fixed[column.key] = column.levels[int(usual)] if column.levels else usual
    fixed |= _commonest_site(model)
    free = [column for column in schema.inputs if column.key not in fixed and column.key not in derived]
    return Problem(
        confidence=model.level(None),
        constraints=[_usual_limit(model)],
        fixed=fixed,
        variables={column.key: Range() for column in free},
        derived=derived,
        minimize={"cost": " + ".join(f"1.0*{column.key}" for column in free if not column.levels) or "0"},
    )


def _entry(key: str, value: Label | list[str]) -> str:
    return tomli_w.dumps({key: value}).strip()


def _open_range(key: str) -> str:
    """On one line, ready for bounds to be typed in; tomli-w would give each variable a section of its own."""
    return _entry(key, 0).removesuffix("0") + "{}"


def _noted(line: str, note: Message) -> str:
    return f"{line}  # {note}"


def _tested_ranges(model: Model) -> dict[str, Message]:
    notes = {}
    for j, (column, low, high) in enumerate(zip(model.schema.inputs, model.domain.low, model.domain.high)):
        if column.levels:
            notes[column.key] = phrase("tested: {labels}", labels=listing(column.levels, len(column.levels)))
        elif ranges := both_ranges(model.domain, model.schema.inputs, j):
            notes[column.key] = ranges
        else:
            notes[column.key] = phrase("tested: {low:g} to {high}", low=low, high=column.show(high))
    if model.site_map and (source := model.site_map.source):
        notes[source.key] = phrase("remove this for a new site; tested: {labels}", labels=listing(source.levels))
    return notes


def template(model: Model, others: Sequence[Model] = ()) -> str:
    """A commented problem file that minimises a cost under a limit on the model's target.

    Which way another model's target should go is unknown, so each gets a limit in a comment.
    """
    problem = starting_problem(model, find_derived(model))
    tested = _tested_ranges(model)
    lines = [
        _noted(
            _entry("confidence", problem.confidence),
            phrase("the chance that a new test result meets each limit on a predicted quantity"),
        ),
        _noted(
            _entry("constraints", problem.constraints),
            phrase('replace with your own; add others, such as "water/1000 + solids/2700 == 1"'),
        ),
    ]
    for other in others:
        note = phrase("to limit {target} too, add a line like this to constraints", target=other.schema.target.header)
        lines.append(_noted(f'#   "{_usual_limit(other)}"', note))
    if problem.fixed:
        lines += ["", _noted("[fixed]", phrase("move here whatever you cannot choose"))]
        lines += [_noted(_entry(key, value), tested[key]) for key, value in problem.fixed.items()]
    if problem.variables:
        bounds = phrase(
            "bounds default to the tested range; or write {example}", example="{ min = 1, max = 5, step = 0.5 }"
        )
        lines += ["", _noted("[variables]", bounds)]
        lines += [_noted(_open_range(key), tested[key]) for key in problem.variables]
    if problem.derived:
        lines += ["", _noted("[derived]", phrase("recomputed from the other inputs"))]
        lines += [_noted(_entry(key, formula), tested[key]) for key, formula in problem.derived.items()]
    lines += ["", "[minimize]"]
    lines.append(_noted(_entry("cost", problem.minimize["cost"]), phrase("replace each 1.0 with your price")))
    if not model.schema.target.levels:
        lines += ["", _noted("# [maximize]", phrase("a second objective gives a front, ranked by TOPSIS"))]
        lines.append(f"# {_entry('strength', model.schema.target.key)}")
    return "\n".join(lines) + "\n"

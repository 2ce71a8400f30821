"""Between the Design form and a problem file, both ways."""

import re
import tomllib

import tomli_w

from groundfit.core.errors import InputError
from groundfit.core.schema import Column
from groundfit.designs.forms import read_form
from groundfit.designs.problem import Problem
from groundfit.messages import Option
from groundfit.model.model import Model
from groundfit.service.projects.contents import Values
from groundfit.web.desk import Desk
from groundfit.web.forms.form import Answers, mapping_in, number_in, rows_in
from groundfit.web.forms.numbers import as_typed, read_for
from groundfit.web.pages import shared
from groundfit.web.pages.design_form import derived_of, inputs_of, limit_rows, models_of, predictions_of

_NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
_LIMIT = re.compile(rf"(\w+)(?:\((\w+) ?= ?({_NUMBER})\))? ?([<>]=) ?({_NUMBER})")
_PRICED = re.compile(rf"({_NUMBER}) ?\* ?(\w+)")
_BY_MASS = re.compile(rf"(\w+) ?/ ?({_NUMBER})")


def _limit(models: list[Model], row: Answers) -> str:
    quantity, value = str(row["quantity"]), row["value"]
    if isinstance(value, str):  # a ratio
        column = (inputs_of(models) | {model.schema.target.key: model.schema.target for model in models}).get(quantity)
        value = read_for(column or Column(quantity, quantity), value, "limits")
    if "age" in row:
        owners = [model for model in models if quantity in predictions_of([model]) and model.schema.age]
        if not owners:
            raise InputError(
                "no_age", "{name} does not depend on age.", "Leave its age empty.", field="limits", name=quantity
            )
        quantity += f"({owners[0].schema.age}={row['age']:.12g})"
    return f"{quantity} {row['sense']} {value:.12g}"


def _per_input(cells: Answers, section: str) -> dict[str, float]:
    numbers = {name: number_in(cells, name) for name in cells if name.startswith(f"{section}.")}
    return {name.partition(".")[2]: number for name, number in numbers.items() if number is not None}


def _fills(models: list[Model], cells: Answers) -> str:
    densities = _per_input(cells, "densities")
    for key, column in inputs_of(models).items():
        if column.unit == "kg/m3" and f"densities.{key}" in cells and key not in densities:
            raise InputError(
                "density_needed", "Give the density of {name}.", field=f"densities.{key}", name=column.header
            )
    for key, density in densities.items():
        if density < 100:
            raise InputError("density_unit", "A density is in kg/m3: that of water is 1000.", field=f"densities.{key}")
    if not densities:
        raise InputError("density_needed", "Give the density of each ingredient.", field="fills")
    return " + ".join(f"{key}/{as_typed(density)}" for key, density in densities.items()) + " == 1"


def _objectives(models: list[Model], answers: Answers) -> dict[str, dict[str, str]]:
    aim = answers["aim"]
    result = str(answers.get("result") or next(iter(predictions_of(models))))
    prices = _per_input(mapping_in(answers, "variables"), "prices")
    objectives: dict[str, dict[str, str]] = {"minimize": {}, "maximize": {}}
    if aim in ("cost", "trade"):
        if not prices:
            raise InputError(
                "no_price", "Give a price for at least one input.", "Or choose another aim.", field="variables"
            )
        objectives["minimize"]["cost"] = " + ".join(f"{as_typed(price)}*{key}" for key, price in prices.items())
    if aim in ("trade", "most", "least"):
        objectives["minimize" if aim == "least" else "maximize"][result] = result
    return objectives


def _own_part(answers: Answers) -> Answers:
    try:
        own = tomllib.loads(str(answers.get("problem", "")))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            "invalid_toml",
            "{path} is not valid TOML: {cause}.",
            "Use straight quotes round text, and a decimal point in numbers.",
            path=Option("problem"),
            cause=str(error),
        ) from None
    if "models" in own:
        raise InputError(
            "models_by_path",
            "The app does not follow a problem's paths to other models.",
            "Delete the entry 'models', open each with the bar above, and tick it under {option.more_models}.",
            field="problem",
        )
    return own


def to_problem(models: list[Model], answers: Answers) -> Problem:
    """What the user wrote as TOML is added to what the form gives, and wins where both speak."""
    cells, own = mapping_in(answers, "variables"), _own_part(answers)
    placed = {key for section in ("fixed", "variables", "derived") for key in mapping_in(own, section)}
    derived = {key: formula for key, formula in derived_of(models).items() if key not in placed}
    fixed, variables = {}, {}
    for key in inputs_of(models):
        if key in placed or key in derived:
            continue
        span = {end: cells.get(f"variables.{key}.{end}") for end in ("min", "max", "step")}
        span = {end: value for end, value in span.items() if value is not None}
        if cells[f"fixed.{key}"] is None:
            variables[key] = span
        elif span:
            raise InputError(
                "fixed_and_bounded", "An input is either fixed or bounded.", "Empty one of them.", field=f"fixed.{key}"
            )
        else:
            fixed[key] = cells[f"fixed.{key}"]
    source = shared.source_of(models[0])
    if source and cells[f"fixed.{source.key}"]:
        fixed[source.key] = cells[f"fixed.{source.key}"]

    limits = [_limit(models, row) for row in rows_in(answers, "limits")]
    limits += [line.strip() for line in str(answers.get("constraints", "")).splitlines() if line.strip()]
    if answers["fills"]:
        limits.append(_fills(models, cells))
    content: Answers = {"fixed": fixed, "variables": variables, "derived": derived, **_objectives(models, answers)}
    content |= {"constraints": limits, "extrapolate": answers["extrapolate"]}
    content["confidence"] = answers.get("confidence", Problem().confidence)
    for name, value in own.items():
        if isinstance(value, dict):
            content[name] = mapping_in(content, name) | value
        else:
            content[name] = [*limits, *value] if name == "constraints" and isinstance(value, list) else value
    if answers["aim"] == "cost" and not (limits or own):
        raise InputError("no_limits", "Give at least one limit, such as the strength needed.", field="limits")
    return read_form(Problem, content)[0]


def to_toml(problem: Problem) -> str:
    """The confidence is always written, since its default depends on the method."""
    return tomli_w.dumps({"confidence": problem.confidence} | problem.model_dump(exclude_defaults=True))


def _terms(pattern: re.Pattern[str], text: str) -> list[tuple[str, ...]]:
    """The terms of a sum, if every one has this pattern."""
    matches = [pattern.fullmatch(term.strip()) for term in text.split(" + ")]
    return [match.groups() for match in matches if match] if all(matches) else []


def _take_inputs(models: list[Model], problem: Problem, rest: Answers) -> Values:
    values: Values = {}
    source = shared.source_of(models[0])
    if source:
        values[f"fixed.{source.key}"] = str(mapping_in(rest, "fixed").pop(source.key, ""))
    for key, column in inputs_of(models).items():
        span = problem.variables.get(key)
        if key in derived_of(models):
            if problem.derived.get(key) == derived_of(models)[key]:
                del mapping_in(rest, "derived")[key]
        elif key in problem.fixed:
            value = mapping_in(rest, "fixed").pop(key)
            values[f"fixed.{key}"] = as_typed(value) if isinstance(value, float) else str(value)
        elif span and not span.values and not (column.levels and span.model_fields_set):
            del mapping_in(rest, "variables")[key]
            values[f"fixed.{key}"] = ""
            values |= {f"variables.{key}.{end}": as_typed(at) for end, at in span.model_dump(exclude_none=True).items()}
    return values


def _take_limits(models: list[Model], problem: Problem, priceable: set[str]) -> Values:
    control = limit_rows(models)
    quantities = {*predictions_of(models), *(key for key, column in inputs_of(models).items() if not column.levels)}
    ages = {None, *(model.schema.age for model in models)}
    values: Values = {}
    rows, others = [], []
    for text in problem.constraints:
        simple = _LIMIT.fullmatch(text.strip())
        volumes = _terms(_BY_MASS, text.removesuffix(" == 1")) if text.endswith(" == 1") else []
        masses = {key for key in priceable if inputs_of(models)[key].unit == "kg/m3"}
        if simple and simple[1] in quantities and simple[2] in ages:
            rows.append({"quantity": simple[1], "age": simple[3] or "", "sense": simple[4], "value": simple[5]})
        elif volumes and "fills" not in values and masses <= {key for key, _ in volumes} <= priceable:
            values |= {"fills": "yes", **{f"densities.{key}": density for key, density in volumes}}
        else:
            others.append(text)
    return values | control.filled(rows) | {"constraints": "\n".join(others)}


def _take_aim(models: list[Model], problem: Problem, priceable: set[str], rest: Answers) -> Values:
    values: Values = {"aim": "own"}
    prices = _terms(_PRICED, problem.minimize.get("cost", ""))
    keys = [key for _, key in prices]
    if prices and set(keys) <= priceable and len(set(keys)) == len(keys):
        del mapping_in(rest, "minimize")["cost"]
        values |= {"aim": "cost", **{f"prices.{key}": price for price, key in prices}}
    for name in predictions_of(models):
        if problem.maximize.get(name) == name:
            del mapping_in(rest, "maximize")[name]
            return values | {"aim": "trade" if values["aim"] == "cost" else "most", "result": name}
    return values


def open_problem(desk: Desk, name: str) -> Values:
    """The form's values for a problem file. What has no control of its own goes into the TOML box."""
    further = {name: value for name, value in desk.values("design").items() if name == "more_models"}
    models = models_of(desk, further)
    problem, _ = read_form(Problem, desk.project.folder / name)
    if not (problem.minimize or problem.maximize):
        raise InputError(
            "no_objective", "{name} has no objective.", "Add one under [minimize] or [maximize].", name=name
        )
    if problem.method == "weighted-sum" and "confidence" not in problem.model_fields_set:
        problem = problem.model_copy(update={"confidence": "mean"})
    rest: Answers = problem.model_dump(exclude_defaults=True, exclude={"constraints", "extrapolate"})
    ages = {model.schema.age for model in models}
    priceable = {
        key for key, c in inputs_of(models).items() if not c.levels and key not in {*derived_of(models), *ages}
    }

    values: Values = {**further, "extrapolate": "yes" if problem.extrapolate else ""}
    if isinstance(problem.confidence, float):
        values["confidence"] = as_typed(100 * problem.confidence)
        rest.pop("confidence", None)
    values |= _take_inputs(models, problem, rest)
    values |= _take_limits(models, problem, priceable)
    values |= _take_aim(models, problem, priceable, rest)
    return values | {"problem": tomli_w.dumps({entry: value for entry, value in rest.items() if value != {}})}

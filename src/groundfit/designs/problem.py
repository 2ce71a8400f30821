"""A design problem as validated data, and the template that starts one."""

import json
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StrictInt, ValidationError

from groundfit.errors import InputError, unknown
from groundfit.files import decode, read_bytes
from groundfit.model import Model
from groundfit.schema import Label, parse_header

Number = Annotated[float, Field(ge=-1e60, le=1e60)]
Value = StrictInt | StrictFloat | str


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Range(Strict):
    min: Number | None = None
    max: Number | None = None
    step: Annotated[Number, Field(ge=1e-12)] | None = None
    values: Annotated[list[Value], Field(min_length=1)] | None = None


class Problem(Strict):
    confidence: Annotated[float, Field(ge=0.5, lt=1)] | Literal["mean"] = 0.9
    constraints: Annotated[list[str], Field(max_length=100)] = []
    method: Literal["pareto", "weighted-sum"] = "pareto"
    extrapolate: bool = False
    models: list[str] = []
    fixed: dict[str, Value] = {}
    variables: dict[str, Range] = {}
    derived: dict[str, str] = {}
    minimize: dict[str, str] = {}
    maximize: dict[str, str] = {}
    weights: dict[str, Annotated[Number, Field(ge=0)]] = {}


Form = TypeVar("Form", bound=Strict)


def read_form(form: type[Form], source: Any) -> tuple[Form, str]:
    """A TOML file, or the same content as a dict, checked against `form`; and its name for messages."""
    if isinstance(source, form):
        return source, "the problem"
    is_file = isinstance(source, str | os.PathLike)
    name = str(source) if is_file else "the problem"
    try:
        content = (
            tomllib.loads(
                decode(read_bytes(source, 1), source).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
            )
            if is_file
            else source
        )
        return form.model_validate(content), name
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{name} is not valid TOML: {error}. Use straight quotes round text, and a decimal point in numbers."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        path = [
            str(part)
            for part in first["loc"]
            if not str(part).startswith(("constrained-", "literal[", "list[", "function-"))
        ]
        if first["type"] != "extra_forbidden":
            raise InputError(
                f"{name}: {'.'.join(path) or 'its content'}: {first['msg'].lower()}, not {first['input']!r:.60}."
            ) from None
        inner = [
            field for kind in Strict.__subclasses__() if kind.__name__.endswith("Range") for field in kind.model_fields
        ]
        choices = list(form.model_fields if len(path) == 1 else dict.fromkeys(inner))
        raise InputError(f"{name}: {'.'.join(path)}: {unknown('option', path[-1], choices)}") from None


def read_problem(source: Any) -> tuple[Problem, str]:
    problem, name = read_form(Problem, source)
    if isinstance(source, str | os.PathLike):
        problem = problem.model_copy(update={"models": [str(Path(source).parent / path) for path in problem.models]})
    return problem, name


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(k)} = {_toml(v)}" for k, v in value.items()) + " }" if value else "{}"
    return json.dumps(value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if name.isascii() and name.replace("_", "a").isalnum() else _toml(name)


def to_toml(problem: Problem) -> str:
    content = problem.model_dump(exclude_defaults=True)
    lines = [f"{key} = {_toml(value)}" for key, value in content.items() if not isinstance(value, dict)]
    for section, entries in content.items():
        if isinstance(entries, dict):
            lines += ["", f"[{section}]", *(f"{_key(key)} = {_toml(value)}" for key, value in entries.items())]
    return "\n".join(lines) + "\n"


def probability_name(label: Label) -> str:
    return parse_header(f"p {label}".replace("-", " minus " if not isinstance(label, str) else " "))[0]


def starting_problem(model: Model, derived: dict[str, str]) -> Problem:
    """Minimise a cost with unit prices under a limit that half the tests meet, at the usual age."""
    X, schema = model.domain.tests, model.schema
    fixed: dict[str, Any] = {}
    for column, values in zip(schema.inputs, X.T):
        distinct, times = np.unique(values[~np.isnan(values)], return_counts=True)
        if column.key == schema.age or len(distinct) == 1:
            usual = 28.0 if 28 in distinct else float(distinct[times.argmax()])
            fixed[column.key] = column.levels[int(usual)] if column.levels else usual
    free = [column for column in schema.inputs if column.key not in fixed and column.key not in derived]
    if schema.target.levels:
        limit = f"{probability_name(schema.target.levels[-1])} >= 0.8"
    else:
        limit = f"{schema.target.key} >= {float(f'{np.median(model.results):.2g}'):g}"
    return Problem(
        confidence=model.level(None),
        constraints=[limit],
        fixed=fixed,
        variables={column.key: Range() for column in free},
        derived=derived,
        minimize={"cost": " + ".join(f"1.0*{column.key}" for column in free if not column.levels) or "0"},
    )


def annotated_toml(model: Model, problem: Problem) -> str:
    notes = {
        "confidence": "the chance that a new test result meets each limit on a predicted quantity",
        "constraints": 'replace with your own; add others, such as "water/1000 + solids/2700 == 1"',
        "[fixed]": "move here whatever you cannot choose",
        "[variables]": "bounds default to the tested range; or write { min = 1, max = 5, step = 0.5 }",
        "[derived]": "recomputed from the other inputs",
        "cost": "replace each 1.0 with your price",
    }
    for column, low, high in zip(model.schema.inputs, model.domain.low, model.domain.high):
        tested = ", ".join(map(str, column.levels)) or f"{low:g} to {column.show(high)}"
        notes[_key(column.key)] = f"tested: {tested}"
    lines = to_toml(problem.model_copy(update={"confidence": 0.9})).splitlines()
    lines = [f"confidence = {problem.confidence}", *lines]
    commented = (f"{line}  # {notes[name]}" if (name := line.split(" = ")[0]) in notes else line for line in lines)
    closing = [
        "",
        "# [maximize]  # a second objective gives a front, ranked by TOPSIS",
        f'# strength = "{model.schema.target.key}"',
    ]
    return "\n".join([*commented, *([] if model.schema.target.levels else closing)]) + "\n"

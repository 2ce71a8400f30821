"""From each released format to the next. A step rewrites the manifest's JSON, and knows none of today's classes."""

import ast
import re
from collections.abc import Callable
from typing import TypeAlias

Json: TypeAlias = "dict[str, Json] | list[Json] | str | int | float | bool | None"

_WORDS_OF_1 = {
    "Blend": "blend",
    "Chain": "chain",
    "Column": "column",
    "Domain": "domain",
    "Encoded": "encoded",
    "Encoder": "encoder",
    "Intervals": "intervals",
    "Kernel": "kernel",
    "Linear": "linear",
    "Neighbours": "neighbours",
    "Network": "network",
    "NeverNegative": "never_negative",
    "Odds": "class_calibration",
    "Probabilities": "probabilities",
    "Quantiles": "quantiles",
    "Ramps": "ramps",
    "Rescaled": "rescaled",
    "Schema": "schema",
    "SideBySide": "side_by_side",
    "Spread": "spread",
    "Trees": "trees",
    "Votes": "votes",
}
_QUESTIONS_OF_1 = {"a new case": "new_case", "a new mix, at any age": "new_mix", "a tested mix at a new age": "new_age"}
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def entries(node: Json) -> dict[str, Json]:
    """A node that must be a JSON object."""
    if not isinstance(node, dict):
        raise TypeError(type(node).__name__)
    return node


def _rename_parts(node: Json, words: dict[str, str]) -> Json:
    match node:
        case {"type": str(word), "fields": fields}:
            return {"type": words[word], "fields": _rename_in_each(fields, words)}
        case {"map": items}:
            return {"map": _rename_in_each(items, words)}
        case {"tuple": items}:
            return {"tuple": _rename_parts(items, words)}
        case list():
            return [_rename_parts(item, words) for item in node]
    return node


def _rename_in_each(node: Json, words: dict[str, str]) -> dict[str, Json]:
    return {key: _rename_parts(item, words) for key, item in entries(node).items()}


def _question_of_1(sentence: str) -> tuple[str, tuple[str, ...]]:
    """The kind of question and its sites' headers. Format 1 held one of four English phrases."""
    if sentence in _QUESTIONS_OF_1:
        return _QUESTIONS_OF_1[sentence], ()
    return "new_site", tuple(ast.literal_eval(header) for header in _QUOTED.findall(sentence))


def _from_1(model: Json) -> Json:
    """Class names become words, and the map `about` becomes a provenance whose question is data."""
    parts = _rename_in_each(entries(model)["map"], _WORDS_OF_1)
    about = entries(entries(parts.pop("about"))["map"])
    kind, sites = _question_of_1(str(about["question"]))
    about["question"] = {"type": "question", "fields": {"kind": kind, "sites": {"tuple": list(sites)}}}
    parts["provenance"] = {"type": "provenance", "fields": about}
    return parts


def _from_2(model: Json) -> Json:
    """A number's conformal intervals and its process for designs are dropped. Loading learns its distribution anew."""
    parts = entries(model)
    if entries(parts["calibration"])["type"] == "intervals":
        return parts | {"calibration": None, "site_calibration": None, "process": None}
    return parts


# Each step, by the version that it reads.
STEPS: dict[int, Callable[[Json], Json]] = {1: _from_1, 2: _from_2}
VERSION = max(STEPS) + 1


def migrate(model: Json, version: int) -> Json:
    """A manifest's model, brought from `version` to the present format."""
    for step in range(version, VERSION):
        model = STEPS[step](model)
    return model

"""The Plan page: a first programme of tests."""

import re
from functools import partial

import tomli_w

from groundfit.core.errors import InputError
from groundfit.core.schema import Column, name_columns
from groundfit.messages import phrase, tr
from groundfit.service.events import Origin
from groundfit.service.projects.contents import Values
from groundfit.service.projects.runs import Draft
from groundfit.service.requests.design import Plan
from groundfit.web import results
from groundfit.web.desk import Desk
from groundfit.web.forms.compounds import Rows
from groundfit.web.forms.controls import Choice, Number, NumberOrRatio, Text, Whole
from groundfit.web.forms.form import Answers, Form, Group, rows_in
from groundfit.web.forms.numbers import half_width, read_for, read_list
from groundfit.web.page import Page, Task, draft_of, named_by_content
from groundfit.web.pages import shared

_WIDTHS = {"name": "28%", "listed": "19%"}


def _form(desk: Desk, values: Values) -> Form:
    columns = [
        Text("name", tr("Name and unit"), required=True),
        NumberOrRatio("min", tr("Least")),
        NumberOrRatio("max", tr("Most")),
        Whole("levels", tr("Levels"), hint="3"),
        Number("step", tr("Step")),
        Text("listed", tr("Or a list"), hint="7; 28"),
    ]
    methods = {
        "": tr("Automatic"),
        "orthogonal": tr("Orthogonal array"),
        "factorial": tr("Full factorial"),
        "latin": tr("Latin hypercube"),
    }
    advice = tr("Give a range, or list the levels with semicolons between. Cells can be pasted from a spreadsheet.")
    programme = [
        Choice("method", tr("Layout"), options=methods),
        Whole("runs", tr("Runs"), hint=tr("Automatic")),
        Whole("replicates", tr("Replicates"), default="1"),
        Text("results", tr("Results to measure"), hint="UCS (MPa); Slump (mm)", wide=True),
        shared.reference(desk.files("cases", "tests")),
    ]
    factors = Rows("factors", tr("Factors"), columns=columns, start=3, required=True, help=advice, widths=_WIDTHS)
    return Form([Group("", [factors]), Group(tr("The programme"), programme), shared.more(shared.seed())])


def _level(text: str, column: Column) -> float | str | None:
    """A list's item is a number if it starts like one and is nothing else."""
    return read_for(column, text, "factors") if re.fullmatch(r"[-+\d.,: ]+", half_width(text)) else text


def _factor(row: Answers) -> object:
    (column,) = name_columns([str(row["name"])])
    span = {part: value for part, value in row.items() if part not in ("name", "listed")}
    span = {
        part: read_for(column, value, "factors") if isinstance(value, str) else value for part, value in span.items()
    }
    if "listed" in row and not span:
        return [_level(item, column) for item in read_list(str(row["listed"]), "factors")]
    if "listed" in row or not {"min", "max"} <= set(span):
        raise InputError(
            "factor_levels", "{name} needs either a least and a most, or a list.", field="factors", name=row["name"]
        )
    return span


def _in_order(factors: Answers) -> str:
    """As dotted keys, since tomli-w would move every range after every list."""
    lines = []
    for name, factor in factors.items():
        text = tomli_w.dumps({name: factor})
        if isinstance(factor, dict):
            section, *entries = text.strip().split("\n")
            text = "".join(f"{section[1:-1]}.{entry}\n" for entry in entries)
        lines.append(text)
    return "".join(lines)


def _draft(desk: Desk, answers: Answers) -> Draft:
    rows = rows_in(answers, "factors")
    factors = {str(row["name"]): _factor(row) for row in rows}
    if len(factors) < len(rows):
        raise InputError("factor_twice", "Two factors have one name.", "Rename one.", field="factors")
    content = {name: value for name, value in answers.items() if name not in ("factors", "reference")}
    if "results" in answers:
        content["results"] = read_list(str(answers["results"]), "results")
    name, inputs = named_by_content("factors", f"{tomli_w.dumps(content)}\n[factors]\n{_in_order(factors)}")
    origin = Origin(reference=str(answers.get("reference", "")))
    return draft_of(Plan, {"factors": name, "reference": answers.get("reference")}, origin, inputs, "programme.xlsx")


PAGE = Page(
    "plan",
    phrase("Plan tests"),
    phrase("Write a first test programme, in a random run order."),
    _form,
    (Task("plan", phrase("Plan"), _draft, partial(results.show_rows, name="runs")),),
    wide=True,
)

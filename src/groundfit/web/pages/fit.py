"""The Fit page: one model, or several compared."""

from dataclasses import replace

from groundfit.core.errors import InputError
from groundfit.learn.optimisers.driver import METHODS
from groundfit.learn.recipes import FAMILIES, RECIPES
from groundfit.messages import Message, phrase, tr
from groundfit.service.pairs import read_pairs
from groundfit.service.projects.contents import Values
from groundfit.service.projects.runs import Draft
from groundfit.service.request import fields_of
from groundfit.service.requests.fit import Compare, Fit
from groundfit.web.desk import Desk
from groundfit.web.forms.compounds import Each, Rows
from groundfit.web.forms.controls import Choice, Control, Several, Text, Tick, Whole
from groundfit.web.forms.form import Answers, Form, Group, mapping_in, rows_in, texts_in
from groundfit.web.forms.state import text_of
from groundfit.web.page import Page, Task, draft_of
from groundfit.web.pages import data, shared

_FAMILIES: tuple[tuple[Message, dict[str, Message]], ...] = (
    (phrase("Recommended"), {"auto": phrase("Automatic blend (auto)")}),
    (
        phrase("Smooth"),
        {
            "gp": phrase("Gaussian process (gp)"),
            "bp": phrase("BP neural network (bp)"),
            "svm": phrase("Support vector machine (svm)"),
        },
    ),
    (
        phrase("Trees"),
        {
            "rf": phrase("Random forest (rf)"),
            "extra-trees": phrase("Extra trees (extra-trees)"),
            "boosting": phrase("Gradient boosting (boosting)"),
            "xgboost": phrase("XGBoost (xgboost)"),
            "lightgbm": phrase("LightGBM (lightgbm)"),
            "dt": phrase("Decision tree (dt)"),
        },
    ),
    (
        phrase("Simple"),
        {
            "linear": phrase("Linear model (linear)"),
            "knn": phrase("Nearest neighbours (knn)"),
            "baseline": phrase("The average (baseline)"),
        },
    ),
)
_SEARCHES = {
    "ga": phrase("Genetic algorithm (GA)"),
    "pso": phrase("Particle swarm (PSO)"),
    "ga-pso": phrase("Genetic swarm (GA-PSO)"),
    "ssa": phrase("Sparrow search (SSA)"),
    "issa": phrase("Improved sparrow (ISSA)"),
    "bas": phrase("Beetle antennae (BAS)"),
    "levy-bas": phrase("Levy beetle (Levy-BAS)"),
    "woa": phrase("Whale optimisation (WOA)"),
    "gwo": phrase("Grey wolf (GWO)"),
    "random": phrase("Random search"),
}


def _families() -> tuple[dict[str, str], dict[str, str]]:
    """Their names, and the heading that each group starts with."""
    names = {key: str(name) for _, group in _FAMILIES for key, name in group.items() if key in FAMILIES}
    headings = {next(iter(group)): str(title) for title, group in _FAMILIES}
    return names | {key: key for key in FAMILIES if key not in names}, headings


def _searches() -> dict[str, str]:
    return {key: str(_SEARCHES.get(key, key)) for key in METHODS}


def _is_tunable(family: str) -> bool:
    return f"random-{family}" in RECIPES


def _recipe_name(family: object, search: object) -> str:
    return f"{search}-{family}" if search and _is_tunable(str(family)) else str(family)


def _settings(values: Values) -> Control:
    recipe = RECIPES.get(_recipe_name(text_of(values, "model", "auto"), text_of(values, "search")))
    defaults = recipe.settings if recipe else {}
    entries = [Text(name, name, hint=_as_hint(value)) for name, value in defaults.items()]
    return Each("settings", tr("The model's settings"), entries=entries)


def _as_hint(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return tr("Automatic") if value is None else str(value).lower()


def _shapes(inputs: dict[str, str]) -> list[Control]:
    advice = tr("Unless the tests show otherwise, strength does not fall with age or binder.")
    return [
        Several("increasing", tr("Never falls with"), options=inputs),
        Several("decreasing", tr("Never rises with"), options=inputs),
        Several("free", tr("May fall with"), options={"all": tr("Any"), **inputs}, wide=True, help=advice),
    ]


def _inputs(desk: Desk) -> dict[str, str]:
    try:
        return shared.headers(column for column in data.read_table(desk).data.schema.inputs if not column.levels)
    except InputError:  # the button says why
        return {}


def form(desk: Desk | None, values: Values) -> Form:
    """With no desk, it is only for its labels."""
    inputs = _inputs(desk) if desk else {}
    tables = {name: name for name in desk.files("cases", "tests") if name != desk.contents.table} if desk else {}
    names, headings = _families()
    comparing = text_of(values, "mode") == "compare"
    tunable = {key: name for key, name in names.items() if _is_tunable(key)}
    modes = {"fit": tr("Fit one model"), "compare": tr("Compare several")}
    advice = tr("Most tables need only the automatic blend.")
    model = Choice("model", tr("Model"), options=names, headings=headings, wide=True, help=advice)
    search = Choice("search", tr("Tuned by"), options={"": tr("No search"), **_searches()}, wide=True)
    hybrids = [
        Choice("model", tr("Model"), options={"": "", **tunable}, required=True),
        Choice("search", tr("Tuned by"), options={"": "", **_searches()}, required=True),
    ]
    several = [
        Several("models", tr("Models"), options=names, headings=headings, hint=tr("The main families"), wide=True),
        Rows("hybrids", tr("Tuned models"), columns=hybrids, help=tr("The winner is saved, and put in use.")),
    ]
    validation = [
        Whole("folds", tr("Folds"), hint=tr("Automatic")),
        Whole("repeats", tr("Repeats"), hint=tr("Automatic")),
        shared.seed(),
        shared.cores(),
        *shared.figures(desk),
    ]
    groups = [
        Group("", [Choice("mode", tr("What to do"), options=modes, wide=True)]),
        Group(tr("The model"), [model], shown=not comparing),
        Group("", [search], shown=not comparing and model.typed(values) in tunable),
        Group(
            "",
            [shared.reference(tables), Tick("learning_curve", tr("Find whether more tests would help"))],
            shown=not comparing,
        ),
        Group(tr("The models"), several, shown=comparing),
        Group("", [Tick("keep_slips", tr("Keep results that look like typing slips")), shared.for_paper()]),
        Group(tr("Physical sense"), _shapes(inputs), folded=True),
        Group(tr("Settings"), [_settings(values)], folded=True, shown=not comparing and _has_settings(values)),
        shared.more(*validation),
    ]
    return Form(groups)


def _has_settings(values: Values) -> bool:
    return any(_settings(values).parts(values))


def _draft(desk: Desk, answers: Answers) -> Draft:
    origin = data.origin(desk, str(answers.get("reference", "")))
    fields = data.reading_fields(desk) | shared.commas(answers, "figures")
    if answers["mode"] == "compare":
        hybrids = [_recipe_name(row["model"], row["search"]) for row in rows_in(answers, "hybrids")]
        fields["models"] = ",".join(dict.fromkeys([*texts_in(answers, "models"), *hybrids])) or None
    else:
        settings = next(field for field in fields_of(Fit) if field.name == "settings")
        typed = [f"{name}={text}" for name, text in mapping_in(answers, "settings").items()]
        fields["settings"] = read_pairs(settings, typed)
        fields["model"] = _recipe_name(answers["model"], answers.get("search"))
    draft = draft_of(Compare if answers["mode"] == "compare" else Fit, fields, origin)
    return replace(draft, fits=desk.contents.reading)


PAGE = Page(
    "fit",
    phrase("Fit"),
    phrase("Learn from the table, and score the model on tests that it has not seen."),
    form,
    (Task("fit", phrase("Fit"), _draft),),
    needs="table",
)

"""A methods paragraph, written from what really ran."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from groundfit import __version__
from groundfit.core.schema import percent, show_number
from groundfit.messages import Listing, Message, count, listing, phrase, tr
from groundfit.report.kinds import rests_on_simulated_data
from groundfit.report.references import OF_FAMILY, OF_OPTIMISER, OF_PAPER, Bibliography
from groundfit.report.styling import name_of

if TYPE_CHECKING:
    from groundfit.analysis.compare import Comparison
    from groundfit.analysis.fit import Study
    from groundfit.analysis.several import Studies
    from groundfit.designs.problem import Problem
    from groundfit.designs.solve import Design
    from groundfit.learn.recipes import Recipe
    from groundfit.model.model import Model
    from groundfit.papers.reproduce import Reproduction
    from groundfit.tables.dataset import Dataset
    from groundfit.validation.crossval import OutOfFold


def _in_full(items: Sequence[object], separator: str = ", ") -> Listing:
    return listing(items, len(items), separator)


def _software() -> Message:
    libraries = [f"{name} {version(name)}" for name in ("numpy", "scipy", "numba", "scikit-learn")]
    return Message(
        "methods_software",
        "The software was groundfit {version} ({libraries}).",
        version=__version__,
        libraries=_in_full(libraries),
    )


def show_span(value: object, as_range: bool = True) -> str:
    """A setting or, in a search's space, a range or a list of choices."""
    if isinstance(value, tuple) and len(value) == 2 and as_range:
        return tr("{low} to {high}", low=show_span(value[0]), high=show_span(value[1]))
    if isinstance(value, tuple | list):
        return "{" + ", ".join(show_span(item, False) for item in value) + "}" if as_range else str(list(value))
    if isinstance(value, Mapping):
        return "(" + "; ".join(f"{name}: {show_span(span)}" for name, span in value.items()) + ")"
    return show_number(value) if isinstance(value, float) else str(value)


def _assignments(values: Mapping[str, object]) -> Listing:
    shown = {name: show_span(value, as_range=False) for name, value in values.items()}
    return _in_full([phrase("{name} = {value}", name=name, value=value) for name, value in shown.items()])


def _title(recipe: Recipe, cited: Bibliography) -> Message:
    from groundfit.learn.optimisers.driver import METHODS

    title, library = recipe.family.title, recipe.family.library
    if library:
        title = phrase("{model}, version {version}", model=title, version=import_module(library.module).__version__)
    if works := OF_FAMILY.get(recipe.family_name):
        title = phrase("{model} ({works})", model=title, works=cited.cite(*works))
    if not recipe.optimiser:
        return title
    if recipe.optimiser in OF_OPTIMISER:
        cited.cite(OF_OPTIMISER[recipe.optimiser])
    return phrase("{model}, tuned by {optimiser}", model=title, optimiser=METHODS[recipe.optimiser].title)


def _directions(recipe: Recipe, data: Dataset) -> Iterator[Message]:
    trends: dict[bool, list[Message]] = {True: [], False: []}
    for direction in recipe.directions:
        name = name_of(data.schema.inputs[direction.position])
        if direction.sign > 0:
            trends[direction.required].append(phrase("non-decreasing in {input}", input=name))
        else:
            trends[direction.required].append(phrase("non-increasing in {input}", input=name))
    if trends[True]:
        yield Message("methods_monotone", "It was constrained to be {trends}.", trends=_in_full(trends[True]))
    if trends[False]:
        yield Message(
            "methods_presumed",
            "It was kept {trends}, except where its training rows contradicted that.",
            trends=_in_full(trends[False]),
        )


def _model(recipe: Recipe, data: Dataset, cited: Bibliography) -> Iterator[Message]:
    title = _title(recipe, cited)
    if settings := recipe.settings_used(data.sample):
        shown = _assignments(settings)
        yield Message(
            "methods_model", "{model} is {title} [{settings}].", model=recipe.name, title=title, settings=shown
        )
    else:
        yield Message("methods_model", "{model} is {title}.", model=recipe.name, title=title)
    yield from _directions(recipe, data)


def _bounds(data: Dataset) -> Iterator[Message]:
    if data.censored is not None and data.censored.any():
        yield Message(
            "methods_bounds",
            "Of the results, {number:,} were known only as bounds. Each fit replaced them by their expected values "
            "beyond the bound, and a score counts them only where the prediction breaks the bound.",
            number=int((data.censored != 0).sum()),
        )


def _validation(data: Dataset, held: OutOfFold, seed: int, cited: Bibliography) -> Iterator[Message]:
    from groundfit.analysis.slips import slips_in_methods

    yield from slips_in_methods(data)
    yield Message(
        "methods_validation",
        "The {total:,} rows of {inputs} formed {groups:,} groups, so that replicates and re-rounded copies stayed "
        "together and the score is for {question}. Errors were estimated by grouped {folds}-fold cross-validation "
        "({repeats}, seed {seed}), with all filling, scaling and tuning done inside each training fold ({works}). "
        "Standard errors come from 200 bootstrap resamples of the groups.",
        total=len(data),
        inputs=count(len(data.schema.inputs), "input"),
        groups=data.sample.group_count,
        question=data.question,
        folds=int(held.folds.max()) + 1,
        repeats=count(len(held.folds), "repeat"),
        seed=seed,
        works=cited.cite("Varma and Simon 2006"),
    )
    yield from _bounds(data)


def _harder_tests(model: Model) -> Iterator[Message]:
    provenance, sites = model.provenance, model.site_map
    if sites and not provenance.site_scores:
        yield Message(
            "methods_few_sites",
            "The tests come from {sites}, too few to estimate the error at a new one.",
            sites=count(sites.count, "site"),
        )
    elif sites:
        yield Message(
            "methods_sites",
            "Its error at a new site was estimated by holding out whole sites ({sites}).",
            sites=count(sites.count, "site"),
        )
    if provenance.drift:
        yield Message(
            "methods_drift",
            "Results drifted with the date, so later tests were also predicted from the first 50, 60, 70 and 80% of "
            "the record, and its worse score and wider bounds were kept.",
        )


def _calibration(model: Model, cited: Bibliography) -> Iterator[Message]:
    if model.schema.target.levels:
        yield Message(
            "methods_calibration",
            "Class probabilities were calibrated on the out-of-fold predictions by one fitted power, and sets of "
            "plausible classes by conformal prediction ({works}), for each class alone.",
            works=cited.cite("Vovk et al. 2005"),
        )
        return
    yield Message(
        "methods_calibration",
        "Prediction intervals come from a Gaussian process on a Box-Cox transform of the target ({works}), with "
        "scatter between batches and between specimens. Its centre, its width and its tails were corrected by the "
        "model's out-of-fold errors, with one vote for each group.",
        works=cited.cite("Rasmussen and Williams 2006"),
    )
    if model.site_calibration and model.site_calibration is not model.calibration:
        yield Message("methods_site_intervals", "At a new site they were corrected by the errors of held-out sites.")


def _floor(predictors: Iterable[object]) -> Iterator[Message]:
    from groundfit.learn.predictors.outputs import NeverNegative

    if any(isinstance(predictor, NeverNegative) for predictor in predictors):
        yield Message("methods_floor", "No training result was negative, so negative predictions were raised to zero.")


def _final(model: Model, cited: Bibliography) -> Iterator[Message]:
    yield Message("methods_final", "The final model is {model}, trained on all rows.", model=model.name)
    if chosen := model.provenance.chosen:
        yield Message("methods_chosen", "On those rows it chose {settings}.", settings=_assignments(chosen))
    yield from _floor([model.predictor])
    if against := model.provenance.notes.get("against_sense"):
        names = [name_of(column) for column in model.schema.inputs if column.key in against]
        yield Message(
            "methods_contradicted", "Those rows contradicted the presumed trend in {inputs}.", inputs=_in_full(names)
        )
    yield from _harder_tests(model)
    yield from _calibration(model, cited)


def _study(study: Study, cited: Bibliography) -> Iterator[Message]:
    yield from _model(study.recipe, study.data, cited)
    yield from _validation(study.data, study.out_of_fold, study.model.provenance.seed, cited)
    yield from _final(study.model, cited)


def _studies(studies: Studies, cited: Bibliography) -> Iterator[Message]:
    yield Message("methods_several", "Each target had its own model, and all had the same folds.")
    for study in studies:
        sentences = _in_full(list(_study(study, cited)), " ")
        target = name_of(study.data.schema.target)
        yield Message("methods_target", "For {target}: {sentences}", target=target, sentences=sentences)


def _comparison(comparison: Comparison, cited: Bibliography) -> Iterator[Message]:
    for name, recipe in comparison.recipes.items():
        if name in comparison.out_of_fold:
            yield from _model(recipe, comparison.data, cited)
    yield from _validation(comparison.data, next(iter(comparison.out_of_fold.values())), comparison.seed, cited)
    yield Message(
        "methods_noise",
        "All models had the same folds. A difference under three paired standard errors is called noise, unless the "
        "error is over 1.5 times the lowest, and no tie ranks below a worse model.",
    )
    yield from _final(comparison.model, cited)


def _reproduction(result: Reproduction, cited: Bibliography) -> Iterator[Message]:
    run = result.run
    yield Message(
        "methods_split",
        "Following the published protocol ({works}), {training} rows trained each model and {testing} tested it "
        "(seed {seed}).",
        works=cited.cite(OF_PAPER[result.paper]),
        training=len(run.training),
        testing=len(run.testing),
        seed=result.seed,
    )
    yield from _bounds(run.data)
    for recipe in run.recipes.values():
        yield from _model(recipe, run.data, cited)
    yield from _floor(fit.predictor for fit in run.fits.values())
    if result.splits:
        yield Message("methods_splits", "Mean scores are over {splits} such splits.", splits=result.splits)
    if "nested" in result.table:
        yield Message(
            "methods_nested",
            "Nested scores come from grouped cross-validation, with all tuning inside each training fold ({works}).",
            works=cited.cite("Varma and Simon 2006"),
        )


def _explanations(cited: Bibliography) -> Message:
    return Message(
        "methods_explanations",
        "Shapley values ({shapley}) were estimated for every row against the whole table, from random orders of the "
        "inputs with control variates, and add up exactly to each prediction. Partial dependence ({dependence}) was "
        "averaged over the individual curves ({curves}) of up to 200 rows, and for pairs of inputs over up to 40. "
        "Both vary the inputs independently, so they describe the model and prove no cause.",
        shapley=cited.cite("Štrumbelj and Kononenko 2014", "Lundberg and Lee 2017"),
        dependence=cited.cite("Friedman 2001"),
        curves=cited.cite("Goldstein et al. 2015"),
    )


def _aim(problem: Problem) -> Message:
    aims = [phrase("minimize {name} = {formula}", name=name, formula=text) for name, text in problem.minimize.items()]
    aims += [phrase("maximize {name} = {formula}", name=name, formula=text) for name, text in problem.maximize.items()]
    return Message(
        "methods_aim",
        "The aim was to {aims}, subject to {limits}, with {fixed} fixed.",
        aims=_in_full(aims, "; "),
        limits=_in_full(problem.constraints, "; ") or phrase("no limit"),
        fixed=_assignments(problem.fixed) or phrase("nothing"),
    )


def _limits(problem: Problem) -> Message:
    if problem.confidence == "mean":
        return Message("methods_limits", "Limits on predicted quantities were set on the mean prediction.")
    return Message(
        "methods_limits",
        "Limits on predicted quantities were set on one-sided bounds at {confidence} confidence from a Gaussian "
        "process's posterior, with its doubt about the mean widened for the search, and checked against the "
        "cross-validated errors.",
        confidence=percent(problem.confidence),
    )


def _domain(problem: Problem) -> Message:
    if problem.extrapolate:
        return Message("methods_domain", "Designs could leave the tested domain.")
    return Message("methods_domain", "Designs were kept inside the tested domain.")


def _design(design: Design, cited: Bibliography) -> list[Message]:
    return [_aim(design.problem), _limits(design.problem), _domain(design.problem)]


# By the name of the result's class, so that a small job's report does not load the fitting libraries.
_WRITERS: dict[str, Callable[..., Iterable[Message]]] = {
    "Study": _study,
    "Studies": _studies,
    "ReferenceStudy": lambda study, cited: study.methods(),
    "Comparison": _comparison,
    "Reproduction": _reproduction,
    "Design": _design,
}


@runtime_checkable
class _Described(Protocol):
    def method_statements(self) -> list[Message]: ...


def methods(result: object, cited: Bibliography | None = None, explained: bool = False) -> Listing:
    """The sentences, which `str()` makes a paragraph of. `explained` adds those on a paper's explanations."""
    cited = cited or Bibliography()
    kinds = [kind.__name__ for kind in type(result).__mro__ if kind.__name__ in _WRITERS]
    sentences = list(_WRITERS[kinds[0]](result, cited)) if kinds else []
    if rests_on_simulated_data(result):
        sentences.insert(0, Message("methods_simulated", "The data are simulated, not measured."))
    if isinstance(result, _Described):
        sentences += result.method_statements()
    if explained:
        sentences.append(_explanations(cited))
    return _in_full([*sentences, _software()], " ")

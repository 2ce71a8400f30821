"""The one table of models. Command-line choices, menus and documents derive from it."""

from dataclasses import dataclass, field, replace

from groundfit.core.direction import Direction
from groundfit.core.errors import InputError, unknown
from groundfit.core.ordering import sort_sample
from groundfit.core.sample import Sample
from groundfit.learn import tuning
from groundfit.learn.censoring import expect_censored
from groundfit.learn.families import auto, classic, lightgbm, networks, svm, trees, xgboost
from groundfit.learn.families.family import Family, Fit
from groundfit.learn.optimisers.driver import METHODS
from groundfit.learn.predictors.encoding import Encoded
from groundfit.learn.settings import Check, Setting, Settings
from groundfit.messages import Message, phrase

FAMILIES: dict[str, Family] = {
    "auto": auto.AUTO,
    "baseline": classic.BASELINE,
    "linear": classic.LINEAR,
    "knn": classic.KNN,
    "dt": trees.TREE,
    "rf": trees.FOREST,
    "extra-trees": trees.EXTRA_TREES,
    "boosting": trees.BOOSTING,
    "xgboost": xgboost.XGBOOST,
    "lightgbm": lightgbm.LIGHTGBM,
    "svm": svm.SVM,
    "gp": auto.GP,
    "bp": networks.NETWORK,
}


@dataclass(frozen=True)
class Recipe:
    family_name: str
    optimiser: str | None = None
    given: Settings = field(default_factory=dict)  # the settings that differ from the defaults
    directions: tuple[Direction, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.optimiser}-{self.family_name}" if self.optimiser else self.family_name

    @property
    def family(self) -> Family:
        return FAMILIES[self.family_name]

    @property
    def title(self) -> Message:
        if not self.optimiser:
            return self.family.title
        return phrase("{model}, tuned by {optimiser}", model=self.family.title, optimiser=METHODS[self.optimiser].title)

    @property
    def settings(self) -> Settings:
        searching = {**tuning.DEFAULTS, **self.family.hybrid_defaults} if self.optimiser else {}
        return {**searching, **self.family.defaults, **self.given}

    @property
    def checks(self) -> dict[str, Check]:
        return {**tuning.CHECKS, **self.family.checks}

    def using(self, settings: Settings) -> "Recipe":
        for name in settings:
            if name not in self.settings:
                raise unknown(phrase("{name} setting", name=self.name), name, self.settings, field="settings")
        checked = {name: self.checks[name](name, value) for name, value in settings.items()}
        return replace(self, given={**self.given, **checked})

    def controls(self) -> tuple["Recipe", "Recipe"]:
        """What a search must beat to be worth its time: no search, and a random one with the same budget."""
        assert self.optimiser
        family, settings = self.family, self.settings
        fixed = {name: value for name, value in self.given.items() if name in family.defaults}
        random = replace(self, optimiser="random")
        settled = family.hybrid_settings(self.optimiser, settings)
        if settled != family.hybrid_settings("random", settings):
            random = random.using(settled)
        if settings["iterations"] is not None:
            population, iterations = tuning.effort(self.optimiser, family, settings)
            spent = METHODS[self.optimiser].evaluations(iterations, population)
            iterations = METHODS["random"].iterations_for(spent, population)
            random = random.using({"population": population, "iterations": iterations})
        return Recipe(self.family_name, None, fixed, self.directions), random

    def settings_used(self, sample: Sample) -> dict[str, Setting | Message]:
        """The settings that have an effect on this sample, with a search's effort and space spelled out."""
        stated = {name: value for name, value in self.settings.items() if value is not None}
        unused, own = set[str](), None
        if self.optimiser:
            stated["population"], stated["iterations"] = tuning.effort(self.optimiser, self.family, self.settings)
            if not METHODS[self.optimiser].per_member:
                unused.add("population")
            own = self.family.own_search(self.optimiser, self.settings)
            if own:
                unused.add("scoring")
            else:
                space = tuning.search_space(self.family, sample, self.settings, frozenset(self.given))
                stated["space"] = space
                unused.update(space)
        unused.update(self.family.unused(sample, stated))
        used: dict[str, Setting | Message] = {name: value for name, value in stated.items() if name not in unused}
        if own:
            used["search"] = own.title
        return used

    def check_size(self, sample: Sample) -> None:
        """Refuse too many rows before any work is spent on them."""
        self.family.check_size(sample, self.settings, self.name)

    def parts(self, sample: Sample) -> list["Recipe"]:
        """Recipes whose predictions average to this one's, each small enough to hold. Most are their own one part."""
        parts = [] if self.optimiser else self.family.in_parts(sample, self.settings)
        return [self.using(settings) for settings in parts] or [self]

    def fit(self, sample: Sample, seed: int) -> Fit:
        sample = replace(expect_censored(sample, seed), directions=self.directions)
        if self.optimiser and sample.y.min() < sample.y.max():
            self.check_size(sample)  # the search sees only some of the rows, so it would not find this out
            return tuning.tune(self.optimiser, self.family, sample, self.settings, seed, frozenset(self.given))
        return self.family.fit(sample, self.settings, seed)

    def fit_in_order(self, sample: Sample, seed: int) -> Fit:
        """As `fit`, but the same for any order of the rows and columns, because the family sees them sorted."""
        ordered = sort_sample(replace(sample, directions=self.directions))
        fit = replace(self, directions=ordered.sample.directions).fit(ordered.sample, seed)
        assert isinstance(fit.predictor, Encoded)
        encoder = replace(fit.predictor.encoder, source=ordered.columns[fit.predictor.encoder.source])
        notes = fit.notes.copy()
        if "impurity" in notes:
            notes["impurity"] = [notes["impurity"][place] for place in ordered.places]
        return replace(fit, predictor=replace(fit.predictor, encoder=encoder), notes=notes)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        *(Recipe(name) for name in FAMILIES),
        *(Recipe(name, method) for name, family in FAMILIES.items() if family.space for method in METHODS),
    )
}


def find_recipe(name: str, settings: Settings | None = None) -> Recipe:
    key = str(name).strip().lower().replace("_", "-")
    if key not in RECIPES:
        method, _, family = key.rpartition("-")
        if method in METHODS and family in FAMILIES:
            raise InputError(
                "no_hybrids",
                "{family} has no settings for a search to choose.",
                "Use '{family}' alone.",
                field="model",
                family=family,
            )
        raise unknown("model", name, RECIPES, field="model")
    RECIPES[key].family.require_library()
    return RECIPES[key].using(settings or {})

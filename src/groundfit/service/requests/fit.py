"""Requests that fit models to a table of tests."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated

import groundfit as gf
from groundfit.core.findings import Finding
from groundfit.core.result import Result
from groundfit.messages import listing, phrase, tr
from groundfit.service.inputs import Computing, Data, Reading, ReferenceFile, Shaping, Validating
from groundfit.service.outputs import Plain, ToFolder, ToPaper
from groundfit.service.request import About, Listener, Request, Value

KeepSlips = Annotated[bool, About("Keep in the fit any result that looks like a typing slip.")]


@dataclass(frozen=True, kw_only=True)
class Fit(Reading, Shaping, Validating, ToPaper):
    """Validate one model, train it on every row, and save it."""

    command = "fit"
    always_saves = True

    data: Data
    model: Annotated[str, About("Any name from `groundfit models`.")] = "auto"
    reference: ReferenceFile = None
    keep_slips: KeepSlips = False
    settings: Annotated[
        dict[str, Value], About("A model's setting, such as n_estimators=500.", "set", "NAME=VALUE")
    ] = field(default_factory=dict)
    learning_curve: Annotated[bool, About("Also find whether more tests would help.")] = False

    def check(self) -> None:
        from groundfit.report.paper.refusal import refuse_paper_with_reference

        super().check()
        if self.for_paper and self.reference:
            refuse_paper_with_reference()

    def answer(self, listener: Listener) -> Result:
        if not self.no_report and not self.reference:
            self.start_workers()
        from groundfit.learn.recipes import find_recipe

        recipe = find_recipe(self.model, self.settings)
        if self.reference:
            data, reference = self.read_with(self.data, self.reference)
        else:
            data, reference = self.read(self.data, listener, sets_aside=True), None
        study = gf.fit(
            data,
            recipe.name,
            self.seed,
            self.jobs,
            reference=reference,
            increasing=self.increasing,
            decreasing=self.decreasing,
            free=self.free,
            keep_slips=self.keep_slips,
            folds=self.folds,
            repeats=self.repeats,
            progress=listener.progress,
            scheduler=self.scheduler,
            **recipe.given,
        )
        if self.learning_curve:
            return study.with_learning_curve(self.jobs, listener.progress, self.scheduler)
        return study


@dataclass(frozen=True, kw_only=True)
class Demo(Computing, ToFolder):
    """Fit and report on a bundled table of concrete tests (Yeh 1998, CC BY 4.0)."""

    command = "demo"
    always_saves = True

    def answer(self, listener: Listener) -> Result:
        from groundfit.core.files import BUNDLED

        credit = Finding(
            "credit",
            "The data are I-Cheng Yeh's 1,030 concrete tests (UCI Machine Learning Repository, CC BY 4.0).",
            warning=False,
        )
        listener.notice(credit)
        return Fit(data=BUNDLED / "concrete.csv", target="strength", **vars(self)).answer(listener)


@dataclass(frozen=True, kw_only=True)
class Compare(Reading, Shaping, Validating, ToPaper):
    """Rank several models on the same folds. Run again after an interruption, it resumes."""

    command = "compare"
    always_saves = True

    data: Data
    models: Annotated[str | None, About("Names with commas between. By default, the main families.")] = None
    keep_slips: KeepSlips = False

    def answer(self, listener: Listener) -> Result:
        if not (self.models and self.no_report):
            self.start_workers()
        return gf.compare(
            self.read(self.data, listener, sets_aside=True),
            self.models,
            self.seed,
            self.jobs,
            increasing=self.increasing,
            decreasing=self.decreasing,
            free=self.free,
            keep_slips=self.keep_slips,
            folds=self.folds,
            repeats=self.repeats,
            progress=listener.progress,
            scheduler=self.scheduler,
            resume=(self.out or Path()) / ".groundfit-unfinished",
        )


@dataclass(frozen=True, kw_only=True)
class Reproduce(Reading, Computing, ToPaper):
    """Run one of the five papers' methods, beside honest scores."""

    command = "reproduce"
    always_saves = True

    paper: Annotated[str, About("slurry, jet-grout, slope, pipeline or backfill.", positional=True)]
    data: Annotated[
        Path | None, About("Your own table. By default, the paper's or a simulated one.", positional=True)
    ] = None
    splits: Annotated[int | None, About("Repeat the paper's protocol over this many random splits.")] = None
    nested: Annotated[bool | None, About("Add the nested cross-validated score.")] = None

    def check(self) -> None:
        super().check()
        if not self.data:
            self.refuse([option.name for option in fields(Reading)], phrase("Without a table of your own, the method"))

    def answer(self, listener: Listener) -> Result:
        self.start_workers()
        return gf.reproduce(
            self.paper,
            self.read(self.data, listener).alone() if self.data else None,
            splits=self.splits,
            nested=self.nested,
            seed=self.seed,
            jobs=self.jobs,
            progress=listener.progress,
            scheduler=self.scheduler,
        )


@dataclass(frozen=True, kw_only=True)
class Models(Request):
    """List the models, and their settings."""

    command = "models"

    def answer(self, listener: Listener) -> Result:
        from groundfit.learn.optimisers.driver import METHODS
        from groundfit.learn.recipes import FAMILIES, RECIPES

        lines = []
        for name, family in FAMILIES.items():
            lines.append(f"{name:13}{family.title}")
            if family.defaults:
                lines.append(" " * 13 + tr("settings: {names}", names=listing(family.defaults, 99)))
            if hybrids := [f"{method}-{name}" for method in METHODS if f"{method}-{name}" in RECIPES]:
                lines.append(" " * 13 + tr("hybrids: {names}", names=listing(hybrids, 99)))
        lines += ["", tr("Optimisers")]
        lines += [f"{name:13}{method.title}" for name, method in METHODS.items()]
        models = [{"name": name, "title": r.title, "settings": dict(r.settings)} for name, r in RECIPES.items()]
        return Plain("\n".join(lines) + "\n", {"models": models})

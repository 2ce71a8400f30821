"""Requests that choose mixes: the best, the next and the first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import groundfit as gf
from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.result import Result
from groundfit.report.folder import model_files
from groundfit.service.inputs import ReferenceFile, Seed
from groundfit.service.outputs import Rows, ToFolder, ToSheet, template
from groundfit.service.request import About, Listener

Models = Annotated[Path, About("A model file; or the folder of a fit, for all its models.", positional=True)]
MoreModels = Annotated[tuple[Path, ...], About("Another model that the problem uses.", "with", "MODEL")]


@dataclass(frozen=True, kw_only=True)
class Design(ToFolder):
    """Find the best inputs whose limits hold at a stated confidence."""

    command = "design"
    always_saves = True

    model: Models
    problem: Annotated[Path | None, About("A problem file (TOML).", positional=True)] = None
    template: Annotated[bool, About("Start a problem file for this model, in the file that --out names.")] = False
    more_models: MoreModels = ()
    choice: Annotated[int, About("Which design of the front to report, by its rank.")] = 1
    seed: Seed = 0

    def __post_init__(self) -> None:
        if self.problem is None and not self.template:
            raise InputError(
                "no_problem",
                "Name a problem file.",
                "To start one, add {option.template} {option.out:problem.toml}.",
                field="problem",
            )

    def answer(self, listener: Listener) -> Result:
        if self.problem and not self.template:
            return gf.design([*model_files(self.model), *self.more_models], self.problem, self.seed, choice=self.choice)
        from groundfit.designs.template import template as starting_text

        first, *others = (gf.load(path) for path in (*model_files(self.model), *self.more_models))
        return template(starting_text(first, others), self.problem or self.out, self.force)


@dataclass(frozen=True, kw_only=True)
class Suggest(ToSheet):
    """Propose the tests that would most improve a design."""

    command = "suggest"

    model: Models
    problem: Annotated[Path, About("A problem file (TOML).", positional=True)]
    count: Annotated[int, About("How many mixes to propose.")] = 5
    more_models: MoreModels = ()
    seed: Seed = 0

    def answer(self, listener: Listener) -> Result:
        tests = gf.suggest([*model_files(self.model), *self.more_models], self.problem, self.count, self.seed)
        # The user's own table may have a column for each age or specimen, so that these rows do not fit under it.
        then = Finding(
            "next_step",
            "Type in the results. Then give the model and the filled sheet to {command.check} with {option.update}, "
            "which adds these tests to the model.",
            warning=False,
        )
        return Rows("tests", tests, [*tests.attrs["findings"], then])


@dataclass(frozen=True, kw_only=True)
class Plan(ToSheet):
    """Write a first test programme, in a random run order."""

    command = "plan"

    factors: Annotated[Path, About("Factors and their levels (TOML).", positional=True)]
    reference: ReferenceFile = None

    def answer(self, listener: Listener) -> Result:
        runs = gf.plan(self.factors, self.reference)
        return Rows("runs", runs, runs.attrs.get("findings", ()))

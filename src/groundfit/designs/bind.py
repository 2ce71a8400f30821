"""Binds a problem to its models. Every mistake in it is found here, with its dotted path as the field at fault."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from groundfit.core.errors import InputError, at_fault, naming, unknown
from groundfit.core.findings import Finding
from groundfit.designs.backfill_masses import mass_formulas
from groundfit.designs.closure import unstated_equalities
from groundfit.designs.derived import find_derived
from groundfit.designs.expressions import Expression, Language, Limit, Query
from groundfit.designs.forms import ProblemSource
from groundfit.designs.problem import Problem, Range, objective_field, read_problem
from groundfit.designs.quantities import ModelQuantities
from groundfit.designs.space import DesignSpace
from groundfit.designs.variables import Variable, multiples_within
from groundfit.messages import Message, listing, phrase
from groundfit.model.model import ModelSource, as_model
from groundfit.tables.labels import fold_text


def pose(
    models: ModelSource | Sequence[ModelSource], source: ProblemSource, extrapolate: bool = False
) -> tuple[DesignSpace, str | Message]:
    """A problem's design space, and the problem's name for messages."""
    problem, name = read_problem(source)
    given = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    loaded = [as_model(model) for model in (*given, *problem.models)]
    with naming(name):
        # A source that is no input is named under [fixed] too.
        at_sites = [model.for_site(problem.fixed) for model in loaded]
        loaded = [model for model, _ in at_sites]
        inputs = {key: value for key, value in problem.fixed.items() if all(key in rest for _, rest in at_sites)}
        problem = problem.model_copy(update={"fixed": inputs})
        about_mix: list[Finding] = []
        if problem.mix:
            masses, about_mix = mass_formulas(loaded[0], problem.mix)
            problem = problem.model_copy(update={"derived": masses | problem.derived})
        if problem.method == "weighted-sum":
            if len(problem.minimize | problem.maximize) != 2:
                raise InputError(
                    "two_objectives_needed", "The weighted sum takes exactly two objectives.", field="method"
                )
            if "confidence" not in problem.model_fields_set:
                problem = problem.model_copy(update={"confidence": "mean"})
        space = _Binder(problem, ModelQuantities(loaded, extrapolate or problem.extrapolate)).bind()
        space.findings += about_mix
        if not problem.extrapolate:
            for model in loaded:
                space.closing.check_on(space.tests(model))
    return space, name


class _Binder:
    def __init__(self, problem: Problem, quantities: ModelQuantities) -> None:
        self.problem = problem
        self.quantities = quantities
        self.findings: list[Finding] = []
        self.stated = {quantities.key(name, "fixed"): value for name, value in problem.fixed.items()}
        self.ranges = {quantities.key(name, "variables"): span for name, span in problem.variables.items()}
        self.formulas = {quantities.key(name, "derived"): text for name, text in problem.derived.items()}

    def bind(self) -> DesignSpace:
        self._check_names()
        self._add_formulas_from_tests()
        self._check_every_input_is_placed()
        fixed = {key: self._fixed(key) for key in self.stated}
        variables = [self._variable(key, span) for key, span in self.ranges.items()]

        categories = {key: column.levels for key, column in self.quantities.columns.items() if column.levels}
        numbers = {*self.quantities.columns, *fixed, *self.ranges, *self.formulas} - set(categories)
        language = Language(numbers, categories, self.quantities.predicted, self.quantities.aliases)
        derived = self._derived(language)
        limits = self._limits(language)
        limits += self._equalities_from_tests(language, variables, limits, derived)
        objectives = self._objectives(language)
        parts: list[Limit | Expression] = [*limits, *objectives.values()]
        asked = {query for part in parts for query in part.queries}
        queries = sorted(asked, key=lambda query: query.name) or [Query(next(iter(self.quantities.predicted)))]
        self._check_objectives(objectives, queries)

        equalities = [limit for limit in limits if limit.sign == "=="]
        inequalities = [limit for limit in limits if limit.sign != "=="]
        return DesignSpace(
            self.problem,
            self.quantities,
            fixed,
            variables,
            derived,
            equalities,
            inequalities,
            objectives,
            queries,
            self.findings,
        )

    def _field(self, key: str) -> str:
        if key in self.stated:
            return f"fixed.{key}"
        return f"variables.{key}" if key in self.ranges else f"derived.{key}"

    def _unplaced(self) -> list[str]:
        placed = {*self.stated, *self.ranges, *self.formulas}
        return [key for key in self.quantities.columns if key not in placed]

    def _check_names(self) -> None:
        problem, columns = self.problem, self.quantities.columns
        roles = [*self.stated, *self.ranges, *self.formulas, *self.quantities.predicted]
        if twice := sorted({key for key in roles if roles.count(key) > 1}):
            raise InputError(
                "two_roles",
                "{keys} can be only one of fixed, variable, derived and predicted.",
                field=self._field(twice[0]),
                keys=listing(twice),
            )
        aims = problem.minimize | problem.maximize
        texts = fold_text(" ".join([*problem.constraints, *self.formulas.values(), *aims.values()]))
        for key in (*self.stated, *self.ranges):
            if key in columns or key in texts:
                continue
            if key in Problem.model_fields:
                raise InputError(
                    "misplaced_entry",
                    "There is no input '{key}'.",
                    "Put it above the first [section].",
                    field=self._field(key),
                    key=key,
                )
            raise unknown("input", key, self._unplaced() or columns, self._field(key))

    def _add_formulas_from_tests(self) -> None:
        for model in self.quantities.models:
            for key, formula in find_derived(model).items():
                parents = set(re.split(r"[ ()/*]", formula))
                if key in self.formulas or parents & set(self.formulas):
                    continue
                if key in self.stated and not parents & set(self.ranges):
                    self._check_agrees(key, formula)
                    continue
                if key in self.stated or key in self.ranges:
                    raise InputError(
                        "derived_input_set",
                        "In the tests, {key} is always {formula}, so it cannot be set on its own.",
                        'Move it to [derived] as {key} = "{formula}", and bound it under constraints.',
                        field=self._field(key),
                        key=key,
                        formula=formula,
                    )
                self.formulas[key] = formula
                self.findings.append(
                    Finding(
                        "derived",
                        "{key} is recomputed as {formula}, as in the tests.",
                        column=key,
                        warning=False,
                        key=key,
                        formula=formula,
                    )
                )

    def _check_agrees(self, key: str, formula: str) -> None:
        expression = Language(self.quantities.columns, {}, ()).expression(formula)
        if not expression.names <= set(self.stated):
            return
        implied = float(expression({name: np.array(self._fixed(name)) for name in expression.names}))
        if abs(implied - self._fixed(key)) > 0.02 * abs(implied):
            raise InputError(
                "derived_input_disagrees",
                "{key} is always {formula} in the tests, which here is {implied:.4g}.",
                "Leave it out of [fixed].",
                field=f"fixed.{key}",
                key=key,
                formula=formula,
                implied=implied,
            )

    def _check_every_input_is_placed(self) -> None:
        if missing := self._unplaced():
            raise InputError(
                "unplaced_inputs",
                "{keys}: neither fixed nor variable.",
                "Put each under [fixed], [variables] or [derived].",
                field=f"fixed.{missing[0]}",
                keys=listing(missing),
            )

    def _fixed(self, key: str) -> float:
        with at_fault(f"fixed.{key}"):
            return self.quantities.code(key, self.stated[key])

    def _variable(self, key: str, span: Range) -> Variable:
        column = self.quantities.columns.get(key)
        listed = span.values or (column.levels if column else ())
        if not listed:
            return self._bounded(key, span)
        path = f"variables.{key}"
        if (span.min, span.max, span.step) != (None, None, None):
            raise InputError(
                "bounds_on_list",
                "{path}: categories and listed values take no min, max or step.",
                field=path,
                path=path,
            )
        with at_fault(f"{path}.values"):
            choices = np.unique([self.quantities.code(key, value) for value in listed])
        return Variable(key, choices[0], choices[-1], choices=choices)

    def _bounded(self, key: str, span: Range) -> Variable:
        path = f"variables.{key}"
        least, most = self.quantities.tested.get(key, (-np.inf, np.inf))
        low, high = self.quantities.bounds(key, span.min, span.max)
        if not np.isfinite(high - low):
            raise InputError(
                "bounds_needed",
                "{path} is no input of the model, so it needs both min and max.",
                field=f"{path}.min" if span.min is None else f"{path}.max",
                path=path,
            )
        facts = {"path": path, "low": low, "high": high, "least": least, "most": most}
        culprit = "max" if span.min is None or high < least else "min"
        if not self.quantities.extrapolate and (low < least or high > most):
            low, high = max(low, least), min(high, most)
            self.findings.append(self.quantities.kept_in_range(key))
        if not span.step:
            if low > high:
                raise InputError(
                    "empty_range",
                    "{path}: no value lies in {low:g} to {high:g} (tested: {least:g} to {most:g}).",
                    "Change its bounds.",
                    field=f"{path}.{culprit}",
                    **facts,
                )
            return Variable(key, float(low), float(high))
        if low <= high:
            culprit = "step"
        low, high = (round(steps * span.step, 12) for steps in multiples_within(low, high, span.step))
        if low > high:
            raise InputError(
                "empty_range",
                "{path}: no value on its step lies in {low:g} to {high:g} (tested: {least:g} to {most:g}).",
                "Change its bounds.",
                field=f"{path}.{culprit}",
                **facts,
            )
        return Variable(key, float(low), float(high), span.step)

    def _derived(self, language: Language) -> dict[str, Expression]:
        derived = {}
        for key, text in self.formulas.items():
            with at_fault(f"derived.{key}"):
                derived[key] = language.expression(text)
                _refuse_predictions(derived[key])
        try:
            order = TopologicalSorter({key: formula.names for key, formula in derived.items()}).static_order()
            return {key: derived[key] for key in order if key in derived}
        except CycleError as error:
            circle = error.args[1]
            raise InputError(
                "circular_formulas",
                "[derived] goes round in a circle: {keys}.",
                field=f"derived.{circle[0]}",
                keys=listing(circle, separator=" -> "),
            ) from None

    def _limits(self, language: Language) -> list[Limit]:
        with at_fault("constraints"):
            limits = [limit for text in self.problem.constraints for limit in language.limits(text)]
            for limit in limits:
                if limit.sign == "==":
                    _refuse_predictions(limit)
                self._check_queries(limit)
        return limits

    def _equalities_from_tests(
        self, language: Language, variables: list[Variable], stated: list[Limit], derived: dict[str, Expression]
    ) -> list[Limit]:
        if self.problem.extrapolate:
            return []
        adjustable = [variable.key for variable in variables if variable.choices is None and variable.count > 1]
        equations = list(unstated_equalities(self.quantities.models, adjustable, stated, derived))
        self.findings += [
            Finding(
                "equality_kept",
                "In every test {equation}, so each mix here keeps that too.",
                "To use an equation of your own, add it under constraints.",
                warning=False,
                equation=equation,
            )
            for equation in equations
        ]
        return [limit for equation in equations for limit in language.limits(equation)]

    def _objectives(self, language: Language) -> dict[str, Expression]:
        objectives = {}
        for name, text in (self.problem.minimize | self.problem.maximize).items():
            with at_fault(objective_field(self.problem, name)):
                objectives[name] = language.expression(text)
                self._check_queries(objectives[name])
        return objectives

    def _check_queries(self, part: Limit | Expression) -> None:
        for query in sorted(part.queries, key=lambda query: query.name):
            keys = self.quantities.predicted[query.quantity][0].schema.keys
            for key, value in query.where:
                if key not in keys:
                    raise unknown(phrase("input of {quantity} called", quantity=query.quantity), key, keys)
                self.quantities.code(key, value)

    def _check_objectives(self, objectives: dict[str, Expression], queries: list[Query]) -> None:
        problem = self.problem
        if not objectives or not self.ranges:
            raise InputError(
                "nothing_to_design",
                "A problem needs at least one of [variables], and one objective under [minimize] or [maximize].",
                field="variables" if objectives else "minimize",
            )
        taken = {*self.quantities.columns, *self.formulas, *self.ranges, "row", "passes", "topsis", "in_domain"}
        taken |= {query.name + side for query in queries for side in ("", "_lower", "_upper")}
        for name, objective in objectives.items():
            if (name in taken and objective.text != name) or (name in problem.minimize and name in problem.maximize):
                raise InputError(
                    "name_in_use",
                    "The objective's name '{name}' is already in use.",
                    "Choose another.",
                    field=objective_field(problem, name),
                    name=name,
                )
        for name in problem.weights:
            if name not in objectives:
                raise unknown("objective", name, objectives, f"weights.{name}")
        if not any(problem.weights.get(name, 1) for name in objectives):
            raise InputError("no_weight", "At least one of [weights] must be above 0.", field="weights")


def _refuse_predictions(exact: Limit | Expression) -> None:
    if exact.queries:
        raise InputError(
            "exact_prediction",
            '"{text}" needs a prediction to be exact, and none is.',
            "Use it with >= or <=, or in an objective.",
            text=exact.text,
        )

"""The design problem for one pour, and its answer."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from groundfit.core.errors import InputError, require_number
from groundfit.designs.bind import pose
from groundfit.designs.evaluator import Evaluator
from groundfit.designs.expressions import Query
from groundfit.designs.search import every_point
from groundfit.designs.solve import Design, design
from groundfit.engineering.backfill.batch import Pumping
from groundfit.engineering.backfill.flow import STRONGEST_PUMP, Line
from groundfit.engineering.backfill.plant import Moisture, Plant
from groundfit.engineering.backfill.rheology import Rheology
from groundfit.engineering.backfill.stope import Need
from groundfit.engineering.models import require_tested
from groundfit.messages import Message, phrase
from groundfit.model.model import Model

Span = tuple[float, float] | None
Limits = dict[str, Message]  # single comparisons, each with its name in plain words
YIELD_TESTED = phrase("the concentrations at which yield stress was tested")
_ON_THE_LIMIT = 1e-9  # a margin this small is the arithmetic's, as for 73% against a limit of 0.73


def _between(name: str, span: tuple[float, float], what: Message) -> Limits:
    return {f"{name} >= {float(span[0])!r}": what, f"{name} <= {float(span[1])!r}": what}


def workability_limits(concentration: Span, slump: Span, slump_model: Model | None) -> Limits:
    if bool(slump) != bool(slump_model):
        raise InputError(
            "slump_incomplete",
            "{option.slump_model} and {option.slump} go together.",
            "Give both.",
            field="slump_model" if slump else "slump",
        )
    limits: Limits = {}
    if slump and slump_model:
        require_number(phrase("The highest slump"), slump[1], least=slump[0], field="slump")
        limits |= _between(slump_model.schema.target.key, slump, phrase("the slump range"))
    if concentration:
        name = phrase("A concentration in %")
        low = require_number(name, concentration[0], above=1, below=100, field="concentration")
        high = require_number(name, concentration[1], least=low, below=100, field="concentration")
        limits |= _between("solids_fraction", (low / 100, high / 100), phrase("the concentration range"))
    return limits


def strength_query(plant: Plant, need: Need, design_age: float) -> Query:
    where = ((plant.age.key, need.age),) if plant.age and need.age != design_age else ()
    return Query(plant.strength.schema.target.key, where)


@dataclass(frozen=True, eq=False)
class Solution:
    design: Design
    names: Mapping[str, Message]  # each limit in plain words, by the text that the design knows it by
    flow_limits: Collection[str]  # their texts are formulas, while the other limits read well as they are
    easiest: Pumping | None = None  # if the pressure blocks it: the thinnest mix that meets every other limit

    @property
    def values(self) -> dict[str, float]:
        return {} if self.design.best is None else self.design.best.to_dict()

    def named(self, limit: str | Message) -> str | Message:
        return self.names.get(limit, limit) if isinstance(limit, str) else limit


@dataclass(eq=False)
class Designer:
    plant: Plant
    prices: Mapping[str, float]
    confidence: float
    workability: Limits
    moisture: Moisture | None
    rheology: Rheology | None
    min_yield_stress: float
    beyond_tests: bool  # whether to search what only a reference supports
    _solved: dict[tuple[tuple[Need, ...], Line | None], Solution] = field(default_factory=dict, init=False)

    def solve(self, needs: tuple[Need, ...], line: Line | None) -> Solution:
        """Stopes of one size share their search."""
        if (needs, line) not in self._solved:
            found = self._solve(needs, line, self._objective())
            if line and not found.design.feasible:
                found = replace(found, easiest=self._easiest(needs, line))
            self._solved[needs, line] = found
        return self._solved[needs, line]

    def pumping(self, line: Line | None, values: Mapping[str, float]) -> Pumping | None:
        if not self.rheology or not line or not values:
            return None
        return Pumping(
            line, values["paste_density"], self.rheology.design_yield_stress(values), values["paste_viscosity"]
        )

    def misses(self, mix: Mapping[str, float], age: float, line: Line | None) -> tuple[list[Message], Pumping | None]:
        """The limits on pumping that one given mix does not meet, and how it flows."""
        limits = self.workability | self._flow_limits(line)
        problem = self._problem({key: {"values": [value]} for key, value in mix.items()}, age, line, limits)
        space, _ = pose(self.plant.models, problem | {"minimize": self._objective()}, extrapolate=True)
        evaluator = Evaluator(space)
        values = evaluator.predict(space.values(every_point(space)))
        margins = (evaluator.margin(limit, values)[0] for limit in space.limits)
        missed = [name for name, margin in zip(limits.values(), margins, strict=True) if margin < -_ON_THE_LIMIT]
        return missed, self.pumping(line, {key: float(column[0]) for key, column in values.items()})

    def _problem(
        self, variables: Mapping[str, object], age: float, line: Line | None, limits: Limits
    ) -> dict[str, object]:
        """All but its objective."""
        plant = self.plant
        derived = plant.mixing.derived | plant.links | self._flow_formulas(line)
        return {
            "confidence": self.confidence,
            "fixed": plant.fixed | ({plant.age.key: age} if plant.age else {}),
            "variables": variables,
            "derived": {key: formula for key, formula in derived.items() if key not in variables},
            "constraints": list(limits),
        }

    def _easiest(self, needs: tuple[Need, ...], line: Line) -> Pumping | None:
        """None if no pump would help."""
        strongest = replace(line, pump=1e6 * STRONGEST_PUMP)
        return self.pumping(line, self._solve(needs, strongest, {"thickness": "1*solids_fraction"}).values)

    def _solve(self, needs: tuple[Need, ...], line: Line | None, objective: dict[str, str]) -> Solution:
        plant = self.plant
        flowing = self._flow_limits(line) | self._water_limit()
        limits = self.workability | flowing | self._strength_limits(needs)
        problem = self._problem(self._variables(), needs[-1].age, line, limits) | {"minimize": objective}
        space, _ = pose(plant.models, problem)
        texts = dict(zip((limit.text for limit in space.limits), limits, strict=True))
        found = design(plant.models, problem)
        names = {text: limits[written] for text, written in texts.items()}
        return Solution(found, names, [text for text, written in texts.items() if written in flowing])

    def _variables(self) -> dict[str, dict[str, float]]:
        """With no bounds, a search keeps within the user's own tests."""
        variables, model = self.plant.mixing.variables, self.plant.strength
        if not self.beyond_tests:
            return variables
        supported = zip(model.schema.keys, model.domain.low.tolist(), model.domain.high.tolist())
        return {key: variables[key] | {"min": low, "max": high} for key, low, high in supported if key in variables}

    def _objective(self) -> dict[str, str]:
        mix, scale = self.plant.mix, self.plant.mixing.scale
        if not self.prices:
            return {"binder_kg_m3": f"{mix.kg('cement')}*{scale!r}"}
        return {"cost": " + ".join(f"{mix.kg(material)}*{price * scale!r}" for material, price in self.prices.items())}

    def _strength_limits(self, needs: tuple[Need, ...]) -> Limits:
        plant, limits = self.plant, {}
        if not plant.age and len({need.age for need in needs}) > 1:
            raise InputError(
                "age_needed",
                "The model knows one age only, and the plug needs another.",
                "Test both ages, and fit again.",
                field="plug_age",
            )
        for need in needs:
            if plant.age:
                require_tested(plant.strength, plant.age.key, need.age, "age" if need is needs[-1] else "plug_age")
            query = strength_query(plant, need, needs[-1].age)
            called = "".join(f"({key}={age!r})" for key, age in query.where)
            name = phrase("the strength at an age of {age}", age=plant.show_age(need.age))
            limits[f"{query.quantity}{called} >= {plant.from_kpa(need.laboratory):.9g}"] = name
        return limits

    def _water_limit(self) -> Limits:
        """A plant can add water, but cannot take it out."""
        if not self.moisture:
            return {}
        mix = self.plant.mix
        limit = f"{mix.kg('water')} >= {mix.kg('tailings')}*{self.moisture.per_dry_mass!r}"
        return {limit: phrase("the water that the tailings already hold")}

    def _flow_formulas(self, line: Line | None) -> dict[str, str]:
        if not self.rheology or not line:
            return {}
        mix = self.plant.mix
        density = f"({' + '.join(map(mix.kg, mix.masses))})*{self.plant.mixing.scale!r}"
        formulas = {"paste_density": density, "paste_wall_stress": line.wall_stress_formula("paste_density")}
        return self.rheology.derived | formulas

    def _flow_limits(self, line: Line | None) -> Limits:
        paste = self.rheology
        if not paste or not line:
            return {}
        settling = phrase("the least yield stress of a paste, {least:g} Pa", least=self.min_yield_stress)
        limits = {
            line.flow_limit("paste_wall_stress", paste.highest, "paste_viscosity"): line.drive,
            line.laminar_limit("paste_density", paste.lowest, "paste_viscosity"): phrase("laminar flow"),
            f"{paste.lowest} >= {self.min_yield_stress!r}": settling,
        }
        if paste.concentrations:
            low, high = paste.concentrations
            limits |= _between("1*solids_fraction", (low, high), YIELD_TESTED)  # apart from a range with the same ends
        return limits

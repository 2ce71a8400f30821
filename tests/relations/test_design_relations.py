"""What must always be true of design, suggest and plan, on random tests and problems."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import groundfit as gf
from groundfit.designs.bind import pose
from groundfit.designs.evaluator import Evaluator
from groundfit.messages import Voice, speaking

DENSITIES = {"cement": 3150, "water": 1000, "tailings": 2700}
SEARCH = 0.005  # the share of the cost by which a search of a continuous space may miss the best


def pick(rng, options):
    return list(options)[rng.integers(len(options))]


class Study:
    """Random tests that may or may not fill 1 m3, their model, and a random problem."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        count, self.fills = rng.integers(15, 35), rng.random() < 0.6
        tests = pd.DataFrame({"cement": rng.integers(100, 400, count), "water": rng.integers(280, 480, count)})
        if self.fills:
            tests["tailings"] = (2700 * (1 - tests.water / 1000 - tests.cement / 3150)).round(rng.integers(2))
        self.keys = list(tests)
        if rng.random() < 0.3:
            tests["w_c_ratio"] = (tests.water / tests.cement).round(3)
        tests = tests.merge(pd.DataFrame({"age": [7, 28]}), how="cross")
        strength = 6 * (tests.cement / tests.water) ** 1.5 * tests.age / (tests.age + 8)
        self.tests = tests.assign(ucs=(strength * rng.lognormal(0, rng.uniform(0.03, 0.12), len(tests))).round(3))
        self.model = gf.fit(gf.read(self.tests), pick(rng, ["linear", "gp"]), jobs=1, repeats=1).model

        self.need = round(float(self.tests.query("age == 28").ucs.quantile(rng.uniform(0.2, 0.95))), 2)
        self.others = [
            limit for limit in ("water >= 340", "ucs(age=7) >= 0.6", "water/cement <= 2.5") if rng.random() < 0.3
        ]
        self.prices = dict(zip(self.keys, rng.uniform([0.08, 0, 0], [0.2, 0.01, 0.03]).round(4)))
        self.steps = {key: pick(rng, [None, None, 1, 5]) for key in self.keys}
        self.confidence = pick(rng, [0.7, 0.8, 0.9, "mean"])

    def problem(self, need=None, **changes):
        return {
            "confidence": self.confidence,
            "constraints": [f"ucs >= {need or self.need}", *self.others],
            "fixed": {"age": 28},
            "variables": {key: {"step": step} for key, step in self.steps.items()},
            "minimize": {"cost": " + ".join(f"{price}*{key}" for key, price in self.prices.items())},
        } | changes

    def volume(self, mixes):
        return sum(mixes[key] / density for key, density in DENSITIES.items())

    def judge(self, mixes):
        """Whether each mix meets the problem's limits and is inside the domain, and its cost."""
        space, _ = pose(self.model, self.problem())
        evaluator = Evaluator(space)
        values = evaluator.predict(space.complete({key: np.array(mixes[key], float, ndmin=1) for key in self.keys}))
        passes = evaluator.violation(values, predicted=True) == 0
        for limit in space.limits:
            passes &= evaluator.margin(limit, values) >= 0
        return passes, evaluator.objectives(values)[:, 0]

    def passing_tests(self):
        """The cost of each tested mix that the problem could choose, and that passes at its confidence."""
        passes, costs = self.judge(self.tests)
        for key, step in self.steps.items():
            passes &= self.tests[key].to_numpy() % step == 0 if step else True
        return costs[passes]


@pytest.mark.seeds(3)
def test_a_design_holds_when_typed_back_and_no_tested_mix_is_better(seed):
    study = Study(seed)
    design = gf.design(study.model, study.problem())
    if not design.feasible:
        assert design.best is None and design.saving is None and not len(study.passing_tests())
        reach = next((line for line in design.statements() if line.code == "best_reachable"), None)
        if reach and reach.parameters["side"] == "ucs":
            assert gf.design(study.model, study.problem(float(reach.parameters["best"]))).feasible
        return
    best = design.best
    assert design.to_dict()["best"]["cost"] == best.cost == approx(sum(best[k] * p for k, p in study.prices.items()))
    assert (best.cost <= (1 + SEARCH) * study.passing_tests()).all()
    assert not study.fills or study.volume(best) == approx(1, abs=0.0015)

    shown = {key: float(re.search(rf"\b{key} = ([\d.]*\d)", design.summary()[0])[1]) for key in study.keys}
    assert shown == approx(dict(best[study.keys]), rel=1e-4)
    assert study.model.predict(shown | {"age": 28}).in_domain[0]
    assert study.judge(shown)[0].all()


@pytest.mark.seeds(1)
def test_a_design_passes_as_the_only_mix_of_its_problem(seed):
    study = Study(seed)
    design = gf.design(study.model, study.problem())
    if design.feasible:
        typed = {key: {"values": [design.best[key]]} for key in study.keys}
        assert gf.design(study.model, study.problem(variables=typed)).feasible


@pytest.mark.seeds(2)
def test_a_tighter_limit_never_lowers_the_cost(seed):
    study = Study(seed)
    loose, rng = gf.design(study.model, study.problem()), study.rng
    bounded = study.problem()["variables"] | {"water": {"step": study.steps["water"], "min": 330, "max": 430}}
    tighter = [
        study.problem(study.need * rng.uniform(1.001, 1.2)),
        study.problem(variables=bounded),
        study.problem(constraints=[*study.problem()["constraints"], "cement + water <= 700"]),
    ]
    if study.confidence in (0.7, 0.8):
        tighter.append(study.problem(confidence=study.confidence + 0.1))
    tight = gf.design(study.model, pick(rng, tighter))
    assert not tight.feasible or (loose.feasible and tight.best.cost >= (1 - SEARCH) * loose.best.cost)


@pytest.mark.seeds(2)
def test_order_language_and_currency_change_no_design(seed):
    study = Study(seed)
    problem = study.problem()
    restated = problem | {
        "constraints": [f"1000*ucs >= {1000 * study.need}", *study.others][::-1],
        "variables": dict(reversed(problem["variables"].items())),
        "minimize": {"cost": f"1000*({problem['minimize']['cost']})"},
    }
    design = gf.design(study.model, problem)
    with speaking(Voice(language="zh")):
        other = gf.design(study.model, restated)
    assert other.feasible == design.feasible
    assert not design.feasible or other.best.cost == approx(1000 * design.best.cost, rel=SEARCH)


@pytest.mark.seeds(2)
def test_suggested_mixes_can_be_cast_and_read_back(seed):
    study = Study(seed)
    count = int(study.rng.integers(1, 7))
    sheet = gf.suggest(study.model, study.problem(), count, seed)
    assert len(sheet[study.keys].drop_duplicates()) == count and sheet.ucs.isna().all()
    assert list(sheet) == list(study.tests)
    assert not study.fills or study.volume(sheet).to_numpy() == approx(1, abs=0.002)
    for limit in (limit for limit in study.others if "ucs" not in limit):
        assert sheet.eval(limit).all()
    for key, step in study.steps.items():
        assert sheet[key].between(study.tests[key].min(), study.tests[key].max()).all()
        assert not step or (sheet[key] % step == 0).all()
    assert "w_c_ratio" not in sheet or sheet.w_c_ratio.to_numpy() == approx(sheet.water / sheet.cement, rel=1e-4)


@pytest.mark.seeds(10)
def test_a_plan_keeps_to_its_factors_and_tests_every_level(seed):
    rng = np.random.default_rng(seed)
    factors = {}
    for name in ["Cement (kg/m3)", "浓度 (%)", "Age (d)", "Sand", "x"][: rng.integers(1, 6)]:
        levels, low = int(rng.integers(2, 6)), float(pick(rng, [0, 0.125, 7, 1250.4]))
        span = {"min": low, "max": low + pick(rng, [0.01, 1, 200]), "levels": levels}
        factors[name] = pick(rng, [span, span | {"step": 0.001}, list("abcde")[:levels], [7, 28, 56, 90, 0.5][:levels]])
    method, replicates = pick(rng, ["orthogonal", "factorial", "latin"]), int(rng.integers(1, 4))
    programme = {"factors": factors, "method": method, "replicates": replicates, "runs": pick(rng, [None, 3, 12, 30])}
    runs = gf.plan(programme | {"seed": seed})
    assert list(runs) == [*factors, "result"] and not (runs.value_counts(list(factors)) % replicates).any()
    for name, factor in factors.items():
        levels = factor if isinstance(factor, list) else None
        assert (
            runs[name].isin(levels).all() if levels else runs[name].between(factor["min"], factor["max"] + 1e-9).all()
        )
        if method != "latin":
            assert runs[name].nunique() == (len(levels) if levels else factor["levels"])
        elif levels and len(runs) >= replicates * len(levels):
            assert runs[name].nunique() == len(levels)
    if method == "latin":
        assert len(runs) == replicates * (programme["runs"] or 10 * len(factors))
        return
    for first, second in combinations(factors, 2):
        met = pd.crosstab(runs[first], runs[second]).to_numpy()
        assert met * len(runs) == approx(np.outer(met.sum(axis=1), met.sum(axis=0)))
    reordered = gf.plan(programme | {"factors": dict(reversed(factors.items())), "seed": seed + 1})
    assert len(reordered) == len(runs)

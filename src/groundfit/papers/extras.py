"""What each paper does besides scoring its models."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from groundfit.analysis.fit import fit
from groundfit.core.errors import InputError
from groundfit.core.files import BUNDLED
from groundfit.core.sample import Array
from groundfit.designs.solve import Design
from groundfit.engineering import slope
from groundfit.engineering.cases import read_cases
from groundfit.engineering.quantities import model_inputs
from groundfit.learn import metrics
from groundfit.learn.families.family import Fit
from groundfit.learn.families.networks import NETWORK
from groundfit.learn.recipes import Recipe
from groundfit.learn.scoring import Scorer
from groundfit.messages import Message, count, tr
from groundfit.papers.backfill_design import cost_front
from groundfit.parallel.tasks import Running, run_tasks
from groundfit.tables.dataset import Dataset, decode
from groundfit.tables.match import match
from groundfit.tables.table import open_table
from groundfit.validation.domain import learn_domain


@dataclass(eq=False)
class Run:
    """The paper's single split, and what its extras add to the result."""

    data: Dataset  # grouped as the paper splits it
    recipes: dict[str, Recipe]
    fits: dict[str, Fit]
    training: Array
    testing: Array
    seed: int
    running: Running
    lines: list[Message] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    histories: dict[Message, Array] = field(default_factory=dict)
    design: Design | None = None

    def predict(self, name: str, rows: Array) -> Array:
        return self.fits[name].predictor.predict(self.data.X[rows])


def _slurry(run: Run) -> None:
    measured = run.data.y[run.testing]
    table = pd.DataFrame({"row": run.data.rows[run.testing], "measured": measured})
    for name in run.fits:
        table[name] = run.predict(name, run.testing)[:, 0]
        table[f"{name}_error_pct"] = (
            100 * (table[name] - measured).abs() / np.where(measured != 0, np.abs(measured), np.nan)
        )
    training = run.data.sample.take(run.training)
    scorer = Scorer(NETWORK, training, {**run.recipes["bp"].settings, "epochs": 100}, 5, "rmse", run.seed)
    sweep = pd.DataFrame({"neurons": range(3, 13), "rmse": [scorer.loss({"hidden": (n,)}) for n in range(3, 13)]})
    run.tables |= {"test_samples": table, "hidden_sweep": sweep}


def _jet_grout(run: Run) -> None:
    inputs = run.data.inputs
    factors = [key for key in inputs if inputs[key].nunique() <= 12]
    if not factors:
        raise InputError("no_factors", "No input has few enough levels to tabulate the measured strength by.")
    run.tables["measured_strength"] = (
        run.data.target.groupby([inputs[key] for key in factors]).agg(["mean", "std", "count"]).reset_index()
    )


def _slope(run: Run) -> None:
    (tianbao,) = read_cases(BUNDLED / "slope_tianbao.csv", (*slope.QUANTITIES, slope.STATED)).rows
    case = {key: np.array([value]) for key, value in tianbao.values.items()}
    printed = case.pop("factor_of_safety")[0]
    X = model_inputs(run.data.schema.inputs, slope.QUANTITIES, case)
    factors = {name: fit.predictor.predict(X)[0, 0] for name, fit in run.fits.items()}
    factors |= {
        tr("printed in the paper"): printed,
        tr("Bishop, as a uniform slope"): slope.bishop(**{k: v[0] for k, v in case.items()}).factor_of_safety,
    }
    run.tables["tianbao"] = pd.DataFrame({"source": list(factors), "factor_of_safety": list(factors.values())})
    run.lines.append(
        Message(
            "tianbao",
            "Tianbao's printed factor came from a composite section that six numbers do not describe, so it cannot "
            "validate a model.",
        )
    )


def _pipeline(run: Run) -> None:
    sample, sizes = run.data.sample, (25, 50, 75, 100, 125, 150)
    tasks = [
        partial(run.recipes["woa-rf"].using({"population": n}).fit, sample.take(run.training), run.seed) for n in sizes
    ]
    rows = []
    for size, found in zip(sizes, run_tasks(tasks, run.running)):
        assert found.search
        scores = metrics.score(sample.take(run.testing), found.predictor.predict(sample.X[run.testing]))
        errors = {"search_error": found.search.fun, "out_of_bag_error": 1 - found.notes["oob_score"]}
        rows.append(
            {"population": size, **found.settings, **errors, **{k: scores[k] for k in ("accuracy", "kappa", "mcc")}}
        )
        run.histories[count(size, "whale")] = found.search.history
    run.tables["populations"] = pd.DataFrame(rows)
    mines = open_table(BUNDLED / "pipeline_risk_field.csv")
    X = match(mines, run.data.schema.inputs).X
    inside = learn_domain(sample, (np.arange(len(sample)) % 5)[None]).place(X).inside
    predicted = decode(run.data.schema.target, run.fits["woa-rf"].predictor.predict(X).argmax(axis=1))
    table = pd.DataFrame(
        {
            "mine": mines.cells[0],
            "true_level": np.array(mines.cells[-1], int),
            "predicted": predicted,
            "in_domain": inside,
        }
    )
    run.tables["field_mines"] = table
    run.lines.append(
        Message(
            "field_mines",
            "Of the nine field mines, woa-rf gets {right} right (the paper reports 9), and {outside} lie outside the "
            "training data.",
            right=(table.true_level == table.predicted).sum(),
            outside=(~inside).sum(),
        )
    )


def _backfill(run: Run) -> None:
    forest = fit(
        run.data,
        "rf",
        run.seed,
        run.running.jobs,
        increasing=(),
        decreasing=(),
        free=(),
        keep_slips=True,
        folds=None,
        repeats=1,
        progress=None,
        scheduler=None,
        **run.fits["bas-rf"].settings,
    )
    run.design, assumed = cost_front(forest.model, run.seed)
    run.tables["front"] = run.design.front
    run.lines.append(
        Message(
            "paper_design",
            "The paper's design method, on the mean prediction: {design} Half or more of real specimens may fall short "
            "of that strength; {command.design} works on a lower bound.",
            design=run.design.lines[0],
        )
    )
    run.lines += assumed


EXTRAS: dict[str, Callable[[Run], None]] = {
    "slurry": _slurry,
    "jet-grout": _jet_grout,
    "slope": _slope,
    "pipeline": _pipeline,
    "backfill": _backfill,
}

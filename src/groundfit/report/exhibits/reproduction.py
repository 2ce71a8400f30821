"""The figures of a paper's reproduction."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from groundfit.core.sample import Array
from groundfit.messages import phrase
from groundfit.papers.extras import Run
from groundfit.papers.protocols import PROTOCOLS
from groundfit.papers.reproduce import Reproduction
from groundfit.report import figures
from groundfit.report.exhibits import exhibits
from groundfit.report.exhibits.exhibit import Exhibit, exhibits_of
from groundfit.report.exhibits.shared import about_data, convergence, importance, side_by_side
from groundfit.report.figures.fit import parity_of, series_of
from groundfit.report.figures.style import Chart


def _parity(run: Run) -> Exhibit:
    leader = next(iter(run.fits))
    sets = {
        name: pd.DataFrame({"measured": run.data.y[rows], "prediction": run.predict(leader, rows)[:, 0]})
        for name, rows in ((phrase("Training rows"), run.training), (phrase("Test rows"), run.testing))
    }
    caption = phrase("{model} on the paper's single split. Training rows flatter a model.", model=leader)
    return Exhibit("parity", partial(parity_of, run.data.schema.target, sets), caption)


def _series(run: Run, rows: Array, models: int) -> Callable[[], Chart]:
    target, values = run.data.schema.target, {}
    for name in list(run.fits)[:models]:
        predicted = run.predict(name, rows)
        values[name] = predicted.argmax(axis=1) if target.levels else predicted[:, 0]
    return partial(series_of, target, run.data.rows[rows], run.data.y[rows], values)


@exhibits_of.register
def _reproduction(result: Reproduction) -> Iterator[Exhibit]:
    run, data, target = result.run, result.run.data, result.run.data.schema.target
    if not target.levels:
        yield _parity(run)
    yield importance(data, result.frames["importance"], PROTOCOLS[result.paper].importance)
    yield Exhibit(
        "series_training", _series(run, run.training, 1), phrase("Training rows of the paper's single split.")
    )
    yield Exhibit("series_test", _series(run, run.testing, 3), phrase("Test rows of the paper's single split."))

    tested = {name: run.predict(name, run.testing) for name in run.fits}
    histories = {name: fit.search.history for name, fit in run.fits.items() if fit.search}
    where = phrase("on the test rows of the single split")
    yield from side_by_side(target, data.sample.take(run.testing), tested, result.seconds, histories, where)
    yield from convergence(histories, run.recipes, data.sample)
    leader = next(iter(run.recipes.values()))
    yield from convergence(run.histories, dict.fromkeys(run.histories, leader), data.sample, "populations")
    if "hidden_sweep" in run.tables:
        sweep = run.tables["hidden_sweep"]
        caption = phrase("Error against size, on the training rows.")
        yield Exhibit("hidden_sweep", partial(figures.hidden_sweep, sweep.neurons, sweep.rmse), caption)
    yield from exhibits(run.design)
    yield from about_data(data, result.frames["importance"])

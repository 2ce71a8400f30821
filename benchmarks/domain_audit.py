"""Does `in_domain` pass ordinary cases, and flag strange combinations of values that were each tested?

python -m benchmarks.domain_audit simulated [FIRST_SEED [TABLES]] | real

Only cases with every input inside its tested range are counted: the range alone decides the others.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks import laws
from benchmarks.common import anchors, bench_table, show
from groundfit.learn.folds import splits
from groundfit.validation.domain import learn_domain

FRESH = 300


def _mixes(units):
    return pd.DataFrame(100 + 200 * units, columns=[f"part_{letter}" for letter in "abcdefghijkl"[: units.shape[1]]])


def _unrelated(count, inputs, rng):
    return _mixes(rng.random((count, inputs))), _mixes(rng.random((FRESH, inputs))), None


def _orthogonal(count, inputs, rng):
    """Ordinary cases lie in the array's gaps. Half the tables have lost a run, or also list the filler."""
    tests, fresh = _mixes(laws.draw_programme("orthogonal", count, inputs, rng)), _mixes(rng.random((FRESH, inputs)))
    change = rng.integers(4)
    if change == 0:
        tests, fresh = (table.assign(filler=5000 - table.sum(axis=1)) for table in (tests, fresh))
    return tests[1:] if change == 1 else tests, fresh, None


def _moving_together(count, inputs, rng):
    """A strange case has the second input where it would be if the first were 40% of its range away, or more."""
    power, noise = rng.choice([0.5, 1, 1, 2]), rng.uniform(0, 0.06)

    def draw(rows, parted):
        units = rng.random((rows, inputs))
        leader = (units[:, 0] + rng.uniform(0.4, 0.6, rows)) % 1 if parted else units[:, 0]
        units[:, 1] = (0.1 + leader) ** power + noise * rng.standard_normal(rows)
        return _mixes(units).round(1)

    return draw(count, False), draw(FRESH, False), draw(FRESH, True)


def _cubic_metre(count, inputs, rng):
    """Tests fill 1 m3 to within 0.5%, or exactly. A strange mix misses by 4% to 8%."""
    densities, noise = rng.choice([1000, 2200, 2900, 3150], inputs), rng.choice([0, 0.0025])

    def draw(volumes):
        mixes = (_mixes(rng.random((len(volumes), inputs))) * 3 / inputs).round()
        return mixes.assign(filler=(2650 * (volumes - mixes @ (1 / densities))).round())

    misses = rng.choice([-1, 1], FRESH) * rng.uniform(0.04, 0.08, FRESH)
    return draw(rng.normal(1, noise, count)), draw(rng.normal(1, noise, FRESH)), draw(1 + misses)


def _stale_ratio(count, inputs, rng):
    def draw(rows, error):
        mixes = _mixes(rng.random((rows, inputs))).round()
        return mixes.assign(ratio=(mixes.part_a / mixes.part_b * error).round(2))

    return draw(count, 1), draw(FRESH, 1), draw(FRESH, rng.choice([0.8, 0.9, 1.1, 1.2], FRESH))


def _young_category(count, inputs, rng):
    """Of three grouts, only one was tested at the youngest age."""

    def draw(rows):
        mixes = _mixes(rng.random((rows, inputs))).assign(grout=np.resize(["cement", "slag", "resin"], rows))
        return mixes.merge(pd.DataFrame({"curing_days": [0.2, 1, 7, 28]}), how="cross")

    tests, fresh = draw(count), draw(FRESH // 3)
    usual = "curing_days >= 1 or grout == 'resin'"
    return tests.query(usual), fresh.query(usual), fresh.query(f"not ({usual})")


def _sites(count, inputs, rng, new=False):
    """Five to ten tailings. Two were also tested cold."""
    sites = int(rng.integers(5, 11))

    def materials(rows):
        return pd.DataFrame(rng.uniform(1, 30, (rows, 4)).round(2), columns=["cu", "d50", "sio2", "cao"])

    def draw(properties, temperatures):
        mixes = _mixes(rng.random((len(properties), min(inputs, 4))))
        return properties.reset_index(drop=True).join(mixes).assign(temperature=temperatures)

    def tested(rows):
        site = np.arange(rows) % sites
        return draw(known.iloc[site], np.where(site < 2, rng.choice([10, 25], rows), 25))

    known = materials(sites)
    tests = tested(max(count, 5 * sites))
    if new:
        return tests, draw(materials(FRESH), 25), None
    return tests, tested(FRESH), draw(known.iloc[rng.integers(2, sites, FRESH)], 10)


KINDS = {
    "unrelated inputs": _unrelated,
    "gaps of an orthogonal array": _orthogonal,
    "two inputs move together": _moving_together,
    "mixes fill 1 m3": _cubic_metre,
    "a derived ratio": _stale_ratio,
    "a category's ages": _young_category,
    "a site's temperatures": _sites,
    "a new site": lambda *sizes: _sites(*sizes, new=True),
}


def _flagged(model, cases):
    if cases is None:
        return np.nan
    numbers = cases.select_dtypes("number")
    tested = model.tests(np.arange(len(model.rows)))[numbers.columns]
    in_range = cases[((numbers >= tested.min()) & (numbers <= tested.max())).all(axis=1)]
    return 1 - model.predict(in_range).in_domain.mean() if len(in_range) else np.nan


def simulated(first=1000, tables=40):
    rows = []
    for number, (kind, draw) in enumerate(KINDS.items()):
        for seed in range(first, first + tables):
            rng = np.random.default_rng([seed, number])
            inputs = int(rng.integers(2, 13))
            count = round(np.exp(rng.uniform(np.log(max(12, 4 * inputs)), np.log(300))))
            tests, ordinary, strange = draw(count, inputs, rng)
            table = tests.assign(ucs=tests.part_a * rng.lognormal(0, 0.1, len(tests)))
            model = gf.fit(gf.read(table, "ucs", keep=list(tests)), "linear", jobs=1).model
            rows.append({"kind": kind, "ordinary": _flagged(model, ordinary), "strange": _flagged(model, strange)})
    found = pd.DataFrame(rows).groupby("kind", sort=False)
    summary = found.agg(
        ordinary_flagged=("ordinary", "mean"), worst_table=("ordinary", "max"), strange_flagged=("strange", "mean")
    )
    show(summary.reset_index())


def real():
    """The share of each real table's held-out rows that is flagged."""
    rows = []
    for name in anchors().index:
        data, folds = bench_table(name)
        whole = gf.fit(data, "linear", jobs=1, repeats=1).model.domain
        flagged = []
        for training, held in splits(folds):
            sample = data.sample.take(training)
            domain = learn_domain(sample, (sample.groups % 5)[None])
            placed = replace(domain, age=whole.age, site_inputs=whole.site_inputs).place(data.X[held])
            flagged += list(~placed.inside[~placed.outside.any(axis=1)])
        rows.append({"table": name, "in_range": len(flagged), "flagged": np.mean(flagged)})
    show(rows)


if __name__ == "__main__":
    {"simulated": simulated, "real": real}[sys.argv[1]](*map(int, sys.argv[2:]))

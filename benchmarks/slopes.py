"""The slope engine against its peers and against brute force: python -m benchmarks.slopes PART [PYTHON_OF_THE_PEER]

published   factors against the published ones
speed       times against xslope, in the same run (needs a Python with xslope)
peer        generated sections: our surfaces solved by xslope, and some searched by it (needs the same)
searches    generated sections: the searches against brute force, mirrored and scaled
optimisers  generated seams: which swarm finds the worst block
uniform     a uniform slope against pySlope (needs a Python with pyslope)
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks.common import seconds, show
from groundfit.engineering.slope import shape_search
from groundfit.engineering.slope.circle_search import refined
from groundfit.engineering.slope.compiled.circles import circle_factors
from groundfit.engineering.slope.compiled.records import SPENCER, Rules
from groundfit.engineering.slope.profile import mirrored
from groundfit.engineering.slope.slide import METHODS
from tests.sections.generated import KINDS, random_section, scaled

SECTIONS = Path(__file__).parents[1] / "tests" / "sections"
FRESH = 5_000  # the searches were developed on seeds below this


def factor(section, method="spencer", surface="circle"):
    """For `circle`, that of the critical circle, as the published values and the peers give it."""
    found = gf.slope.analyse(section, method, surface)
    return found.circle_factor if surface == "circle" else found.factor_of_safety


def spread(name, percents):
    least, low, median, high, most = np.percentile(percents, [0, 5, 50, 95, 100])
    return {
        "per cent": name,
        "cases": len(percents),
        "least": least,
        "5%": low,
        "median": median,
        "95%": high,
        "most": most,
    }


def xslope(python, jobs):
    """The factor and seconds of each (path, method, surface, start); NaN where it finds none."""
    command = [python, Path(__file__).with_name("slope_peer.py")]
    jobs = json.dumps([[str(path), *others] for path, *others in jobs])
    return np.array(
        json.loads(subprocess.run(command, input=jobs, text=True, stdout=subprocess.PIPE, check=True).stdout)
    )


def published():
    cases = pd.read_csv(SECTIONS / "expected.csv")
    cases["groundfit"] = [factor(SECTIONS / f"{c.case}.toml", c.method, c.surface) for c in cases.itertuples()]
    cases["per cent"] = 100 * (cases.groundfit / cases.published - 1)
    cases["surface"] = cases.surface.where(cases.surface.isin(["circle", "any"]), "given")
    show(cases.drop(columns="source"))
    show([spread(kind, rows["per cent"]) for kind, rows in cases.groupby("surface")])


def speed(python):
    cases = pd.read_csv(SECTIONS / "expected.csv").merge(pd.read_csv(SECTIONS / "xslope_starts.csv"), "left").fillna("")
    rows = []
    for case in cases[(cases.method == "spencer") & cases.surface.isin(["circle", "any"])].itertuples():
        path = SECTIONS / f"{case.case}.toml"
        ((theirs, their_time),) = xslope(python, [(path, "spencer", case.surface, case.start)])
        ours = partial(factor, gf.slope.read_section(path).to_dict(), "spencer", case.surface)
        time = seconds(ours, 0.5)
        row = {"case": case.case, "surface": case.surface, "groundfit": ours(), "xslope": theirs}
        rows.append(row | {"groundfit_s": time, "xslope_s": their_time, "ratio": their_time / time})
    show(rows)
    rows = []
    for name, surface in (("acads_1a", "circle"), ("acads_1c", "circle"), ("acads_1c", "any"), ("acads_3", "any")):
        section = gf.slope.read_section(SECTIONS / f"{name}.toml").to_dict()
        for layer in section["layer"]:
            layer |= {"cohesion_sd": 0.25 * layer["cohesion"], "friction_sd": 0.1 * layer["friction_angle"]}
        time = seconds(partial(gf.slope.analyse, section, surface=surface, draws=1000), 1e-9, warm=False)
        rows.append({"case": name, "surface": surface, "1,000 draws, s": time})
    show(rows)


def is_portable(found):
    """Whether xslope would take the surface for the same slide. It joins up all the masses that a circle cuts out."""
    if found.slide.depth < 0.03 * found.section.height:
        return False
    if "points" in found.surface:
        return not found.section.crack
    centre_x, centre_y, radius = found.surface["circle"]
    exit_x = found.slide.outline[0, 0]
    x = exit_x - found.slide.direction * np.linspace(1e-3, 2, 2000) * radius
    x = x[np.abs(x - centre_x) < radius]
    return (centre_y - np.sqrt(radius**2 - (x - centre_x) ** 2) > np.interp(x, *found.section.ground.T)).all()


def peer(python, sections=66, searched=11):
    rows, jobs = [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(FRESH, FRESH + sections):
            path = Path(folder, f"{seed}.toml")
            path.write_text(gf.slope.read_section(random_section(seed)).to_toml())
            for method, surface in [*((method, "circle") for method in METHODS), ("spencer", "any")]:
                found = gf.slope.analyse(path, method, surface)
                if is_portable(found) and found.method == method and found.slide.is_circle == (surface == "circle"):
                    rows.append((seed, f"{method} on our {surface}", found.factor_of_safety))
                    jobs.append((path, method, json.dumps(found.surface), ""))
            if seed < FRESH + searched:
                rows.append((seed, "spencer, each its own circle search", factor(path)))
                jobs.append((path, "spencer", "circle", ""))
        table = pd.DataFrame(rows, columns=["seed", "what", "groundfit"]).assign(xslope=xslope(python, jobs)[:, 0])
    table["per cent"] = 100 * (table.groundfit / table.xslope - 1)
    table["kind"] = [KINDS[seed % len(KINDS)] for seed in table.seed]
    groups = table.groupby("what")["per cent"]
    show([spread(what, own.dropna()) | {"xslope has none": own.isna().sum()} for what, own in groups])
    show(table[table["per cent"].abs() > 1])


def brute_circles(face, method, count=30_000):
    """Random circles of every size, and a pattern search from each of 80 good ones."""
    rng, profile = np.random.default_rng(0), face.profile
    length = profile.path[-1, 0]
    exits = rng.uniform(0, length, count)
    entries = exits + length * np.exp(rng.uniform(-5, 0, count))
    depths, floors = rng.uniform(-0.1, 1.3, count).clip(0, 1), rng.integers(len(profile.floors), size=count)
    trials = np.column_stack([exits, entries, depths, floors])[entries < length]
    factors = np.empty(len(trials))
    circle_factors(profile, Rules(method, 16), trials, factors)
    rough = refined(profile, Rules(method, 20), trials[np.argsort(factors)[np.r_[0:30, 30:1500:30]]], 0.05, 0.002)
    return refined(profile, Rules(method, 50), rough.trials[:3], 0.005, 0.0003).least


def brute_shapes(face, count=20_000):
    """Random blocks on every floor, and the whole refinement of 12 good ones from each."""
    rng, profile, rules = np.random.default_rng(0), face.profile, Rules(SPENCER, 20)
    length, least = profile.path[-1, 0], np.inf
    for floor in range(len(profile.floors)):
        blocks = rng.uniform((0, 0, -0.95, 0.2), (length, length, 0.8, 1.4), (count, 4))
        blocks[:, :2].sort()
        factors = shape_search.factors_of_blocks(profile, rules, floor, blocks)
        for best in np.argsort(factors)[np.r_[0:4, 4:200:25]]:
            if np.isfinite(factors[best]):
                start = shape_search.from_block(profile, floor, blocks[best])
                least = min([least, *(shape.factor for shape in shape_search.polish(profile, SPENCER, [start])[:1])])
    return least


def searches(sections=110, first=FRESH):
    rows = []
    for seed in range(first, first + sections):
        section = random_section(seed)
        bishop, circle = gf.slope.analyse(section, "bishop"), gf.slope.analyse(section, surface="circle")
        shape = gf.slope.analyse(section, surface="any")
        faces = circle.critical.faces
        pairs = {
            "bishop circle": (bishop, min(brute_circles(face, METHODS["bishop"]) for face in faces)),
            "spencer circle": (circle, min(brute_circles(face, SPENCER) for face in faces)),
            "mirrored": (shape, factor(mirrored(shape.section), surface="any")),
            "scaled": (shape, factor(scaled(section, 3.7), surface="any")),
        }
        if seed < first + sections / 2:
            pairs["any shape"] = shape, min(map(brute_shapes, faces))
        for what, (found, other) in pairs.items():
            own = found.circle_factor if what.endswith("circle") else found.factor_of_safety
            warned = bool(found.critical.unsolved or found.upper_bound)
            rows.append((seed, section["title"], what, own, 100 * (own / other - 1), warned))
    table = pd.DataFrame(rows, columns=["seed", "kind", "what", "factor", "per cent", "warned"])
    show(
        [
            spread(what, own["per cent"]) | {"over 1%": (own["per cent"] > 1).sum(), "warned": own.warned.sum()}
            for what, own in table.groupby("what")
        ]
    )
    show(table[table["per cent"] > 1])


def optimisers(sections=30):
    names, rows = ["pso", "ga-pso", "issa", "ssa", "woa", "ga", "random"], []
    for seed in range(FRESH, FRESH + sections * len(KINDS)):
        if KINDS[seed % len(KINDS)] == "seam":
            face = gf.slope.analyse(random_section(seed)).critical.faces[0]
            rules = Rules(SPENCER, 20)
            found = [list(shape_search.worst_blocks(face.profile, face.grid, rules, 2, name)) for name in names]
            rows.append([min((shape.factor for shape in shapes), default=np.nan) for shapes in found])
    excess = 100 * (np.array(rows) / np.min(rows, axis=1, keepdims=True) - 1)
    show([spread(name, own[np.isfinite(own)]) | {"mean": np.nanmean(own)} for name, own in zip(names, excess.T)])


def uniform(python):
    cases = np.random.default_rng(0).uniform((16, 3, 10, 20, 5), (24, 50, 40, 65, 50), (20, 5)).round(1).tolist()
    command = [python, Path(__file__).with_name("pyslope_peer.py"), json.dumps(cases)]
    peer_times, peer_factors = np.transpose(json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL)))
    mine = seconds(lambda: [gf.slope.bishop(*case) for case in cases]) / len(cases)
    ratios = np.array([gf.slope.bishop(*case).factor_of_safety for case in cases]) / peer_factors
    times = {"groundfit_s": mine, "peer_s": np.median(peer_times), "ratio": np.median(peer_times) / mine}
    show([{**times, "factor_to_peer_least": ratios.min(), "median": np.median(ratios), "most": ratios.max()}])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (published, speed, peer, searches, optimisers, uniform)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import groundfit as gf
from groundfit.core.files import BUNDLED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=80, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, help="Draw this many random cases for each relation in tests/relations.")
    parser.addoption(
        "--first-seed", type=int, default=0, help="Start from this seed, to draw cases never tried before."
    )


def pytest_generate_tests(metafunc):
    """Run a test marked `seeds(n)` once for each of n seeds, or for as many as `--seeds` asks."""
    if marker := metafunc.definition.get_closest_marker("seeds"):
        first = metafunc.config.getoption("--first-seed")
        count = metafunc.config.getoption("--seeds") or marker.args[0]
        metafunc.parametrize("seed", range(first, first + count))


def strength(cement, water, days=28):
    return 4.5 * (cement / water) ** 1.5 * days / (days + 8) * 36 / 28


def simulate_mixes(count=30, seed=0, scatter=0.08):
    """Simulated mixes that fill 1 m3, each at three ages."""
    rng = np.random.default_rng(seed)
    cement, water = (np.repeat(rng.uniform(*span, count).round(), 3) for span in ((100, 400), (280, 480)))
    days = np.tile([7, 14, 28], count)
    tailings = (2700 * (1 - water / 1000 - cement / 3150)).round(1)
    ucs = (strength(cement, water, days) * rng.lognormal(0, scatter, len(days))).round(3)
    return pd.DataFrame({"cement": cement, "water": water, "tailings": tailings, "curing_days": days, "UCS (MPa)": ucs})


@pytest.fixture(scope="session")
def mixes():
    return simulate_mixes()


@pytest.fixture(scope="session")
def study(mixes):
    return gf.fit(gf.read(mixes), jobs=1, repeats=2)


@pytest.fixture(scope="session")
def pipes():
    return gf.read(BUNDLED / "pipeline_risk.csv")


@pytest.fixture(scope="session")
def pipe_study(pipes):
    return gf.fit(pipes, "rf", jobs=1)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("GROUNDFIT_DATA", "absent"))
    if not (folder / "bench").is_dir():
        pytest.skip("GROUNDFIT_DATA does not name the folder of real tables, which are not ours to ship")
    return folder


@pytest.fixture
def cli(tmp_path):
    def run(*words, code=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "groundfit", *map(str, words)],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def codes(result):
    return {finding.code for finding in result.findings}

"""Start-up, compiling, the report, two cores, reading and the web app: python -m benchmarks.overheads

The web app's part needs Chromium.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import groundfit as gf
from benchmarks.common import seconds, show, simulated
from benchmarks.product import measure, prepare
from groundfit.files import BUNDLED


def commands(folder):
    def wall(line, times=5):
        return float(np.median([measure(["-m", "groundfit", *line.split()], folder, 600)[0] for _ in range(times)]))

    shutil.copy(BUNDLED / "pipeline_risk.csv", folder)
    whales, models = "fit pipeline_risk.csv --model woa-rf", "compare t.csv --no-report --jobs"
    wall("fit t.csv --out m", 1)
    rows = {
        "--help": wall("--help"),
        "predict, one row": wall("predict m/model.groundfit one.csv"),
        whales: wall(whales, 3),
    }
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "empty")
    rows["compiling adds"] = wall(whales, 1) - rows[whales]
    del os.environ["NUMBA_CACHE_DIR"]
    rows["the report adds, 400 rows"] = wall("fit t.csv --model rf", 3) - wall("fit t.csv --model rf --no-report", 3)
    rows |= {f"the default comparison, {jobs} core": wall(f"{models} {jobs}", 3) for jobs in (1, 2)}
    rows |= {
        f"a small job, {jobs} core": wall(f"fit pipeline_risk.csv --model rf --no-report --jobs {jobs}")
        for jobs in (1, 2)
    }
    show({"work": work, "seconds": value} for work, value in rows.items())
    print(
        f"report {(folder / 'm' / 'report.html').stat().st_size / 1e6:.1f} MB; woa-rf peak "
        f"{measure(['-m', 'groundfit', *whales.split()], folder, 60)[1]} MB\n"
    )


def cores(folder):
    """Without start-up, which no second core can share."""
    table = pd.DataFrame(np.column_stack(simulated(1500, 9))).add_prefix("x")
    gf.compare(table.head(30), repeats=1, jobs=1)
    one, two = (seconds(lambda jobs=jobs: gf.compare(table, jobs=jobs), 0.1, warm=False) for jobs in (1, 2))
    print(
        f"the default comparison of 1,500 rows in Python: {one:.1f} s on one core, {two:.1f} s on two "
        f"({one / two:.2f} times)\n"
    )


def reading(folder):
    import tracemalloc

    rows = []
    for count in (5000, 50_000):
        table = pd.DataFrame(np.column_stack(simulated(count, 9)).round(4)).add_prefix("x")
        table.to_csv(folder / "r.csv", index=False)
        table.to_excel(folder / "r.xlsx", index=False)
        for name in ("r.csv", "r.xlsx"):
            spent = seconds(lambda name=name: gf.read(folder / name))
            tracemalloc.start()
            gf.read(folder / name)
            rows.append(
                {"file": name, "rows": count, "seconds": spent, "python_mb": tracemalloc.get_traced_memory()[1] / 2**20}
            )
            tracemalloc.stop()
    show(rows)


def web(folder):
    from playwright.sync_api import sync_playwright

    command, waits = [sys.executable, "-m", "groundfit", "app", "--no-browser"], []
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as app, sync_playwright() as playwright:
        try:
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            ).new_page()
            page.goto(re.search(r"http\S+", app.stderr.readline())[0])
            page.wait_for_selector("text=Start with a table")
            started = time.perf_counter()
            page.set_input_files("#data-file", folder / "t.csv")
            page.wait_for_selector("#data-reading code")
            print(f"400 uploaded rows show in {time.perf_counter() - started:.2f} s")
            page.click("#data-onward")
            started = time.perf_counter()
            page.click("#fit-run_go")
            page.wait_for_selector("#fit-report-view iframe", timeout=120_000)
            print(f"their default fit shows its report in {time.perf_counter() - started:.2f} s")
            page.get_by_role("tab", name="Predict").click()
            for cement in range(150, 350, 20):
                before, started = page.inner_text(".gf-big"), time.perf_counter()
                page.fill("#predict-x4", str(cement))
                page.wait_for_function("before => document.querySelector('.gf-big').innerText !== before", arg=before)
                waits.append(time.perf_counter() - started)
        finally:
            app.terminate()
    print(f"a what-if shows in {np.median(waits):.3f} s (median), {max(waits):.3f} s at worst")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        prepare(Path(name), 400, "plain")
        for part in (commands, cores, reading, web):
            part(Path(name))

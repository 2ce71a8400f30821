"""Other people's files, as they saved them. These run only where GROUNDFIT_DATA names their folder."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import groundfit as gf


@pytest.mark.parametrize(
    ("name", "options", "rows", "inputs", "classes"),
    [
        ("backfill_ucs.xlsx", {}, 1090, 11, 0),
        ("concrete.xls", {}, 1030, 8, 0),
        ("concrete_semicolons.csv", {}, 1030, 8, 0),
        ("flyrock.csv", {}, 262, 6, 0),
        ("slope_status.xlsx", {}, 627, 6, 2),
        ("slope_cp1252.csv", {}, 627, 6, 2),
        ("slope_label_first.xlsx", {"target": "标签"}, 444, 6, 2),
        ("slump_test.data", {}, 103, 7, 0),
        ("slump_test.data", {"target": "slump"}, 103, 7, 0),
        ("slump_test.data", {"ignore": ["slump", "FLOW(cm)"]}, 103, 7, 0),
        ("soil_cement_factorial.csv", {"target": "UCS"}, 150, 3, 0),
        ("blast_log.csv", {}, 894, 13, 0),
    ],
)
def test_untidy_files(real_data, name, options, rows, inputs, classes):
    data = gf.read(real_data / "untidy" / name, **options)
    assert (len(data), len(set(data.schema.keys)), data.sample.classes) == (rows, inputs, classes)
    assert not any(data.sample.levels)


def test_what_is_found_in_them(real_data):
    backfill = gf.read(real_data / "untidy" / "backfill_ucs.xlsx")
    assert np.c_[backfill.X, backfill.y] == approx(
        pd.read_csv(real_data / "bench" / "backfill_ucs.csv").to_numpy()[:, 2:]
    )
    assert backfill.schema.age == "t" and [f.column for f in backfill.findings if f.code == "mixed_units"] == ["d10"]
    soil = gf.read(real_data / "untidy" / "soil_cement_factorial.csv", "UCS")
    assert (soil.schema.age, soil.sample.group_count) == ("tc", 25) and {
        f.column for f in soil.findings if f.code == "leak"
    } == {"tp", "tt"}
    assert gf.read(real_data / "untidy" / "blast_log.csv").schema.age is None


def test_the_benchmark_tables_lose_no_input(real_data):
    for path in set((real_data / "bench").glob("*.csv")) - {real_data / "bench" / "anchors.csv"}:
        schema = gf.read(path, ignore="fold,group").schema
        assert [*schema.keys, schema.target.key] == pd.read_csv(path).columns[2:].tolist()


@pytest.mark.parametrize(("name", "score"), [("slope_status", "accuracy"), ("concrete_strength", "rmse")])
def test_default_groups_score_like_the_tables_own(real_data, name, score):
    path = real_data / "bench" / f"{name}.csv"
    found = gf.read(path, ignore="fold,group")
    own = type(found)(**vars(found) | {"groups": pd.read_csv(path).group.to_numpy()})
    ours, theirs = (gf.fit(data, "rf", jobs=1, repeats=3, n_estimators=60).scores[score] for data in (found, own))
    assert ours == approx(theirs, rel=0.12)  # over seeds, concrete's is 3% to 11% higher

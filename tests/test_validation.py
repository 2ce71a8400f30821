import errno
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import codes, simulate_mixes
from pytest import approx

import groundfit as gf
from groundfit.core import files
from groundfit.core.files import BUNDLED
from groundfit.core.sample import Sample
from groundfit.learn import scoring
from groundfit.learn.folds import assign_folds, hold_out, thin
from groundfit.learn.recipes import FAMILIES, find_recipe
from groundfit.messages import Voice, speaking
from groundfit.papers import simulated
from groundfit.parallel.tasks import Running
from groundfit.validation import journal
from groundfit.validation.crossval import cross_validate, plan_folds


@pytest.mark.parametrize("name", ["auto", "bas-knn", "pso-bp"])
def test_held_out_rows_never_steer_their_fit(name, mixes):
    sample = gf.read(mixes).sample
    folds, recipe = plan_folds(sample, 0, 2, 1), find_recipe(name, {} if name == "auto" else {"iterations": 3})
    held, witness = folds[0] == 0, np.flatnonzero(folds[0] == 0)[0]
    others = held & (np.arange(len(held)) != witness)
    scrambled = replace(
        sample, y=np.where(held, -50 * sample.y[::-1], sample.y), X=np.where(others[:, None], 9 * sample.X, sample.X)
    )
    before, after = (
        cross_validate({"m": recipe}, s, folds, 0, Running(1))["m"].predictions[0, :, 0] for s in (sample, scrambled)
    )
    assert before[witness] == approx(after[witness], rel=1e-9)
    assert not np.allclose(before[~held], after[~held])


@pytest.mark.parametrize("name", [*FAMILIES, "woa-rf"])
def test_pure_noise_scores_at_chance_and_the_summary_says_so_first(name):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 5)), columns=list("abcdy"))
    study = gf.fit(table, name, jobs=1, repeats=1, **({"hidden": (4,)} if name == "bp" else {}))
    assert study.scores["r2"] < 0.1 and study.summary()[0].startswith("Do not rely")


def test_no_group_crosses_any_split_at_any_depth(mixes, monkeypatch):
    scorers, original = [], scoring.Scorer.__init__
    monkeypatch.setattr(scoring.Scorer, "__init__", lambda self, *a: (original(self, *a), scorers.append(self))[0])
    study = gf.fit(mixes, "bas-knn", jobs=1, repeats=2, iterations=1)
    assert len(scorers) == 11
    for training, held in (fold for scorer in scorers for fold in scorer.folds):
        assert not set(training.X[training.X > 1000]) & set(held.X[held.X > 1000])  # a mix's tailings
    folds, sample = study.out_of_fold.folds, study.data.sample
    assert (folds.reshape(2, 30, 3) == folds[:, ::3, None]).all() and (folds[0] != folds[1]).any()
    assert (
        len(hold_out(sample, 0.3, 0)[1]) == 27
        and (np.bincount(thin(gf.read(simulate_mixes(200)).sample, 300, 0).groups) % 3 == 0).all()
    )


def test_folds_are_balanced_and_stratified(pipes):
    counts = pd.crosstab(assign_folds(pipes.sample, 5, 0), pipes.y)
    assert (counts.max() - counts.min()).max() <= 1 and np.ptp(counts.sum(axis=1)) <= 2
    uneven = Sample(np.zeros((70, 1)), np.zeros(70), np.r_[[0] * 20, [1] * 20, 2 + np.arange(30)], (0,))
    assert np.bincount(assign_folds(uneven, 3, 0)).max() <= 24


@pytest.mark.parametrize("name", ["auto", "rf", "svm", "linear", "knn", "boosting"])
def test_rare_classes_survive_in_a_fixed_order(name):
    labels = ["one", *["two"] * 2, *["three"] * 3, *["many"] * 14]
    table = pd.DataFrame({"x": np.arange(20) ** 1.5, "z": np.arange(20) % 3, "label": labels})
    study = gf.fit(table, name, jobs=1, repeats=1, folds=4)
    assert "rare_class" in codes(study)
    assert study.out_of_fold.predictions.sum(axis=2) == approx(np.ones((1, 20)))
    assert [c for c in study.model.predict(table) if c.startswith("p_")] == ["p_many", "p_one", "p_three", "p_two"]


def test_intervals_cover_new_tests_widen_with_strength_and_stay_positive(study):
    new = simulate_mixes(400, seed=9)
    table = study.model.predict(new)
    inside = table[table.in_domain]
    assert 0.86 < new["UCS (MPa)"][inside.index].between(inside.lower, inside.upper).mean() < 0.99
    width = inside.upper - inside.lower
    assert width[inside.prediction > 3].mean() > 2 * width[inside.prediction < 1].mean()
    far = study.model.predict({"cement": -500, "water": 9000, "tailings": 1, "curing_days": 28}).iloc[0]
    assert 0 <= far.lower <= far.prediction < far.upper < np.inf
    assert (far.upper - far.lower) / far.prediction > (width / inside.prediction).max()


def test_a_level_that_the_groups_cannot_support_is_refused():
    model = gf.fit(table := simulate_mixes(8), "linear", jobs=1).model
    with pytest.raises(gf.InputError, match=r"needs 15 independent tests, and this model has 8.*Run 7 more.*0.92"):
        model.predict(table, level=0.95)
    assert model.predict(table, level=0.92).attrs["level"] == 0.92
    four_cases = gf.read(table.iloc[[0, 1, 3, 4, 6, 7, 9, 10]], group="cement")
    assert gf.fit(four_cases, "linear", jobs=1).model.level(None) == 0.88


def test_class_probabilities_are_calibrated_and_sets_cover():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3400, 2)), columns=["a", "b"])
    table["state"] = np.where(rng.random(3400) < 1 / (1 + np.exp(-2 * table.a)), "yes", "no")
    answer, truth = gf.fit(table[:400], "knn", jobs=1).model.predict(table[400:]), table.state[400:]
    sure = answer.p_yes > 0.8
    assert (truth[sure] == "yes").mean() == approx(answer.p_yes[sure].mean(), abs=0.06)
    assert np.mean([label in possible for label, possible in zip(truth, answer.plausible)]) > 0.87


def test_the_field_mines_outside_the_data_are_flagged(pipe_study):
    answer = pipe_study.model.predict(BUNDLED / "pipeline_risk_field.csv")
    assert answer.in_domain.tolist() == [False, True, False, True, False, True, False, False, False]
    assert "slurry_density_t_m3 is 2.05" in answer.reason[6] and answer.plausible[6] == (1, 2, 3, 4)


def test_the_domain_knows_holes_categories_and_constants():
    x = np.random.default_rng(0).random(80)
    table = pd.DataFrame({"a": x, "b": x + 0.03 * np.sin(99 * x), "kind": ["p", "q"] * 40, "days": 28, "y": x})
    usual = {"a": 0.5, "b": 0.5, "kind": "p", "days": 28}
    cases = pd.DataFrame(
        [usual, usual | {"a": 0.1, "b": 0.9}, usual | {"kind": "r"}, usual | {"days": 7}, usual | {"a": None}]
    )
    answer = gf.fit(table, "linear", jobs=1).model.predict(cases)
    assert answer.in_domain.tolist() == [True, False, False, False, False] and np.isfinite(
        answer[["lower", "upper"]]
    ).all(axis=None)
    for reason, words in zip(answer.reason[1:], ("far from every test", "never tested", "only 28", "missing")):
        assert words in reason


def test_the_interior_of_an_orthogonal_array_is_in_the_domain():
    model = gf.fit(simulated.slurry(), "linear", jobs=1).model
    assert model.domain.place(
        np.random.default_rng(0).uniform(model.domain.low, model.domain.high, (500, 3))
    ).inside.all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.head(4), "validation needs"),
        (lambda t: t.assign(**{"UCS (MPa)": 2.5}), "same in every row"),
        (lambda t: t.assign(**{"UCS (MPa)": "ok"}), "same in every row"),
        (lambda t: t * 1e297, "beyond the limit"),
    ],
)
def test_hopeless_tables_are_refused(change, message, mixes):
    with pytest.raises(gf.InputError, match=message):
        gf.fit(change(mixes), "linear")


@pytest.mark.parametrize("scale", [1e-40, 1e50])
def test_the_size_of_the_numbers_does_not_matter(scale, mixes):
    data = gf.read(mixes)
    plain, scaled = (
        gf.fit(d, jobs=1, folds=2, repeats=1) for d in (data, replace(data, X=data.X * scale, y=data.y * scale))
    )
    assert scaled.scores["rmse"] / scale == approx(plain.scores["rmse"], rel=0.05)


def test_more_inputs_than_rows():
    table = pd.DataFrame(np.random.default_rng(0).random((12, 31))).add_prefix("x")
    study = gf.fit(table, jobs=1, folds=4, repeats=1)
    assert "wide" in codes(study) and not study.model.provenance.beats_baseline


def test_a_mistake_names_its_option_as_the_reader_would(mixes):
    with pytest.raises(gf.InputError) as caught:
        gf.fit(mixes.assign(**{"UCS (MPa)": 2.5}), "linear")
    error = caught.value
    assert (error.code, error.field) == ("constant_target", "target") and "target=" in str(error)
    with speaking(Voice("command")):
        assert "--target" in str(error)


@pytest.fixture
def journalled(mixes, tmp_path, monkeypatch):
    """Validates with a journal that keeps every fold, checks the answer, and returns how many fits that took."""
    monkeypatch.setattr(journal, "_QUICKEST_KEPT", -1)
    monkeypatch.setattr(files, "_PAUSES", (0,))
    sample = gf.read(mixes).sample
    work = {"m": find_recipe("linear")}, sample, plan_folds(sample, 0, 5, 1), 0
    expected = cross_validate(*work, Running(1))["m"].predictions

    def run():
        fitted = set()
        running = Running(1, lambda done, total: fitted.add(total))
        outcome = cross_validate(*work, running, journal=journal.Journal(tmp_path / "kept"))["m"]
        assert np.array_equal(outcome.predictions, expected)
        return max(fitted, default=0)

    return run


def break_calls(patch, owner, name, number=errno.EACCES):
    def fail(*args, **options):
        raise OSError(number, os.strerror(number))

    patch.setattr(owner, name, fail)


@pytest.mark.parametrize(("call", "number"), [("replace", errno.EACCES), ("fsync", errno.ENOSPC)])
def test_a_journal_that_cannot_be_written_costs_no_result_and_is_given_up(call, number, journalled, monkeypatch):
    break_calls(monkeypatch, os, call, number)
    tried = []
    monkeypatch.setattr(journal, "write_atomically", lambda *args: (tried.append(args), files.write_atomically(*args)))
    assert journalled() == 5
    assert len(tried) == 3


def test_a_file_in_the_journals_place_costs_no_result(journalled, tmp_path):
    (tmp_path / "kept").write_text("mine")
    assert journalled() == 5 and (tmp_path / "kept").read_text() == "mine"


def test_a_journal_that_cannot_be_cleared_or_read_costs_no_result(journalled, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        break_calls(patch, Path, "unlink")
        assert journalled() == 5
        assert journalled() == 0
        break_calls(patch, Path, "read_bytes")
        assert journalled() == 5

    empty, cut, altered, *_ = (tmp_path / "kept").iterdir()
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:300])
    content = altered.read_bytes()
    altered.write_bytes(content[:220] + b"spoilt" + content[226:])
    assert journalled() == 3 and not (tmp_path / "kept").exists()

import io
import json
import zipfile
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import groundfit as gf
from groundfit.core.question import Question
from groundfit.learn.recipes import FAMILIES
from groundfit.model import file as modelfile
from groundfit.model import migrations, vocabulary

KEPT = Path(__file__).with_name("models")
EXPECTED = {
    name: columns for path in KEPT.glob("expected*.json") for name, columns in json.loads(path.read_bytes()).items()
}


@pytest.mark.parametrize("name", [*FAMILIES, "bas-dt"])
def test_a_saved_model_predicts_exactly_the_same(name, mixes, tmp_path):
    table = mixes.head(45).assign(kind=["甲", "b", None] * 15)
    for target, frame in (("ucs", table), ("grade", table.assign(grade=[1, 2, 3] * 15))):
        model = gf.fit(
            gf.read(frame, target), name, jobs=1, folds=2, repeats=1, **({"hidden": (2,)} if name == "bp" else {})
        ).model
        model.save(tmp_path / "m")
        pd.testing.assert_frame_equal(gf.load(tmp_path / "m").predict(frame), model.predict(frame), check_exact=True)
        assert repr(gf.load(tmp_path / "m").provenance) == repr(model.provenance)


def manifest(path):
    return json.loads(zipfile.ZipFile(path).read("model.json"))


def plain(node):
    """A manifest's node as ordinary data, read without the product's code."""
    if isinstance(node, list):
        return [plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "tuple" in node:
        return tuple(plain(node["tuple"]))
    if "float" in node:
        return float(node["float"])
    return {key: plain(item) for key, item in node["map"].items()}


@pytest.mark.parametrize("name", sorted(path.name for path in KEPT.glob("*.groundfit")))
def test_a_kept_file_opens_whole_and_survives_saving_again(name, tmp_path):
    model, cases = gf.load(KEPT / name), pd.read_csv(KEPT / "cases.csv")
    answer = model.predict(cases)
    expected = dict(EXPECTED[name])
    if name.startswith("v1"):  # their tests fill 1 m3, and these cases fill 0.86, 0.96 and 1.46
        expected["in_domain"] = [False] * 3
    if not name.startswith(f"v{migrations.VERSION}") and "lower" in expected:
        # They get today's intervals. At the case that is nearest their tests, the old and the new must overlap.
        lower, upper = expected.pop("lower")[1], expected.pop("upper")[1]
        assert np.isnan(lower) == np.isnan(answer.lower[1])
        assert np.isnan(lower) or max(lower, answer.lower[1]) < min(upper, answer.upper[1])
    for column, values in expected.items():
        assert answer[column].tolist() == approx(values, rel=1e-9)
    assert len(gf.explain(model).table) == len(model.schema.inputs) and len(model.tests([0])) == 1

    model.save(tmp_path / "m")
    again = gf.load(tmp_path / "m")
    pd.testing.assert_frame_equal(again.predict(cases), answer, check_exact=True)
    assert repr(again.provenance) == repr(model.provenance)


@pytest.mark.parametrize("path", sorted(KEPT.glob("v1-*.groundfit")), ids=lambda path: path.stem)
def test_a_version_1_file_keeps_its_provenance(path):
    about = plain(manifest(path)["model"]["map"]["about"])
    provenance = gf.load(path).provenance.to_dict()
    assert repr({key: provenance[key] for key in about}) == repr(about)


def test_every_version_and_every_word_is_in_a_kept_file():
    manifests = [manifest(KEPT / name) for name in EXPECTED]
    assert {each["version"] for each in manifests} == set(range(1, migrations.VERSION + 1))
    newest = json.dumps([each for each in manifests if each["version"] == migrations.VERSION])
    assert [word for word in vocabulary.BY_WORD if f'"type": "{word}"' not in newest] == []


def test_the_vocabulary_leaves_out_no_field(study):
    assert len(vocabulary.BY_WORD) == len(vocabulary.BY_CLASS) == len(vocabulary.PARTS)
    rows = {part.kind: part.attributes for part in vocabulary.PARTS} | {type(study.model): vocabulary.MODEL}
    for kind, attributes in rows.items():
        assert sorted(attributes.values()) == sorted(field.name for field in fields(kind)), kind


def test_renaming_a_class_and_its_fields_leaves_the_format_alone(monkeypatch, tmp_path):
    @dataclass
    class Affine:
        matrix: np.ndarray
        bias: np.ndarray

        def predict(self, X):
            return X @ self.matrix + self.bias

    gf.load(KEPT / "v1-linear.groundfit").save(tmp_path / "before")
    part = vocabulary.Part("linear", Affine, slopes="matrix", intercept="bias")
    monkeypatch.setitem(vocabulary.BY_WORD, "linear", part)
    monkeypatch.setitem(vocabulary.BY_CLASS, Affine, part)
    renamed = gf.load(tmp_path / "before")
    renamed.save(tmp_path / "after")
    assert "Affine" in repr(renamed.predictor)
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


def test_a_part_with_no_word_is_refused_before_a_file_is_written(study, tmp_path):
    with pytest.raises(TypeError, match="vocabulary"):
        replace(study.model, predictor=object()).save(tmp_path / "m")
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("sentence", "question"),
    [
        ("a new case", Question("new_case")),
        ("a tested mix at a new age", Question("new_age")),
        ("a new site (a new value of '矿山')", Question("new_site", ("矿山",))),
        (
            """a new site (a new value of "Owner's pit" and 'cut and\\nfill (m)')""",
            Question("new_site", ("Owner's pit", "cut and\nfill (m)")),
        ),
    ],
)
def test_each_question_of_version_1_becomes_data(sentence, question, tmp_path):
    change = edit(b'"a new mix, at any age"', json.dumps(sentence).encode())
    path = rewrite((KEPT / "v1-linear.groundfit").read_bytes(), tmp_path / "m", change, sign=True)
    assert gf.load(path).provenance.question == question and str(question) == sentence


def test_columns_match_by_name_and_units_are_converted_or_refused(mixes):
    model = gf.fit(table := mixes.rename(columns={"cement": "Cement (kg/m3)"}), "linear", jobs=1).model
    expected = model.predict(table).prediction.tolist()
    assert model.predict(mixes.iloc[:, ::-1]).prediction.tolist() == expected
    tonnes = mixes.assign(cement=mixes.cement / 1000)
    for header in ("CEMENT [t/m3]", "cement_t_m3"):
        assert model.predict(tonnes.rename(columns={"cement": header})).prediction.tolist() == approx(expected)
    assert model.predict(mixes.rename(columns={"water": "W"}), columns={"water": "W"}).prediction.tolist() == expected
    for header, message in (("Cement (%)", "cannot be converted"), ("Cement (bags)", "no column for 'Cement")):
        with pytest.raises(gf.InputError, match=message):
            model.predict(mixes.rename(columns={"cement": header}))


@pytest.fixture(scope="module")
def content(pipes, tmp_path_factory):
    gf.fit(pipes, "dt", jobs=1).model.save(path := tmp_path_factory.mktemp("model") / "m")
    return path.read_bytes()


def rewrite(content, path, change, sign=False):
    archive = zipfile.ZipFile(io.BytesIO(content))
    members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    if sign:
        del members["sha256.txt"]
        members["sha256.txt"] = modelfile._checksum({name: sha256(part).hexdigest() for name, part in members.items()})
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return path


def edit(old, new):
    return lambda members: members.update({"model.json": members["model.json"].replace(old, new)})


def test_altered_and_newer_files_are_refused(content, tmp_path):
    with pytest.raises(gf.InputError, match="checksums"):
        gf.load(rewrite(content, tmp_path / "m", edit(b'"offset": 0.0', b'"offset": 1.0')))
    with pytest.raises(gf.InputError, match=r"version 99.*Upgrade"):
        gf.load(rewrite(content, tmp_path / "m", edit(b'"version": %d' % migrations.VERSION, b'"version": 99')))
    for old, new in ((b'"trees"', b'"Popen"'), (b"beats_baseline", b"other")):
        with pytest.raises(gf.InputError, match="damaged"):
            gf.load(rewrite(content, tmp_path / "m", edit(old, new), sign=True))


@pytest.mark.parametrize(
    "spoil", [lambda a: a + 10**6, lambda a: a * 0 - 1, lambda a: a[:-1], lambda a: a.astype(object)]
)
@pytest.mark.parametrize("field", ["child", "feature", "roots"])
def test_bad_arrays_never_reach_a_kernel_even_with_good_checksums(content, tmp_path, field, spoil):
    def change(members):
        name = json.loads(members["model.json"])["model"]["predictor"]["fields"]["inner"]["fields"][field]["array"]
        np.save(spoilt := io.BytesIO(), spoil(np.load(io.BytesIO(members[name]))))
        members[name] = spoilt.getvalue()

    with pytest.raises(gf.InputError, match="damaged"):
        gf.load(rewrite(content, tmp_path / "m", change, sign=True))


def test_a_category_code_beyond_its_labels_is_refused(pipe_study, tmp_path):
    replace(pipe_study.model, results=pipe_study.model.results + 291).save(tmp_path / "m")
    with pytest.raises(gf.InputError, match="damaged"):
        gf.load(tmp_path / "m")


@given(st.floats(0, 0.9999), st.integers(0, 255), st.booleans())
def test_any_damage_is_refused_or_harmless(content, pipes, tmp_path_factory, where, byte, cut):
    path, at = tmp_path_factory.getbasetemp() / "damaged", int(where * len(content))
    path.write_bytes(content)
    expected = gf.load(path).estimate(pipes.X)
    path.write_bytes(content[:at] + (b"" if cut else bytes([byte]) + content[at + 1 :]))
    try:
        assert np.array_equal(gf.load(path).estimate(pipes.X), expected)
    except gf.InputError as error:
        assert "damaged" in str(error)

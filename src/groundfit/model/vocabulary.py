"""The words of the model file, and the classes and attributes that they stand for. Loading builds nothing else.

In a row, the quoted first word and the keywords are the format. The class and the quoted attributes are the code, and
may be renamed freely.

- A new part is one row. So is a new field with a default, which files that lack the field will take.
- To change or drop a word that has been released, add a step to `migrations.py`.
- After either, run `tests/models/keep.py`, so that a kept file holds the new word.
"""

from collections.abc import Callable

from groundfit.core.direction import Direction
from groundfit.core.drift import Drift
from groundfit.core.question import Question
from groundfit.core.schema import Column, Schema
from groundfit.core.slip import Slip
from groundfit.learn.predictors.encoding import Encoded, Encoder
from groundfit.learn.predictors.kernel import Kernel
from groundfit.learn.predictors.lattice import Lattice
from groundfit.learn.predictors.linear import Linear, Quadratic, Ramps
from groundfit.learn.predictors.neighbours import Neighbours
from groundfit.learn.predictors.network import Network
from groundfit.learn.predictors.outputs import (
    Blend,
    Bounded,
    Chain,
    Levelled,
    NeverNegative,
    Probabilities,
    Rescaled,
    SideBySide,
    Switch,
    Votes,
)
from groundfit.learn.predictors.trees import Trees
from groundfit.model.provenance import Provenance
from groundfit.tables.site_map import SiteMap
from groundfit.validation.calibration import ClassCalibration, Quantiles
from groundfit.validation.domain import Domain
from groundfit.validation.predictive.calibration import Calibration
from groundfit.validation.predictive.process import BoxCox, Process, Variances
from groundfit.validation.reference_domain import ReferenceDomain
from groundfit.validation.reference_law import Basis, Law, Scale
from groundfit.validation.reference_site import Conditioned, Ratios, Reference, ReferenceTests, SitePosterior
from groundfit.validation.reference_surface import Surface


class Part:
    """`check` refuses a loaded part before anything runs it. A part whose arrays index a compiled loop needs one."""

    def __init__(self, word: str, kind: type, check: Callable[..., None] | None = None, /, **attributes: str) -> None:
        self.word = word
        self.kind = kind
        self.check = check
        self.attributes = attributes


# The top level: the attributes of a `Model`.
MODEL = {
    "schema": "schema",
    "predictor": "predictor",
    "calibration": "calibration",
    "domain": "domain",
    "results": "results",
    "groups": "groups",
    "rows": "rows",
    "provenance": "provenance",
    "site_map": "site_map",
    "site_calibration": "site_calibration",
    "held_out": "held_out",
    "censored": "censored",
    "process": "process",
    "reference": "reference",
    "borrowed": "borrowed",
}

PARTS = (
    # The table.
    Part("column", Column, key="key", header="header", unit="unit", levels="levels", blank_is_zero="blank_is_zero"),
    Part("schema", Schema, inputs="inputs", target="target", age="age", ages="ages"),
    # Predictors.
    Part("encoder", Encoder, source="source", level="level", fill="fill", knee="knee", centre="centre", scale="scale"),
    Part("encoded", Encoded, encoder="encoder", inner="inner"),
    Part("kernel", Kernel, shape="shape", stretch="stretch", points="points", weights="weights", intercept="intercept"),
    Part("linear", Linear, slopes="slopes", intercept="intercept"),
    Part("quadratic", Quadratic, matrix="matrix"),
    Part("ramps", Ramps, source="source", low="low", high="high"),
    Part("neighbours", Neighbours, points="points", targets="targets", count="count", by_distance="by_distance"),
    Part("network", Network, sizes="sizes", weights="weights"),
    Part(
        "trees",
        Trees,
        Trees.check,
        roots="roots",
        feature="feature",
        threshold="threshold",
        child="child",
        value="value",
        width="width",
        offset="offset",
        learning_rate="learning_rate",
    ),
    Part("rescaled", Rescaled, inner="inner", centre="centre", spread="spread", power="power", scatter="scatter"),
    Part("probabilities", Probabilities, inner="inner", log_odds="log_odds", seen="seen"),
    Part("votes", Votes, inner="inner", seen="seen"),
    Part("side_by_side", SideBySide, members="members"),
    Part("blend", Blend, members="members", weights="weights"),
    Part("chain", Chain, first="first", then="then"),
    Part("lattice", Lattice, heights="heights", knots="knots", middles="middles", rising="rising"),
    Part("switch", Switch, gate="gate", usual="usual", exception="exception"),
    Part("levelled", Levelled, inner="inner", low="low", high="high"),
    Part("bounded", Bounded, inner="inner", low="low", high="high"),
    Part("never_negative", NeverNegative, inner="inner"),
    # What validation found.
    Part(
        "domain",
        Domain,
        low="low",
        high="high",
        had_gaps="had_gaps",
        encoder="encoder",
        tests="tests",
        reach="reach",
        age="age",
        site_inputs="site_inputs",
    ),
    Part(
        "box_cox",
        BoxCox,
        power="power",
        shift="shift",
        size="size",
        top="top",
        centre="centre",
        spread="spread",
        signed="signed",
    ),
    Part(
        "variances",
        Variances,
        linear="linear",
        products="products",
        squares="squares",
        steps="steps",
        smooth="smooth",
        site_level="site_level",
        site_slopes="site_slopes",
        site_growth="site_growth",
        batch="batch",
        specimen="specimen",
    ),
    Part(
        "process",
        Process,
        encoder="encoder",
        low="low",
        high="high",
        scale="scale",
        relevance="relevance",
        roughness="roughness",
        variances="variances",
        age="age",
        freedom="freedom",
    ),
    Part(
        "calibration",
        Calibration,
        process_weight="process_weight",
        size="size",
        size_slope="size_slope",
        shape="shape",
        groups="groups",
        drift_variance="drift_variance",
    ),
    Part("quantiles", Quantiles, scores="scores", shares="shares", groups="groups"),
    Part(
        "class_calibration",
        ClassCalibration,
        sharpness="sharpness",
        doubt="doubt",
        surprises="surprises",
        by_class="by_class",
    ),
    Part(
        "site_map",
        SiteMap,
        codes="codes",
        headers="headers",
        inputs="inputs",
        marks="marks",
        source="source",
        named="named",
    ),
    Part("drift", Drift, header="header", direction="direction"),
    # A fit with a reference.
    Part("reference", Reference, name="name", tests="tests"),
    Part(
        "reference_tests",
        ReferenceTests,
        schema="schema",
        inputs="X",
        results="y",
        mixes="mixes",
        sites="sites",
        site_inputs="site_inputs",
    ),
    Part("ratios", Ratios, top="top", bottom="bottom"),
    Part("log_scale", Scale, size="size", shift="shift"),
    Part("basis", Basis, pairs="pairs", stretch="stretch", points="points"),
    Part(
        "law",
        Law,
        shift="shift",
        basis="basis",
        coefficients="coefficients",
        root="root",
        slopes="slopes",
        stretch="stretch",
        curvature="curvature",
        bends="bends",
        group_noise="group_noise",
        row_noise="row_noise",
        curves="curves",
    ),
    Part("conditioned", Conditioned, law="law", scale="scale", features="features", results="results", mixes="mixes"),
    Part("site_posterior", SitePosterior, ratios="ratios", encoder="encoder", site="site", widening="widening"),
    Part("surface", Surface, quadratic="quadratic", bumps="bumps", grid="grid"),
    Part(
        "reference_domain",
        ReferenceDomain,
        low="low",
        high="high",
        had_gaps="had_gaps",
        encoder="encoder",
        tests="tests",
        reach="reach",
        age="age",
        site_inputs="site_inputs",
        wider="wider",
    ),
    # How the model was made.
    Part("direction", Direction, key="key", position="position", sign="sign", required="required"),
    Part("question", Question, kind="kind", sites="sites"),
    Part(
        "slip",
        Slip,
        row="row",
        column="column",
        typed="typed",
        likely="likely",
        expected="expected",
        kept="kept",
        table="table",
    ),
    Part(
        "provenance",
        Provenance,
        model="model",
        settings="settings",
        chosen="chosen",
        notes="notes",
        question="question",
        scores="scores",
        score_errors="score_errors",
        baseline_scores="baseline_scores",
        beats_baseline="beats_baseline",
        shuffle_loss="shuffle_loss",
        shuffle_loss_errors="shuffle_loss_errors",
        folds="folds",
        repeats="repeats",
        seed="seed",
        versions="versions",
        directions="directions",
        site_scores="site_scores",
        site_score_errors="site_score_errors",
        site_baseline_scores="site_baseline_scores",
        drift="drift",
        later_bias="later_bias",
        ignored="ignored",
        slips="slips",
    ),
)
BY_WORD = {part.word: part for part in PARTS}
BY_CLASS = {part.kind: part for part in PARTS}

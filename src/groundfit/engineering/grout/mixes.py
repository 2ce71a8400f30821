"""What the grouting jobs share: their model, and the mixes that it was tested on."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.designs.bind import pose
from groundfit.designs.derived import find_derived
from groundfit.designs.search import every_point
from groundfit.engineering.assumptions import Assumption
from groundfit.messages import phrase
from groundfit.model.model import Model, ModelSource, as_model

LIKE_THE_TESTS = Assumption(
    phrase("the ground and the grout are like those of the tests, with no open voids or flowing water"),
    outside=r"karst\w*|cavit(y|ies)|caverns?|open (voids?|fissures?|joints?)|artesian"
    r"|(flowing|running|moving) (ground ?)?water|(ground ?)?water (in)?flows?|(high|strong|fast|rapid) seepage"
    r"|voids|sinkholes?|old workings|goaf|岩溶|溶洞|土洞|空洞|采空区|动水|[涌突]水|承压水"
    r"|(地下水|渗流)的?(流速|速度)[较很偏]?[大快高]|地下水流动|水流[较很]?急|强径流",
)


def regression_model(source: ModelSource) -> Model:
    model = as_model(source)
    if model.schema.target.levels:
        raise InputError(
            "model_of_classes",
            "The model predicts classes.",
            "Give one whose target is a distance or a strength.",
            field="model",
        )
    return model


def tested_levels(model: Model, skipped: set[str]) -> dict[str, dict[str, list[float]]]:
    """Each other input as a variable over its tested values, or over nine of them if there are many."""
    variables = {}
    for column, values in zip(model.schema.inputs, model.domain.tests.T):
        if column.key in skipped or column.key in find_derived(model):
            continue
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) > 12:
            distinct = np.quantile(distinct, np.linspace(0.02, 0.98, 9), method="nearest")
        variables[column.key] = {} if column.levels else {"values": distinct.tolist()}
    return variables


def cautions(model: Model, problem: Mapping[str, object]) -> list[Finding]:
    """What must be said of the model, and of the site that the problem's mixes are at."""
    space, _ = pose(model, problem)
    first = space.inputs(space.values(every_point(space)[:1]), space.queries[0])
    return [*model.site_findings(first), *model.cautions]

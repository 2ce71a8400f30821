"""What a model says where its own prediction lies far from its predictive distribution."""

import numpy as np

from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.messages import count
from groundfit.validation.predictive.distribution import Distribution

_DISPUTED = 2.0  # the normal score of a prediction, beyond which a new test would seldom be anywhere near it


def source_findings(source: Column, named: Array, cases: Distribution) -> list[Finding]:
    """A warning of the case that lies farthest from the model, if a source is off by more than its tests scatter."""
    apart = np.abs(cases.centre - cases.scale.scaled(cases.estimate)) / np.sqrt(cases.noise_variance)
    apart[~(named >= 0) | cases.new_site] = 0
    if not (apart > 1).any():
        return []
    farthest = apart.argmax()
    return [
        Finding(
            "source_differs",
            "The model does not use '{header}', and where it predicts {predicted:.3g} the tests of {source} give "
            "about {found:.3g}. Intervals and bounds allow for that, but the prediction does not.",
            "To give each source its own level, fit again with {option.keep:{key}}.",
            header=source.header,
            key=source.key,
            source=source.levels[int(named[farthest])],
            predicted=float(cases.estimate[farthest]),
            found=float(cases.quantile(0.5)[farthest]),
        )
    ]


def prediction_findings(target: Column, cases: Distribution) -> list[Finding]:
    scores = np.nan_to_num(np.abs(cases.score(cases.estimate)))
    if not (scores > _DISPUTED).any():
        return []
    farthest = scores.argmax()
    return [
        Finding(
            "prediction_disputed",
            "This model follows its tests poorly at {cases}. Where it predicts {predicted}, they point to about "
            "{found}. Intervals and bounds allow for that, but the prediction does not.",
            "Run {command.compare} to find a model that suits these tests better.",
            cases=count(int((scores > _DISPUTED).sum()), "case"),
            predicted=target.show(float(f"{cases.estimate[farthest]:.3g}")),
            found=target.show(float(f"{cases.quantile(0.5)[farthest]:.3g}")),
        )
    ]

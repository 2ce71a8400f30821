"""How a model was made, and how well it did."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from groundfit.core.direction import Direction
from groundfit.core.drift import Drift
from groundfit.core.findings import Finding
from groundfit.core.question import Question
from groundfit.core.schema import Column
from groundfit.core.slip import Slip

if TYPE_CHECKING:
    from groundfit.learn.families.family import Notes
    from groundfit.learn.metrics import Scores
    from groundfit.learn.settings import Settings


@dataclass(frozen=True)
class Provenance:
    """What `Model.provenance` holds. Scores are out-of-fold, and errors are in the target's unit.

    >>> gf.load("ucs.groundfit").provenance.scores["rmse"]  # doctest: +SKIP
    """

    model: str  # the name given to `fit`, such as 'auto' or 'pso-bp'
    settings: Settings  # every setting, given or default
    chosen: Settings  # the settings that the final fit chose for itself
    notes: Notes  # plain data from the final fit: epochs, impurity, the blend's weights
    question: Question  # what the scores answer
    scores: Scores
    score_errors: Scores  # one standard error of each score
    baseline_scores: Scores
    beats_baseline: bool
    shuffle_loss: list[float]  # permutation importance: the rise in squared error for each input
    shuffle_loss_errors: list[float]
    folds: int
    repeats: int
    seed: int
    versions: dict[str, str]  # of groundfit and the libraries that decide its numbers
    # With whole sites held out. None if the tests are from one site, or from too few.
    site_scores: Scores | None = None
    site_score_errors: Scores | None = None
    site_baseline_scores: Scores | None = None
    drift: Drift | None = None  # if results move with the date
    directions: tuple[Direction, ...] = ()  # in which the model was to be monotone; `notes` has any exceptions
    # After an update: predicted less measured on the later tests, if they still fail it.
    later_bias: float | None = None
    ignored: tuple[str, ...] = ()  # the keys of the columns that the user left out, which later tables may have too
    slips: tuple[Slip, ...] = ()  # results that look like typing slips; those not `kept` are not among the tests

    def to_dict(self) -> dict[str, object]:
        """As `fit --json` prints it. The keys are public, so they do not follow the fields' names."""
        return {
            "model": self.model,
            "settings": self.settings,
            "chosen": self.chosen,
            "notes": self.notes,
            "directions": [{"input": d.key, "sign": d.sign, "required": d.required} for d in self.directions],
            "question": str(self.question),
            "scores": self.scores,
            "score_errors": self.score_errors,
            "baseline_scores": self.baseline_scores,
            "site_scores": self.site_scores,
            "site_score_errors": self.site_score_errors,
            "site_baseline_scores": self.site_baseline_scores,
            "drift": asdict(self.drift) if self.drift else None,
            "later_bias": self.later_bias,
            "slips": [slip.to_dict() for slip in self.slips],
            "beats_baseline": self.beats_baseline,
            "shuffle_loss": self.shuffle_loss,
            "shuffle_loss_errors": self.shuffle_loss_errors,
            "folds": self.folds,
            "repeats": self.repeats,
            "seed": self.seed,
            "versions": self.versions,
        }


def still_biased(bias: float, target: Column) -> Finding:
    return Finding(
        "still_biased",
        "The updated model still misses its latest tests, because the earlier ones count too: predicted less measured "
        "{target} averages {bias}. Do not design with it.",
        "If the materials or the plant have changed, run {command.fit} on the latest tests alone, with the earlier "
        "table as the reference. If that had a reference of its own, use that instead.",
        target=target.header,
        bias=target.show(float(f"{bias:.3g}")),
    )

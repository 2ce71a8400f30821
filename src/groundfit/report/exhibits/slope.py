"""The figures of a slope."""

from collections.abc import Iterator
from functools import partial

from groundfit.engineering.slope.job import Assessment
from groundfit.engineering.slope.result import Analysis
from groundfit.messages import phrase
from groundfit.report.exhibits.exhibit import Exhibit, exhibits_of
from groundfit.report.figures import slope as figures


@exhibits_of.register
def _slope(slope: Assessment) -> Iterator[Exhibit]:
    caption = phrase("The slip surface with the least factor of safety.")
    yield Exhibit("slip_circle", partial(figures.slip_circle, slope), caption)


@exhibits_of.register
def _section(analysis: Analysis) -> Iterator[Exhibit]:
    caption = phrase("The section to scale, with the slip surface and its slices.")
    yield Exhibit("slip_surface", partial(figures.slip_surface, analysis), caption)
    yield Exhibit("base_stresses", partial(figures.base_stresses, analysis), phrase("Stresses along the slip surface."))
    if analysis.probability:
        caption = phrase("The factor of each draw. Those left of the line fail.")
        yield Exhibit("draws", partial(figures.factor_histogram, analysis.probability), caption)
    if analysis.sensitivity:
        caption = phrase("The factor with each parameter lowered and raised in turn.")
        yield Exhibit("sensitivity", partial(figures.tornado, analysis), caption)
    face = analysis.steepest_face
    if face and face.section:
        caption = phrase("The face cut to {angle:g}°, the steepest that meets the target.", angle=face.angle)
        if face.other:
            caption = phrase("The face cut to {angle:g}°. Another face needs cutting too.", angle=face.angle)
        yield Exhibit("steepest_face", partial(figures.section, face.section), caption)

"""The result of analysing a section."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from groundfit.core.findings import Finding
from groundfit.core.result import Result
from groundfit.engineering.results import with_headers
from groundfit.engineering.slope import assumptions, wording
from groundfit.engineering.slope.critical import Critical
from groundfit.engineering.slope.face import SteepestFace
from groundfit.engineering.slope.given import Surface
from groundfit.engineering.slope.reliability import Probability, Swing
from groundfit.engineering.slope.section import Section
from groundfit.engineering.slope.section_tables import section_to_tables
from groundfit.engineering.slope.slide import METHOD_TITLES, METHODS, Slide
from groundfit.engineering.slope.tabulation import HEADERS, method_table, slice_table
from groundfit.engineering.slope.thresholds import BackAnalysis
from groundfit.engineering.slope.verdict import meets, verdict
from groundfit.messages import Message, phrase

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """The governing slide's `factor_of_safety`, `surface` and `slices`, and the answer of each study."""

    section: Section
    target: float
    critical: Critical
    slide: Slide
    findings: list[Finding]
    upper_bound: bool = False  # surfaces that look more critical are not admissible, or lie just outside those tried
    bearing: Slide | None = None  # the worst failure of level ground under a load
    probability: Probability | None = None
    sensitivity: list[Swing] | None = None
    yield_seismic: float | None = None
    back_analysis: BackAnalysis | None = None
    steepest_face: SteepestFace | None = None

    @property
    def title(self) -> Message | str:
        return self.section.title or phrase("Slope stability")

    @property
    def factor_of_safety(self) -> float:
        return self.slide.factor

    @property
    def method(self) -> str:
        """That of the governing slide, which is not the one asked for where that cannot solve it."""
        return next(name for name, method in METHODS.items() if method == self.slide.method)

    @property
    def circle_factor(self) -> float | None:
        """That of the critical circle by the method asked for, whether or not it governs."""
        return self.critical.circle.factor if self.critical.circle else None

    @property
    def bearing_factor(self) -> float | None:
        """That of level ground under a load, whether or not it governs."""
        slide = self.slide if self.slide.is_bearing_failure else self.bearing
        return slide.factor if slide else None

    @property
    def meets_target(self) -> bool | None:
        """None where it cannot be shown either way."""
        return meets(self.factor_of_safety, self.target, self.upper_bound)

    @property
    def surface(self) -> Surface:
        """`{"circle": [x, y, radius]}` or `{"points": [[x, y], ...]}`, which `analyse` takes back as its `surface`."""
        return self.slide.surface

    @cached_property
    def slices(self) -> DataFrame:
        """From the slide's lower end to its upper. Forces are in kN for each metre of slope."""
        return slice_table(self.section, self.slide)

    @property
    def searched(self) -> bool:
        return bool(self.critical.faces)

    @cached_property
    def methods(self) -> DataFrame:
        """The methods side by side, on each surface that was found."""
        critical = self.critical
        slides = {"circle": critical.circle, "polyline": critical.shape, "bishop's circle": critical.unsolved}
        if critical.given:
            slides = {"circle" if critical.given.is_circle else "polyline": critical.given}
        return method_table({name: slide for name, slide in slides.items() if slide})

    def statements(self) -> list[Message]:
        lines = [
            verdict(self.factor_of_safety, self.target, METHOD_TITLES[self.slide.method], self.upper_bound),
            wording.about_slide(self.slide),
            *wording.about_rivals(self.critical),
        ]
        if self.slide.is_bearing_failure:
            lines.append(Message("only_bearing", "This is a bearing failure of level ground under a load."))
        if self.bearing:
            lines.append(wording.about_bearing(self.bearing))
        studies = self._about_studies()
        if studies and self.upper_bound:
            lines.append(Message("studies_at_most", "The factors behind the following answers may also be too high."))
        return [*lines, *studies, assumptions.of_section(self.section)]

    def _about_studies(self) -> list[Message]:
        lines: list[Message] = []
        if self.probability:
            lines += wording.about_probability(self.probability)
        if self.sensitivity:
            lines.append(wording.about_sensitivity(self.sensitivity[0]))
        if self.yield_seismic is not None:
            lines.append(wording.about_yield(self.yield_seismic))
        if self.back_analysis:
            lines += wording.about_back_analysis(self.back_analysis)
        if self.steepest_face:
            lines.append(wording.about_face(self.steepest_face))
        return lines

    def method_statements(self) -> list[Message]:
        """How it was computed, for the report."""
        lines = list(wording.about_method(self.slide, self.critical))
        if self.searched and self.section.loads:
            lines.append(wording.about_loads())
        return lines

    def tables(self) -> dict[str, DataFrame]:
        import pandas as pd

        tables = {"methods": self.methods}
        if self.sensitivity:
            rows = [(swing.parameter.header, *swing[1:]) for swing in self.sensitivity]
            tables["sensitivity"] = pd.DataFrame(rows, columns=["parameter", *Swing._fields[1:]])
        if self.back_analysis:
            pairs = self.back_analysis.pairs
            tables["back_analysis"] = with_headers(
                pd.DataFrame(pairs, columns=["cohesion_kpa", "friction_angle_deg"]), HEADERS
            )
        return tables

    def _inputs_and_surface(self) -> dict[str, DataFrame]:
        import pandas as pd

        points = pd.DataFrame(self.surface.get("points", self.slide.outline[[0, -1]]), columns=["x_m", "y_m"])
        return section_to_tables(self.section) | {"surface_points": with_headers(points.round(6), HEADERS)}

    def appendices(self) -> dict[str, DataFrame]:
        """What a checker needs to repeat the analysis. The slices are in two tables, so that each fits a page."""
        slices = self.slices.round(3)
        loads = slices.loc[:, :"horizontal_load_kn_m"]
        stresses = slices.drop(columns=loads.columns[1:])
        halves = {"slice_loads": with_headers(loads, HEADERS), "slice_stresses": with_headers(stresses, HEADERS)}
        return self._inputs_and_surface() | halves

    def sheets(self) -> dict[str, DataFrame]:
        import pandas as pd

        sheets = self.tables() | self._inputs_and_surface() | {"slices": self.slices}
        if chance := self.probability:
            draws = pd.DataFrame(chance.values, columns=[parameter.header for parameter in chance.parameters])
            sheets["draws"] = draws.assign(factor_of_safety=chance.factors)
        return sheets

    def to_dict(self) -> dict[str, object]:
        facts: dict[str, object] = {
            "factor_of_safety": self.factor_of_safety,
            "method": self.method,
            "target": self.target,
            "meets_target": self.meets_target,
            "upper_bound": self.upper_bound,
            "surface": self.surface,
        }
        if self.circle_factor is not None:
            facts["circle_factor"] = self.circle_factor
        if self.bearing_factor is not None:
            facts["bearing_factor"] = self.bearing_factor
        if self.probability:
            facts["failure_probability"] = self.probability.failure_probability
        if self.yield_seismic is not None:
            facts["yield_seismic"] = self.yield_seismic
        if self.back_analysis:
            facts["failing_cohesion_kpa"] = self.back_analysis.cohesion
            facts["failing_friction_angle_deg"] = self.back_analysis.friction_angle
        if self.steepest_face:
            facts["steepest_angle_deg"] = self.steepest_face.angle
            facts["other_face_misses"] = self.steepest_face.other is not None
        return facts | super().to_dict() | {"slices": self.slices.to_dict("records"), "section": self.section.to_dict()}

"""A result whose decimal point seems to have slipped. It is data, so that a model file can say it in any language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from groundfit.core.findings import Finding
from groundfit.core.schema import Column
from groundfit.messages import Listing, Message, listing, phrase

_MOST_NAMED = 3


@dataclass(frozen=True)
class Slip:
    """Its values are in the target's unit."""

    row: int  # as in the spreadsheet
    column: Column  # the sheet's own, which may hold one age or one specimen
    typed: float
    likely: float  # `typed` with its decimal point moved
    expected: float  # what the other tests imply
    kept: bool = False  # in the fit, because the user asked for that or too few tests speak against it
    table: str = ""  # the name of its table, if that is a later one than the model's first

    @property
    def cell(self) -> Message:
        cell = phrase("'{header}', row {row}", header=self.column.header, row=self.row)
        return phrase("{cell} of {table}", cell=cell, table=self.table) if self.table else cell

    def to_dict(self) -> dict[str, object]:
        place = {"table": self.table or None, "row": self.row, "column": self.column.header}
        return place | {"typed": self.typed, "likely": self.likely, "expected": self.expected, "kept": self.kept}


def _in_full(value: float) -> str:
    return f"{value:.10g}"


class SlipFinding(Finding):
    """Tells of one slip, and carries it along with the table that it was found in."""

    def __init__(self, slip: Slip) -> None:
        self.slip = slip
        evidence = phrase(
            "{cell}: {typed} looks like a typing slip for {likely}, because the other tests imply about {expected}.",
            cell=slip.cell,
            typed=_in_full(slip.typed),
            likely=_in_full(slip.likely),
            expected=_in_full(float(f"{slip.expected:.2g}")),
        )
        told = _kept(evidence) if slip.kept else _set_aside(evidence)
        super().__init__(told.code, told.text, told.remedy, column=slip.column.key, rows=[slip.row], evidence=evidence)
        self.parameters |= {"typed": slip.typed, "likely": slip.likely}  # for programs that read the JSON


def _set_aside(evidence: Message) -> Message:
    return Message(
        "slip_set_aside",
        "{evidence} It is set aside, so that it does not steer the model.",
        "Check the test record, and correct the cell. If the result is real, fit with {option.keep_slips}.",
        evidence=evidence,
    )


def _kept(evidence: Message) -> Message:
    return Message(
        "slip_kept",
        "{evidence} It may be real, so it is kept in the fit.",
        "Check the test record. If it is a slip, correct the cell and fit again.",
        evidence=evidence,
    )


def slips_in(findings: Iterable[Finding]) -> tuple[Slip, ...]:
    return tuple(finding.slip for finding in findings if isinstance(finding, SlipFinding))


def _cells(slips: Sequence[Slip]) -> Listing:
    cells = [
        phrase("{cell} ({typed}, probably {likely})", cell=s.cell, typed=_in_full(s.typed), likely=_in_full(s.likely))
        for s in slips
    ]
    return listing(cells, _MOST_NAMED, "; ")


def slip_cautions(slips: Sequence[Slip]) -> list[Finding]:
    """For whoever uses the model. These name no `rows`, which would be taken for rows of that user's table."""
    cautions = []
    if aside := [slip for slip in slips if not slip.kept]:
        cautions.append(
            Finding(
                "fitted_without_slips",
                "The model was fitted without each result that looks like a typing slip: {cells}.",
                cells=_cells(aside),
            )
        )
    if kept := [slip for slip in slips if slip.kept]:
        cautions.append(
            Finding(
                "fitted_with_slips",
                "The model rests on each of these results, which may be a typing slip: {cells}.",
                "Check the test record before you rely on the model.",
                cells=_cells(kept),
            )
        )
    return cautions

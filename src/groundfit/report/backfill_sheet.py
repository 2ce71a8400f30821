"""The batch sheet that goes to the plant: one printed page for each pour."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment

from groundfit.core.schema import Column
from groundfit.engineering.backfill.batch import Batch, NoMix
from groundfit.engineering.backfill.job import Fill
from groundfit.engineering.backfill.method import about_method
from groundfit.engineering.backfill.wording import about_flow
from groundfit.engineering.case_notes import quote
from groundfit.messages import current_voice, tr

_MOISTURE_STEPS = (-4, -2, -1, 0, 1, 2, 4)  # points either side of the stated moisture
_FOR_EVERY_PAGE = ("thickness_unchecked", "fill_assumes")  # codes of the summary's sentences
_MOST_WARNINGS = 5  # more would overflow the page


class _Page(NamedTuple):
    title: str
    alerts: list[str]  # each other pour of this stope that has no mix, and each of its notes
    weights: list[list[str]]  # the headers first and the totals last
    moisture: str
    corrections: list[list[str]]  # each row begins with its header
    checks: list[tuple[str, str]]
    basis: list[str]
    warnings: list[str]


def _material(name: str, batch: Batch) -> str:
    if name == "tailings":
        return tr("Tailings, as delivered") if batch.moisture else tr("Tailings, dry")
    return {"water": tr("Water to add"), "cement": batch.binder or tr("Cement")}.get(name, name)


def _weights(batch: Batch, batch_volume: float | None) -> list[list[str]]:
    """A column for each way in which a plant doses."""
    columns = [(tr("In 1 m3 (kg)"), 1.0, 0)]  # header, factor on kg/m3, decimals
    if batch_volume:
        columns.append((tr("In a batch of {volume:g} m3 (kg)", volume=batch_volume), batch_volume, 0))
    if batch.pumping:
        flow = batch.pumping.line.flow
        columns.append((tr("At {flow:.4g} m3/h (t/h)", flow=flow), flow / 1000, 2))
    if volume := batch.pour.volume:
        columns.append((tr("In the pour of {volume:,.0f} m3 (t)", volume=volume), volume / 1000, 0))
    delivered = batch.as_delivered(batch.moisture)
    order = ["tailings", *(name for name in delivered if name not in ("tailings", "water")), "water"]
    masses = [*((_material(name, batch), delivered[name]) for name in order), (tr("Total"), batch.density)]
    rows = [[name, *(f"{mass * factor:,.{decimals}f}" for _, factor, decimals in columns)] for name, mass in masses]
    return [[tr("Material"), *(header for header, _, _ in columns)], *rows]


def _about_moisture(batch: Batch) -> str:
    if not batch.moisture:
        return tr("These weights are for dry tailings. Any water in the tailings must be taken off the water to add.")
    facts = {"percent": batch.moisture.percent, "tailings": batch.dry["tailings"], "water": batch.dry["water"]}
    if batch.moisture.basis == "wet":
        return tr(
            "Corrected for {percent:g}% moisture, as water over the wet tailings. In all, 1 m3 holds {tailings:,.0f} "
            "kg of dry tailings and {water:,.0f} kg of water.",
            **facts,
        )
    return tr(
        "Corrected for {percent:g}% moisture, as water over the dry tailings. In all, 1 m3 holds {tailings:,.0f} kg of "
        "dry tailings and {water:,.0f} kg of water.",
        **facts,
    )


def _corrections(batch: Batch) -> list[list[str]]:
    """The weights on a day when the tailings are wetter or drier."""
    if not batch.moisture:
        return []
    rows = [[tr("Moisture (%)")], [tr("Tailings (kg/m3)")], [tr("Water to add (kg/m3)")]]
    for percent in (batch.moisture.percent + step for step in _MOISTURE_STEPS):
        if 0 <= percent < 100:
            masses = batch.as_delivered(batch.moisture._replace(percent=percent))
            possible = masses["water"] > -1e-6
            rows[0].append(f"{percent:g}")
            rows[1].append(f"{masses['tailings']:,.0f}" if possible else "–")
            rows[2].append(f"{abs(masses['water']):,.0f}" if possible else tr("too wet"))
    return rows


def _checks(batch: Batch) -> Iterator[tuple[str, str]]:
    yield tr("Solids by mass (%)"), f"{batch.concentration:.1f}"
    yield tr("Density (kg/m3)"), f"{batch.density:,.0f}"
    binder = tr("{binder} over dry tailings (%)", binder=batch.binder or tr("Cement"))
    yield binder, f"{100 * batch.dry['cement'] / batch.dry['tailings']:.1f}"
    if batch.pumping:
        yield tr("Yield stress, at most (Pa)"), f"{batch.pumping.yield_stress:,.0f}"


def _alert(gap: NoMix) -> str:
    return tr("{pour} has no mix. Do not pour it from this sheet. {reason}", pour=gap.label, reason=gap.reason)


def _note(column: Column, cell: str) -> str:
    return tr(
        "{note}. The design does not allow for this note. Check it against the assumptions below.",
        note=quote(column, cell),
    )


def _page(fill: Fill, batch: Batch) -> _Page:
    stope = batch.pour.stope
    several = stope.name or len(fill.batches) + len(fill.gaps) > 1
    basis = [*batch.strengths, *([about_flow(batch.pumping)] if batch.pumping else [])]
    basis += [
        *about_method(has_line=bool(batch.pumping)),
        *(line for line in fill.lines if line.code in _FOR_EVERY_PAGE),
    ]
    alerts = [_alert(gap) for gap in fill.gaps if gap.stope is stope]
    alerts += [_note(column, cell) for column, cell in stope.remarks.items()]
    # The warning on the notes also quotes those of other stopes.
    own = [finding.message for finding in fill.warnings_for(stope) if finding.code != "notes_not_read"]
    warnings = own[:_MOST_WARNINGS]
    if len(own) > _MOST_WARNINGS:
        warnings.append(tr("The report has {number} more warnings.", number=len(own) - _MOST_WARNINGS))
    return _Page(
        title=tr("Batch sheet: {pour}", pour=batch.pour.label) if several else tr("Batch sheet"),
        alerts=alerts,
        weights=_weights(batch, fill.batch_volume),
        moisture=_about_moisture(batch),
        corrections=_corrections(batch),
        checks=list(_checks(batch)),
        basis=[*map(str, basis), tr("Cast a confirmation batch before use.")],
        warnings=warnings,
    )


def render_batch_sheet(fill: Fill) -> bytes:
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    words = {
        "title": tr("Batch sheet"),
        "gaps": tr("Batch sheet: pours with no mix"),
        "corrections": tr("If the moisture differs"),
        "checks": tr("Check at the mixer"),
        "target": tr("Design value"),
        "measured": tr("Measured"),
        "basis": tr("What the mix is designed for"),
        "warnings": tr("What needs a look"),
        "signatures": [tr("Date and shift"), tr("Moisture measured (%)"), tr("Specimen numbers"), tr("Operator")],
    }
    pages = [_page(fill, batch) for batch in fill.batches]
    # A stope with no page of its own must not seem to have been forgotten, or to share another's mix.
    with_page = {batch.pour.stope for batch in fill.batches}
    gaps = [_alert(gap) for gap in fill.gaps if gap.stope not in with_page]
    template = Environment(autoescape=True).from_string(source)
    return template.render(language=current_voice().language, words=words, pages=pages, gaps=gaps).encode()

"""Each material's price, density and emissions: the user's, or a default that is said aloud."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from groundfit.core.errors import InputError, require_number, unknown
from groundfit.core.findings import Finding
from groundfit.messages import Message, listing, phrase
from groundfit.tables.labels import fold_text

PAPER_DENSITIES = {"water": 1000.0, "tailings": 2500.0, "cement": 3150.0}  # kg/m3, He et al. 2022
# kg CO2e per kg. The European Commission's default for the direct emissions of grey Portland cement, in its default
# values for the transitional period of the carbon border adjustment mechanism (December 2023).
CEMENT_EMISSIONS = 0.81
_NAMES = {"water": phrase("water"), "tailings": phrase("tailings"), "cement": phrase("cement")}


class Rates(NamedTuple):
    """Per kg of each material."""

    prices: dict[str, float]
    emissions: dict[str, float]  # kg CO2e


def material_name(material: str, binder: str | None = None) -> Message | str:
    """For a sentence. A named binder, and any further material, keep the user's name for them."""
    return binder if binder and material == "cement" else _NAMES.get(material, material)


def binder_key(binder: object) -> str:
    """A binder's name as one word, which needs no quotation marks in a command."""
    return re.sub(r"\W+", "_", fold_text(str(binder))).strip("_")


def for_binder(given: Mapping[str, float], binder: str | None, binders: Collection[str]) -> dict[str, float]:
    """Values may be given for each of `binders`, which are keys. That of this binder is then the cement's."""
    values = {name: value for name, value in given.items() if binder_key(name) not in binders}
    for name, value in given.items():
        if name not in values and binder_key(name) == binder_key(binder):
            values["cement"] = value
    return values


def _checked(
    materials: Collection[str], given: Mapping[str, float], field: str, least: float, most: float | None = None
) -> dict[str, float]:
    checked = {}
    for name, value in given.items():
        material = "cement" if name == "binder" else name
        if material not in materials:
            raise unknown("material", name, materials, field=field)
        what = phrase("The value for {material}", material=name)
        checked[material] = require_number(what, value, least=least, most=most, field=field)
    return checked


def material_prices(
    materials: Collection[str], given: Mapping[str, float], findings: list[Finding]
) -> dict[str, float]:
    """Per kg. With none given there are no costs, and the design minimises cement."""
    prices = _checked(materials, given, "prices", 0)
    if not prices:
        return {}
    if not prices.get("cement"):
        raise InputError(
            "price_needed",
            "Prices mean little without the cement's.",
            "Add {option.prices:cement=VALUE}, or give none to find the mix with least cement.",
        )
    if free := [material for material in materials if material not in prices]:
        findings.append(
            Finding(
                "unpriced",
                "No price is given for {materials}, so the cost leaves that out.",
                field="prices",
                warning=not set(free) <= {"water", "tailings"},
                materials=listing(map(material_name, free)),
            )
        )
    return {material: prices.get(material, 0.0) for material in materials}


def binder_prices(
    materials: Collection[str],
    given: Mapping[str, float],
    binder: str | None,
    binders: Collection[str],
    findings: list[Finding],
) -> dict[str, float]:
    """Per kg, for a mix with this one of `binders`. If only other binders are priced, the mix has no cost."""
    own = for_binder(given, binder, binders)
    if "cement" in _checked(materials, own, "prices", 0) or not any(binder_key(name) in binders for name in given):
        return material_prices(materials, own, findings)
    findings.append(
        Finding(
            "binder_unpriced",
            "{binder} has no price, so no cost and no saving in money is given for a mix that holds it.",
            "Add {option.prices:{key}=VALUE}.",
            binder=material_name("cement", binder),
            key=binder_key(binder) if binder_key(binder) in binders else "cement",
        )
    )
    return {}


def material_emissions(
    materials: Collection[str], given: Mapping[str, float], findings: list[Finding]
) -> dict[str, float]:
    """kg CO2e per kg."""
    emissions = _checked(materials, given, "emissions", 0, 20)
    if "cement" not in emissions:
        emissions["cement"] = CEMENT_EMISSIONS
        findings.append(
            Finding(
                "default_emissions",
                "Cement is taken to emit {factor:g} kg CO2e per kg: the European Commission's 2023 default for the "
                "direct emissions of grey Portland cement. A blended binder emits less.",
                "Give your supplier's figure with {option.emissions:cement=VALUE}.",
                warning=False,
                factor=CEMENT_EMISSIONS,
            )
        )
    return emissions


def material_densities(
    materials: Collection[str], given: Mapping[str, float], tailings: float | None, findings: list[Finding]
) -> dict[str, float]:
    """Of the particles, kg/m3. `tailings` is their density by their specific gravity, if that is stated."""
    densities = _checked(materials, given, "densities", 500, 8000)
    if missing := [name for name in materials if name not in densities and name not in PAPER_DENSITIES]:
        raise InputError(
            "density_needed",
            "The mix also holds {materials}.",
            "Give each a density, as in {option.densities:{first}=VALUE}.",
            materials=listing(missing),
            first=missing[0],
        )
    if tailings and abs(densities.setdefault("tailings", tailings) / tailings - 1) > 0.01:
        findings.append(
            Finding(
                "density_conflict",
                "The tailings' density of {given:g} kg/m3 is used, although their specific gravity gives {implied:g}.",
                field="densities",
                given=densities["tailings"],
                implied=tailings,
            )
        )
    if "tailings" not in densities:
        findings.append(
            Finding(
                "paper_default",
                "The tailings' density is taken as {density:g} kg/m3, the backfill paper's. Every mass depends on it.",
                "Give your own with {option.densities:tailings=VALUE}.",
                density=PAPER_DENSITIES["tailings"],
            )
        )
    return PAPER_DENSITIES | densities

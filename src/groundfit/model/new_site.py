"""What a model says about cases at a site that it never saw, or at a source that it does not fit."""

import numpy as np

from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.core.sample import Array
from groundfit.core.schema import Column
from groundfit.messages import Message, count, listing, phrase
from groundfit.tables.site_map import FEWEST_SITES, SiteMap
from groundfit.validation.predictive.distribution import Distribution


def _how_to_name(site_map: SiteMap) -> Message:
    if site_map.source:
        return phrase(
            "If it is a tested site, give '{header}' as one of {names}.",
            header=site_map.source.header,
            names=listing(site_map.source.levels, 6),
        )
    return phrase(
        "If it is a tested site, give {headers} exactly as in its tests.",
        headers=listing((f"'{header}'" for header in site_map.headers), 6),
    )


def no_bound(site_map: SiteMap) -> InputError:
    return InputError(
        "new_site_uncalibrated",
        "This is a new site, and no bound can be given for one: that takes tests from {fewest} sites, and the model "
        "has {sites}.",
        "{naming} If the sites do not differ, fit again with {option.site:none}.",
        fewest=FEWEST_SITES,
        sites=site_map.count,
        naming=_how_to_name(site_map),
    )


def new_site_finding(site_map: SiteMap, cases: int, calibrated: bool) -> Finding:
    if calibrated:
        return Finding(
            "new_site",
            "Taken as being at a new site, where the error is larger and the bounds allow for it: {cases}.",
            "{naming}",
            warning=False,
            cases=count(cases, "case"),
            naming=_how_to_name(site_map),
        )
    return Finding(
        "new_site_uncalibrated",
        "Nothing is claimed for {cases} at a new site: that takes tests from {fewest} sites, and the model has "
        "{sites}.",
        "{naming} If the sites do not differ, fit again with {option.site:none}.",
        cases=count(cases, "case"),
        fewest=FEWEST_SITES,
        sites=site_map.count,
        naming=_how_to_name(site_map),
    )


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

"""What a model says about cases at a site that it never saw."""

from groundfit.core.errors import InputError
from groundfit.core.findings import Finding
from groundfit.messages import Message, count, listing, phrase
from groundfit.tables.site_map import FEWEST_SITES, SiteMap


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

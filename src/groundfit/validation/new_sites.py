"""The folds that show the error at a site that was never tested."""

from dataclasses import replace

from groundfit.core.sample import Array, Sample, derive_seed
from groundfit.learn.folds import assign_folds
from groundfit.tables.partitions import constant_within
from groundfit.tables.site_map import FEWEST_SITES, SiteMap

_SMALL_TABLE = 500  # rows


def sites_stay_whole(sample: Sample, site_map: SiteMap) -> bool:
    """Whether the groups already hold each site out whole, as they do when the user names it as the group."""
    return constant_within(site_map.codes, sample.groups)


def plan_site_folds(sample: Sample, site_map: SiteMap | None, seed: int) -> Array | None:
    """One more repeat, in which whole sites are held out. None if there are too few, or if none is needed."""
    if site_map is None or site_map.count < FEWEST_SITES or sites_stay_whole(sample, site_map):
        return None
    folds = 8 if len(sample) <= _SMALL_TABLE else 5
    return assign_folds(replace(sample, groups=site_map.codes), folds, derive_seed(seed, "sites"))

"""Every constant of the predictive distribution that was chosen on data, and the benchmark that chose it."""

from typing import NamedTuple


class Normal(NamedTuple):
    mean: float
    sd: float


class Preset(NamedTuple):
    # The priors of the process were chosen on `designs_audit` (seeds under 20,000) and `laboratories` (seed 0).
    # These are priors of the logarithms of variances. The transformed results have a variance of 1.
    linear: Normal = Normal(-0.2, 1.0)
    products: Normal = Normal(-3.5, 1.5)
    squares: Normal = Normal(-3.0, 1.5)
    steps: Normal = Normal(-4.0, 1.5)
    smooth: Normal = Normal(-2.0, 1.5)
    roughness: Normal = Normal(-1.5, 1.2)  # the inverse square of the smooth term's length scale
    noise: Normal = Normal(-3.6, 1.2)  # of a batch, and of a specimen
    relevance_sd: float = 1.6  # of the logarithm of each input's share of the law
    usual_scatter: float = 0.12  # the coefficient of variation of a positive result
    usual_scatter_weight: float = 0.6  # how far that moves the prior of the noise
    most_prior_noise: float = -1.0
    least_slope_variance: float = 0.3  # a few tests may look blind to an input by chance
    averaging: float = 0.5  # 0 takes each variance at its posterior mode, and 1 at its posterior mean
    power: Normal = Normal(0.35, 0.35)  # of the Box-Cox transform

    # These were chosen on `audit` (seeds under 3,000), `audit.real` and `forecasts` (seeds under 83).
    site_level: Normal = Normal(-2.0, 1.5)
    site_slopes: Normal = Normal(-3.5, 1.2)
    site_growth: Normal = Normal(-3.5, 1.2)
    site_freedom: float = 10  # the most for Student's t at a new site, since a few sites are quite unlike the rest
    faulty_batches: float = 0.02  # the share of batches that are far from their mix, by one factor at every age
    fault_size: float = 0.4  # the mean size of the logarithm of that factor
    widest_specimens: float = 1.5  # a specimen counts as at most this factor from the middle one of its age
    unusual_break: float = 2.5  # in standard deviations
    false_high_breaks: float = 0.6  # the chance that one break so far above its mix is a slip or a freak
    most_lift: float = 1.2  # the most by which earlier breaks multiply the forecast of the latest one

    # How fast held-out errors take over. These were chosen on `laboratories` (seed 0) and `accuracy intervals`.
    process_weight: Normal = Normal(0.5, 0.25)  # the process's share of the centre; the model has the rest
    size_slope_sd: float = 0.1
    prior_groups: float = 20  # held-out errors of so many groups count as much as the process does
    least_credible_error: float = 0.25  # in the process's standard deviations; smaller errors discredit its noise
    prior_sites: float = 2  # the same for a new site, counting sites
    prior_tail_groups: float = 8  # the same for the shape of a tail, counting only the groups in that tail
    level_groups: int = 4  # the prior adds so many groups to those that support a level
    tail_freedom: float = 30  # of Student's t, once the noise is known

    # The allowance for a search, in posterior standard deviations. It was chosen on `designs_audit`.
    allowance: float = 0.72  # with 4 inputs, 20 mixes, and noise that is a tenth of the results' variance
    allowance_by_inputs: float = 1.1  # the power of each of those three
    allowance_by_mixes: float = -0.35
    allowance_by_noise: float = 0.55
    least_allowance: float = 0.4  # chosen on `designs reliability`
    most_allowance: float = 2.5
    reference_allowance: float = 0.7  # this and the next were chosen on `reference_shapes` (seed 0)
    allowance_beyond: float = 4.0  # how that grows beyond the user's own tests


PRESET = Preset()

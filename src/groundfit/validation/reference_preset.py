"""Every tuned constant of a fit with a reference, and the benchmark that chose it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReferencePrior:
    """Variances and standard deviations are on a law's scale, which is near the logarithm of the result."""

    # The shared law. Chosen on `benchmarks.reference backfill simulated`.
    shifts: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0, 3.0)  # of the logarithm; the likeliest is taken
    steepness_sd: float = 0.15  # of a factor by which a site's whole response is steeper than the shared one
    # Medians, as shares of the variance within a site: the shared linear, quadratic and smooth terms; a site's own
    # smooth term; the noise of mixes, and of specimens. Then the standard deviations of their logarithms.
    variance_shares: tuple[float, ...] = (1.0, 0.05, 0.2, 0.1, 0.03, 0.03)
    variance_log_sds: tuple[float, ...] = (1.5, 1.5, 1.5, 1.0, 2.0, 2.0)
    # The same for what each feature has: the shared stretch and a site's own, over the root of the number of
    # features; and the shares of a site's slopes and bends, over that number.
    stretches: tuple[float, float] = (0.5, 0.6)
    feature_shares: tuple[float, float] = (0.1, 0.02)
    feature_log_sds: tuple[float, ...] = (0.8, 0.6, 1.2, 1.5)

    # One site against that law. Chosen on the same cases.
    signal_log_sd: float = 0.6  # of the logarithm of the site's factor on the variance of the response
    noise_log_sd: float = 1.0  # the same for the noise variance
    factor_freedom: float = 6  # of Student's t for both: now and then a site is quite unlike the rest

    # A curve of the site's own along one input. Chosen on `benchmarks.reference_shapes`, against the cost to the
    # error in `benchmarks.reference`.
    curve_odds: float = 0.1  # for each input
    curve_variance: float = 0.15
    curve_stretches: tuple[float, ...] = (1.0, 2.5)  # a broad curve, and a sharp one

    # Whether the reference applies. Chosen on `benchmarks.reference shuffled no-sites`.
    odds_of_helping: float = 30
    least_explained: float = 0.15  # of the variance within its sites
    fewest_mixes: int = 4  # in the reference
    mixes_to_compare: int = 15  # of the user's, from which a model of them alone is also tried
    mixes_to_stand_alone: int = 9  # from which that model is taken, once the reference is set aside
    useful_share: float = 0.8  # the greatest error, over that of always answering the average, that shows skill
    unlike_size: float = 3  # a site that is this many times beyond all the reference's sites is told so

    # With no reference, or for an input that it lacks. Chosen on the same cases.
    unaided_log_sd: float = 1.5  # in place of both `signal_log_sd` and `noise_log_sd`
    unaided_slope_sd: float = 0.6  # over the root of the number of features, as is the stretch
    unaided_stretch: float = 0.5
    unaided_curvature: float = 0.06
    unaided_noise_variance: float = 0.004  # of mixes, and again of specimens
    unknown_slope_sd: float = 0.25
    unknown_stretch: float = 0.3

    # Scores and intervals. Chosen on the coverage in `benchmarks.reference backfill no-sites`.
    prior_weight: float = 10  # with so many mixes, the user's own errors count as much as the reference's
    unrehearsed_prior_weight: float = 10 / 3  # the same, if none of its sites could be held out
    unrehearsed_widening: float = 1.4
    unrehearsed_relative_error: float = 0.5  # of the RMSE that is stated
    error_freedom: float = 5  # of Student's t: errors at a new site have heavy tails

    # Directions and the domain. Chosen on `benchmarks.reference backfill built-in`.
    contradiction_sds: float = 2  # how far from the tests a presumed direction may take the fit, in sds of the noise
    reach_quantile: float = 0.8  # of the sites' ranges, by which the domain passes the user's own


PRIOR = ReferencePrior()

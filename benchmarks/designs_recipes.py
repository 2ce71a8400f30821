"""Six simulated recipes in real units, for the audit of designs.

Their prices pull the cheapest mix into thinly tested corners. The laws have the usual shapes of their trades, but
their constants are made up.
"""

import numpy as np
from scipy.special import expit


def _peak(value, best, width):
    return np.exp(-(((value - best) / width) ** 2))


def _concrete(rng):
    slag, ash, base, best = rng.uniform([0.5, 0.2, 5, 4], [0.9, 0.5, 9, 7])

    def law(x):
        binder = x["cement"] + slag * x["slag"] + ash * x["fly_ash"] + 2 * x["silica_fume"]
        packing = 1 - 15 * (x["sand"] / (x["sand"] + x["coarse"]) - 0.42) ** 2
        return 110 / base ** (x["water"] / binder) * (1 - 0.004 * (x["plasticiser"] - best) ** 2) * packing

    return law


def _paste(rng):
    power, rate, best = rng.uniform([1.1, 0.06, 25], [1.8, 0.12, 40])
    return lambda x: (
        0.08 * (x["binder"] - 1.5) ** power * np.exp(rate * (x["solids"] - 74)) * _peak(x["fines"], best, 35)
    )


def _geopolymer(rng):
    molarity, silicate, onset = rng.uniform([10, 1.8, 45], [14, 2.6, 65])

    def law(x):
        chemistry = _peak(x["molarity"], molarity, 9) * _peak(x["silicate"], silicate, 2.2)
        reaction = x["slag"] / 35 + expit((x["heat"] - onset) / 10) * x["hours"] / 12
        return 55 * chemistry * _peak(x["activator"], 0.42, 0.35) * (1 - 0.7 * np.exp(-reaction))

    return law


def _pozzolan(rng):
    ash_per_lime, best = rng.uniform([2.5, 14], [4.5, 18])

    def law(x):
        reacted = ((ash_per_lime * x["lime"]) ** -4 + x["ash"] ** -4) ** -0.25  # whichever runs out first
        activation = 1 + 0.25 * x["gypsum"] * np.exp(-x["gypsum"] / 2)
        return (0.3 + 0.16 * reacted) * _peak(x["moisture"], best, 8) * (x["compaction"] / 95) ** 5 * activation

    return law


def _organic_soil(rng):
    onset, width = rng.uniform([110, 20], [170, 45])

    def law(x):
        setting = 0.25 + 3 * expit((x["cement"] - onset - 9 * x["organic"]) / width)
        return setting * x["water_ratio"] ** -0.7 * (1 - 0.6 * np.exp(-x["passes"] / 1.5))

    return law


def _jet(rng):
    of_pressure, of_volume, best = rng.uniform([0.4, 0.3, 0.5], [0.7, 0.5, 1])

    def law(x):
        energy = (x["pressure"] / 30) ** of_pressure * (x["flow"] / x["lift"] / 5) ** of_volume
        mixing = np.exp(-0.15 * np.log(x["rotation"] / x["lift"] / best) ** 2)
        stream = (1 + 0.5 * np.tanh(2.5 * x["air"])) * (x["nozzle"] / 2.5) ** 0.3 * (x["density"] / 1.5) ** 0.5
        return 1.2 * energy * mixing * stream

    return law


# Each recipe's law, its target, a constant of its cost, and each input's least and greatest value and its price.
RECIPES = {
    "concrete": (
        _concrete,
        "ucs",
        0,
        {
            "cement": (180, 450, 0.12),
            "slag": (0, 180, 0.07),
            "fly_ash": (0, 140, 0.04),
            "water": (145, 215, 0.001),
            "plasticiser": (0, 10, 1.5),
            "coarse": (850, 1100, 0.012),
            "sand": (620, 880, 0.012),
            "silica_fume": (0, 35, 0.4),
        },
    ),
    "paste fill": (_paste, "ucs", -12, {"binder": (3, 12, 1.6), "solids": (68, 80, 0.25), "fines": (15, 55, -0.03)}),
    "geopolymer": (
        _geopolymer,
        "ucs",
        10,
        {
            "molarity": (6, 16, 2),
            "silicate": (1, 3, 6),
            "activator": (0.3, 0.6, 80),
            "heat": (25, 90, 0.25),
            "hours": (6, 48, 0.3),
            "slag": (0, 40, 0.4),
        },
    ),
    "lime and ash": (
        _pozzolan,
        "ucs",
        -18,
        {
            "lime": (1, 9, 2),
            "ash": (4, 30, 0.4),
            "moisture": (10, 22, 0.05),
            "compaction": (88, 100, 0.3),
            "gypsum": (0, 4, 0.8),
        },
    ),
    "organic soil": (
        _organic_soil,
        "ucs",
        25,
        {"cement": (80, 320, 0.12), "water_ratio": (0.6, 1.4, -6), "organic": (0, 8, -0.9), "passes": (1, 6, 1.5)},
    ),
    "jet grout": (
        _jet,
        "diameter",
        30,
        {
            "pressure": (20, 45, 1),
            "flow": (60, 160, 0.35),
            "lift": (10, 40, -1.2),
            "rotation": (5, 25, 0.2),
            "air": (0, 1.2, 14),
            "nozzle": (1.8, 3.2, 3),
            "density": (1.4, 1.7, 40),
        },
    ),
}
PROGRAMMES = {
    "random": lambda shape, rng: rng.random(shape),
    "four levels": lambda shape, rng: rng.integers(0, 4, shape) / 3,
    "crowded in the middle": lambda shape, rng: rng.beta(2.2, 2.2, shape),
}

"""Whether a result that looks like a slip may be left out of the fit, or can only be named.

Leaving out a real weak result errs on the unsafe side. So where no other test can contradict a result, it stays.
"""

import numpy as np

from groundfit.core.sample import Array

_NARROW = 3  # a quantity whose largest result is under so many times its least, such as a density, never jumps tenfold


def is_alone_at_an_edge(row: int, features: Array, sound: Array) -> bool:
    """No `sound` test shares all its extreme inputs, as with the leanest mix at the last age. A law may break there."""
    own = features[row]
    ends = (own == features.min(axis=0)) | (own == features.max(axis=0))
    return not (features[sound][:, ends] == own[ends]).all(axis=1).any()


def is_plainly_high(row: int, places: int, results: Array, strength: bool) -> bool:
    """Whether it is too large to be real, or is a high strength, whose loss errs on the safe side."""
    others = np.delete(results, row)
    return places > 0 and bool(strength or places > 1 or others.max() < _NARROW * others.min())


def has_own_ingredient(row: int, features: Array, mixes: Array) -> bool:
    """An input that only this mix changes, such as an accelerator, could have any effect."""
    others = features[mixes != mixes[row]]
    return bool(((others == others[:1]).all(axis=0) & (others != features[row]).any(axis=0)).any())

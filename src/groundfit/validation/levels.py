"""The levels of confidence that so many independent tests can support.

G held-out groups can check a level of up to G / (G + 1). For a number, the prior is worth a few more.
"""

import math

from groundfit.core.errors import InputError, require_number
from groundfit.messages import phrase

USUAL_LEVEL = 0.9
_THE_LEVEL = phrase("The level")


def groups_needed(level: float) -> int:
    return math.ceil(level / (1 - level) - 1e-9)


def check_level(level: float, groups: int, field: str | None = None, prior: int = 0) -> float:
    """`field` is the option that gave the level. The prior is worth `prior` groups."""
    level = require_number(_THE_LEVEL, level, above=0, below=1, field=field)
    needed = groups_needed(level) - prior
    if groups < needed:
        raise InputError(
            "level_too_high",
            "A level of {level:g} needs {needed} independent tests, and this model has {groups}: replicates and other "
            "ages add none.",
            "Run {more} more, or ask for {highest:g} or less.",
            field=field,
            level=level,
            needed=needed,
            groups=groups,
            more=needed - groups,
            highest=highest_level(groups + prior),
        )
    return level


def highest_level(groups: int) -> float:
    """In whole per cent."""
    return math.floor(100 * groups / (groups + 1) + 1e-9) / 100

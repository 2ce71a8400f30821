"""pySlope's default search on each slope given as JSON. Run by `benchmarks.slopes` in pySlope's own environment."""

import json
import sys
import time

from pyslope import Material, Slope

results = []
for weight, cohesion, friction, angle, height in json.loads(sys.argv[1]):
    slope = Slope(height=height, angle=angle)
    slope.set_materials(
        Material(unit_weight=weight, friction_angle=friction, cohesion=cohesion, depth_to_bottom=5 * height)
    )
    started = time.perf_counter()
    slope.analyse_slope()
    results.append((time.perf_counter() - started, slope.get_min_FOS()))
print(json.dumps(results))

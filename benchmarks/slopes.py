"""Bishop's method against pySlope on random dry slopes: python -m benchmarks.slopes PYTHON_WITH_PYSLOPE"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

import groundfit as gf
from benchmarks.common import seconds, show

if __name__ == "__main__":
    cases = np.random.default_rng(0).uniform((16, 3, 10, 20, 5), (24, 50, 40, 65, 50), (20, 5)).round(1).tolist()
    command = [sys.argv[1], Path(__file__).with_name("pyslope_peer.py"), json.dumps(cases)]
    peer_times, peer_factors = np.transpose(json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL)))
    mine = seconds(lambda: [gf.slope.bishop(*case) for case in cases]) / len(cases)
    ratios = np.array([gf.slope.bishop(*case).factor_of_safety for case in cases]) / peer_factors
    times = {"groundfit_s": mine, "peer_s": np.median(peer_times), "ratio": np.median(peer_times) / mine}
    show([{**times, "factor_to_peer_least": ratios.min(), "median": np.median(ratios), "most": ratios.max()}])

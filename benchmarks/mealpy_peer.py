"""Times mealpy on a network's weights. Run by `benchmarks.networks` in mealpy's own environment."""

import sys
import time

import numpy as np
from mealpy import GA, PSO, SSA, FloatVar

path, method, neurons, population, iterations = sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])
X, y = (np.load(path)[name] for name in "Xy")
cut = neurons * X.shape[1]


def fitness(w):
    hidden = np.tanh(X @ w[:cut].reshape(neurons, -1).T + w[cut : cut + neurons])
    return np.mean((hidden @ w[cut + neurons : -1] + w[-1] - y) ** 2)


count, times = cut + 2 * neurons + 1, []
for seed in range(3):
    problem = {
        "bounds": FloatVar(lb=[-3] * count, ub=[3] * count),
        "obj_func": fitness,
        "minmax": "min",
        "log_to": None,
    }
    search = {"ssa": SSA.OriginalSSA, "pso": PSO.OriginalPSO, "ga": GA.BaseGA}[method](iterations, population)
    started = time.perf_counter()
    search.solve(problem, seed=seed)
    times.append(time.perf_counter() - started)
print(np.median(times))

"""The predictive distribution of a numeric target: every interval, bound, chance and draw comes from it.

A Gaussian process says how well the tests fix the law at each mix, and how much sites, batches and specimens scatter
about it. The model's own held-out errors then correct that account, more strongly as the tests grow.
"""

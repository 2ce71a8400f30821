"""Cross-validation, and the intervals, probabilities and domain that come from it."""

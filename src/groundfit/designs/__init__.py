"""From a model to a decision: designs, next tests and first programmes."""

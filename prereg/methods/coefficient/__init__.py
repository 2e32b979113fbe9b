"""The test of a coefficient of a model given by a formula. `test` has the class, and `evidence.mixed` the numbers."""

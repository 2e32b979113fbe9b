"""Linear and mixed models under g priors, and orders of means."""

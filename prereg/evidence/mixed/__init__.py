"""Generalized linear mixed models with stated priors: the likelihood of one coefficient, with all else integrated out.

From the bottom up: `families` and `model` say what the model is. `layout` and `elimination` integrate the effects
under a normal likelihood. `importance` corrects such a `surrogate` for the true likelihood, at given
`spreads`. `windows` samples the spreads for a range of the coefficient, `curve` joins the windows, `fit` adds to them
until an error is small enough, and `statistics` weighs priors against the result.
"""

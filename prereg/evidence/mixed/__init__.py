"""Generalized linear mixed models with stated priors: the likelihood of one coefficient, with all else integrated out.

From the bottom up: `families` and `model` say what the model is. `layout` and `elimination` integrate the effects
under a normal likelihood. `importance` corrects that for the true likelihood, at given `spreads`. `windows` samples
the spreads for a range of the coefficient, `curve` joins the windows, and `statistics` weighs priors against it.
"""

# One mean against a stated value.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    rating: {type: number, min: 1, max: 7}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: Ratings lie above the midpoint of the scale.
    test:
      type: one_sample
      outcome: rating
      against: 4
      units: standardized   # the prior is on Cohen's d; raw puts it on the outcome's own scale
    direction: greater      # or less; leave it out for both
    h1: {family: cauchy, scale: 0.707}   # the effects that your theory predicts

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 300}

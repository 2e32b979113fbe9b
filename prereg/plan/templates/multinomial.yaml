# How often each of several answers occurs, against stated proportions.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    choice: {type: category, levels: [keep, share, give]}
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: The answers are not equally common.
    test:
      type: multinomial
      outcome: choice
      proportions: {keep: 1, share: 1, give: 1}   # under H0: ratios, or shares that add up to 1
    h1: {family: dirichlet, concentration: 2, rare: centred}   # a larger concentration expects smaller effects

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 300}

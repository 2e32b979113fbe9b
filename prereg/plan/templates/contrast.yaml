# A planned contrast of several means.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [control, mild, strong]}
    rating: {type: number}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: The last two groups score higher, on average, than the first.
    test:
      type: contrast
      outcome: rating
      group: condition   # for repeated measures, leave out outcome and group, and weigh columns
      weights: {control: -1, mild: 0.5, strong: 0.5}   # they add up to 0
      variances: checked    # Welch's test where the groups' spreads call for it; leave it out for columns
      units: standardized   # raw puts the prior on the outcome's own scale
    direction: greater      # or less; leave it out for both
    h1: {family: cauchy, scale: 0.707}   # the effects that your theory predicts

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, count: per_group, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 600}

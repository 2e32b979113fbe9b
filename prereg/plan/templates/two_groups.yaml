# The means of two groups of participants.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [treatment, control]}
    rating: {type: number}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

steps:   # exclusions and transformations, in order
  - do: outliers
    column: rating
    method: mad
    cutoff: 3
    alternatives: [{cutoff: 2.5}, skip]   # reported beside the registered choice

hypotheses:
  - id: H1
    claim: The first group scores higher than the second.
    test:
      type: two_groups
      outcome: rating
      group: condition
      levels: [treatment, control]   # the first minus the second
      variances: checked    # Welch's test where the spreads call for it; unequal: always; equal: never
      units: standardized   # the prior is on Cohen's d; raw puts it on the outcome's own scale
    direction: greater      # or less; leave it out for both
    h1: {family: cauchy, scale: 0.707}   # the effects that your theory predicts

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, count: per_group, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 600}

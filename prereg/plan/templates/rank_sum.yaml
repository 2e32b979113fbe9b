# The ranks of two groups, as in the Mann-Whitney test.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [treatment, control]}
    rating: {type: number}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: The first group tends to score higher than the second.
    test: {type: rank_sum, outcome: rating, group: condition, levels: [treatment, control]}
    direction: greater   # or less; leave it out for both
    h1: {family: cauchy, scale: 0.707}   # on the Cohen's d that normal data would have

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, count: per_group, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 600}

# How often something happens in each of two groups.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [treatment, control]}
    helped: {type: boolean}   # true/false, yes/no or 1/0
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: It happens more often in the first group than in the second.
    test: {type: two_proportions, outcome: helped, group: condition, levels: [treatment, control]}
    direction: greater   # or less; leave it out for both
    h1: {family: normal, mean: 0, sd: 1}   # on the log odds ratio

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, count: per_group, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 600}

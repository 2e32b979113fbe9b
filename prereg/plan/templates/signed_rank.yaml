# Wilcoxon's signed ranks of two measures of the same participants.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    after: {type: number}   # add `from: Header in the file` if that differs
    before: {type: number}
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: Scores tend to be higher on the first measure than on the second.
    test: {type: signed_rank, outcomes: [after, before]}   # the first minus the second
    direction: greater   # or less; leave it out for both
    h1: {family: cauchy, scale: 0.707}   # on the Cohen's d that normal data would have

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 300}

# Two measures of the same participants.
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
    claim: Scores are higher on the first measure than on the second.
    test:
      type: paired
      outcomes: [after, before]   # the first minus the second
      units: standardized   # the prior is on Cohen's d; raw puts it on the outcome's own scale
    direction: greater      # or less; leave it out for both
    h1: {family: cauchy, scale: 0.707}   # the effects that your theory predicts

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 300}

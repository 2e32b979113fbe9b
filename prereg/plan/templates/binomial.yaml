# A rate of success against a stated one, such as chance.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # each row is one independent trial; only these columns are ever read
    correct: {type: boolean}   # true/false, yes/no or 1/0
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: Successes are more frequent than guessing would make them.
    test: {type: binomial, outcome: correct, against: 0.5}
    direction: greater   # or less; leave it out for both
    h1: {family: beta, a: 1, b: 1}   # every rate is equally likely

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 300}

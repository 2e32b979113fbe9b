# Whether two measures go together.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    sleep: {type: number}   # add `from: Header in the file` if that differs
    mood: {type: number}
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: The two measures rise together.
    test:
      type: correlation
      columns: [sleep, mood]
      method: pearson    # or spearman or kendall, for ranks
    direction: greater   # or less; leave it out for both
    h1: {family: beta, a: 1, b: 1}   # every correlation is equally likely; a: 3, b: 3 favours small ones

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 300, every: 10}   # or {design: fixed, n: 300}

# Whether two categories are associated.
format: 1
title: The title of your study

data:
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [treatment, control]}
    choice: {type: category, levels: [keep, share, give]}
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

hypotheses:
  - id: H1
    claim: The answers differ between the groups.
    test:
      type: contingency
      rows: condition
      columns: choice
      sampling: fixed_rows   # you set the size of each group; joint if you set only the total
    h1: {family: dirichlet, concentration: 3, rare: centred}   # a larger concentration expects a weaker association

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, count: per_group, min_n: 30, max_n: 300, every: 10}   # or {design: fixed, n: 600}

# A predicted order of several means.
format: 1
title: The title of your study

data:
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [strong, mild, control]}
    rating: {type: number}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: The means fall in the predicted order.
    test:
      type: ordering
      outcome: rating
      group: condition
      order: strong > mild > control   # = ties two levels
      against: equal                   # or unconstrained
    h1: {family: g, fixed: 0.5}        # the scale of the differences that your theory predicts

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, count: per_group, min_n: 30, max_n: 300, every: 10}   # or {design: fixed, n: 900}

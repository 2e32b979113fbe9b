# Whether a yes-or-no outcome differs between two groups, given a covariate.
format: 1
title: The title of your study

data:
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [treated, control]}
    helped: {type: boolean}   # add `from: Header in the file` if that differs
    age: {type: number}
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: The outcome is more common in the first group than in the second.
    test:
      type: coefficient
      formula: helped ~ condition + age
      likelihood: bernoulli
      term: condition   # the log odds ratio of the first level to the second
    direction: greater
    h1: {family: half_normal, sd: 0.8}   # the rough size that your theory predicts: here 60% against 40%

evidence: {h1: 6, h0: 6}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 40, max_n: 600, every: 20}   # or {design: fixed, n: 600}
design_analysis: {effects: [0.6, 0], baseline: 0.5, studies: 200}

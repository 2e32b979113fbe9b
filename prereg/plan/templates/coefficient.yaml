# Reaction times, trial by trial, in a mixed model with participants crossed with items.
format: 1
title: The title of your study

data:
  participant: subject
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each trial; only these columns are ever read
    subject: {type: text}
    item: {type: text}
    condition: {type: category, levels: [unrelated, related]}
    rt: {type: number, min: 1}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: Responses are slower in the first condition than in the second.
    test:
      type: coefficient
      # As in lme4. If each item occurs in only one condition, write (1 | item).
      formula: rt ~ condition + (1 + condition | subject) + (1 + condition | item)
      likelihood: lognormal
      term: condition   # the first level minus the second, unless you add a coding
      priors:   # those that you leave out adapt to the data
        intercept: {family: normal, mean: 6.3, sd: 1}   # in log milliseconds: about 545 ms
    direction: greater
    h1: {family: half_normal, sd: 0.05}   # the rough size that your theory predicts: here 5%, or 27 ms

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 120, every: 20}   # or {design: fixed, n: 120}
design_analysis:
  effects: [0.04, 0]
  studies: 100   # more take longer, and give closer figures
  sd: 0.25   # of the log of a single trial
  levels: {item: 40}
  random_sd: {subject:condition: 0.02, item:condition: 0.02}   # how much the effect differs between them

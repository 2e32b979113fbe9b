# Accuracy, trial by trial, in a logistic mixed model with participants crossed with items.
format: 1
title: The title of your study

data:
  participant: subject
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each trial; only these columns are ever read
    subject: {type: text}
    item: {type: text}
    condition: {type: category, levels: [related, unrelated]}
    correct: {type: boolean}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: Answers are more often correct in the first condition than in the second.
    test:
      type: coefficient
      # As in lme4. If each item occurs in only one condition, write (1 | item).
      formula: correct ~ condition + (1 + condition | subject) + (1 + condition | item)
      likelihood: bernoulli
      term: condition   # the first level minus the second, unless you add a coding
      priors:   # those that you leave out adapt to the data
        intercept: {family: normal, mean: 1, sd: 1.5}   # in log odds: about 73% correct
    direction: greater
    h1: {family: half_normal, sd: 0.5}   # the rough size that your theory predicts: here about 10 percentage points

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 120, every: 20}   # or {design: fixed, n: 120}
design_analysis:
  effects: [0.4, 0]
  studies: 100   # more take longer, and give closer figures
  levels: {item: 40}
  random_sd: {subject: 0.7, item: 0.7, subject:condition: 0.2, item:condition: 0.2}   # in log odds

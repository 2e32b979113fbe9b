# Whether one predictor adds to others in a multiple regression.
format: 1
title: The title of your study

data:
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each participant; only these columns are ever read
    mood: {type: number}   # add `from: Header in the file` if that differs
    sleep: {type: number}
    age: {type: number}
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: The predictor explains something that the covariate does not.
    test:
      type: model_comparison
      outcome: mood
      effect: [sleep]   # H0 is the model without this term
      nuisance: [age]   # in both models
    h1: {family: g, continuous: 0.354}   # the scale of the standardized slopes that your theory predicts

evidence: {h1: 6, h0: 6}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 600, every: 20}   # or {design: fixed, n: 600}

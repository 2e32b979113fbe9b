# A factorial ANOVA between participants, or an ANCOVA.
format: 1
title: The title of your study

data:
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each participant; only these columns are ever read
    condition: {type: category, levels: [treatment, control]}
    setting: {type: category, levels: [alone, together]}
    rating: {type: number}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: The effect of the first factor depends on the second.
    test:
      type: model_comparison
      outcome: rating
      effect: [condition:setting]      # H0 is the model without this term
      nuisance: [condition, setting]   # in both models; a number column here is a covariate
    h1: {family: g, fixed: 0.5}        # the scale of the effects that your theory predicts

evidence: {h1: 6, h0: 6}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 80, max_n: 600, every: 40}   # or {design: fixed, n: 600}

# Repeated measures, trial by trial, in a mixed model with random slopes.
format: 1
title: The title of your study

data:
  participant: subject
  collected_at: when   # puts participants in the order in which they took part
  columns:   # one row for each trial; only these columns are ever read
    subject: {type: text}
    condition: {type: category, levels: [congruent, incongruent]}
    rt: {type: number, min: 0}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}

hypotheses:
  - id: H1
    claim: The conditions differ.
    test:
      type: model_comparison
      outcome: rt
      effect: [condition]   # H0 is the model without this term
      # People differ in their level, and in their effect. Without that slope the evidence is overstated.
      # If stimuli are a sample too, declare their column and add it here in the same way.
      random: [subject, subject:condition]
    # The scale of the effect, in SDs of a single trial: 0.15 suits a difference of about 30 ms where that SD is 150 ms.
    h1: {family: g, fixed: 0.15}

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 160, every: 10}   # or {design: fixed, n: 160}
design_analysis:
  effects: [0.05, 0]   # half the difference, in SDs of a single trial
  studies: 100   # more take longer, and give closer figures
  trials: 40   # of each participant in each condition
  random_sd: {subject:condition: 0.05}   # how much people differ in half their effect, in SDs of a single trial

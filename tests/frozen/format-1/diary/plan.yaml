format: 1
title: A simulated diary, run while people are still writing
data:
  participant: code
  collected_at: started
  complete_after_days: 5
  columns:
    code: {type: text}
    day: {type: integer}
    started: {type: datetime}
    mood: {type: number}
steps:
  - {do: exclude_rows, when: position() > 1, by: [code, day], reason: A second entry on one day}
  - {do: summarize, columns: {mood: mean(mood)}}
hypotheses:
  - id: H1
    test: {type: one_sample, outcome: mood, against: 0, units: standardized}
    h1: {family: cauchy, scale: 0.707}
evidence: {h1: 10, h0: 10}
stopping: {design: fixed, n: 8}

format: 1
title: Patients who vary more than controls, and drift apart over visits (simulated)
data:
  participant: id
  columns:
    id: {type: text}
    group: {type: category, levels: [patient, control]}
    visit: {type: category, levels: [first, second, third]}
    score: {type: number}
hypotheses:
  - id: H1
    test: {type: model_comparison, outcome: score, effect: [group], nuisance: [visit], random: [id], between: [group]}
    h1: {family: g}
  - id: H2
    test: {type: model_comparison, outcome: score, effect: [visit], nuisance: [group], random: [id], between: [group]}
    h1: {family: g}
evidence: {h1: 10, h0: 10}
stopping: {design: open}

format: 1
title: Unequal groups, ratings at the ceiling and rare answers (simulated)
data:
  columns:
    group: {type: category, levels: [a, b]}
    score: {type: number}
    rating: {type: integer}
    choice: {type: category, levels: [keep, share, give]}
hypotheses:
  - id: H1
    test: {type: two_groups, outcome: score, group: group, levels: [a, b], units: standardized}
    h1: {family: cauchy, scale: 0.707}
  - id: H2
    test: {type: model_comparison, outcome: score, effect: [group]}
    h1: {family: g}
  - id: H3
    test: {type: ordering, outcome: score, group: group, order: a > b}
    h1: {family: g}
  - id: H4
    test: {type: rank_sum, outcome: score, group: group, levels: [a, b]}
    h1: {family: cauchy, scale: 0.707}
  - id: H5
    test: {type: one_sample, outcome: rating, against: 4.4, units: standardized}
    h1: {family: cauchy, scale: 0.707}
  - id: H6
    test: {type: multinomial, outcome: choice, proportions: {keep: 95, share: 4, give: 1}}
    h1: {family: dirichlet}
evidence: {h1: 10, h0: 10}
stopping: {design: open}

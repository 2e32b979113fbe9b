# Reaction times, trial by trial, monitored as participants arrive.
format: 1
title: The title of your study

data:
  participant: subject
  # complete_when: count(correct) == 120   # until then a participant is pending
  collected_at: when   # sets the order of arrival, and shows that the data came after the lock
  columns:   # one row for each trial; only these columns are ever read
    subject: {type: text}   # or from: {file_name: "P{}.csv"}, with a file for each participant
    condition: {type: category, levels: [congruent, incongruent]}
    correct: {type: boolean}
    rt: {type: number, min: 0}   # add `from: Header in the file` if that differs
    when: {type: datetime, optional: true}   # add `from:` with its header; files may lack it

steps:   # exclusions and transformations, in order
  - do: exclude_participants
    when: mean(correct) < 0.7
    reason: Accuracy near chance
  - do: keep_rows
    when: correct
  - do: outliers
    column: rt
    method: sd
    cutoff: 2.5
    by: [subject, condition]
    alternatives: [{cutoff: 3}, {method: mad}, skip]   # reported beside the registered choice
  - do: summarize   # one row for each participant
    columns:
      slow: mean(rt, where=condition == "incongruent")
      fast: mean(rt, where=condition == "congruent")

hypotheses:
  - id: H1
    claim: Responses are slower in one condition than in the other.
    test: {type: paired, outcomes: [slow, fast], units: raw}   # the first minus the second
    direction: greater
    h1: {family: half_normal, sd: 50}   # the rough size that your theory predicts, here in milliseconds
    rough_maximum: 100                  # gives three priors to test the conclusion's robustness

evidence: {h1: 10, h0: 10}   # how many times more likely the data must be under H1, or under H0
stopping: {design: sequential, min_n: 20, max_n: 120, every: 5}

format: 1
name: House rules
version: "1"
decide: {by: p, alpha: 0.05}
requirements: {min_threshold: 3, max_alpha: 0.1, min_probability: 0.9, correction: true}

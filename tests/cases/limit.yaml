- name: a count of zero is no default
  pipeline: {steps: [limit: 0]}
  input: [{"n": 1}]
  output: []
- name: an offset alone drops the first of each key, blank ones too
  pipeline: {steps: [limit: {offset: 1, by: k}]}
  input: [{"k": 1, "n": 1}, {"n": 2}, {"k": 1, "n": 3}, {"k": null, "n": 4}]
  output: [{"k": 1, "n": 3}, {"k": null, "n": 4}]
- name: earlier steps still see all their input
  pipeline: {steps: [map: {set: {n: n + 1}}, limit: 1]}
  input: [{"n": 1}, {}]
  error: [position 2]

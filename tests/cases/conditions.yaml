- name: count skips false, unless it counts a plain path
  pipeline:
    steps:
      - aggregate:
          totals: {big: count(n > 1), unpaid: count(!paid), named: count(has(s)), filled: count(paid), texts: count(lower(s))}
  input: [{"n": 1, "paid": false, "s": "A"}, {"n": 2, "paid": true}, {}]
  output: [{"big": 1, "unpaid": 2, "named": 1, "filled": 2, "texts": 1}]
- name: a misspelt field in a counted comparison is warned of
  pipeline: {steps: [aggregate: {totals: {n: count(code >= 500)}}]}
  input: [{"status": 500}]
  output: [{"n": 0}]
  warning: ["`code` is missing from the only record"]
- name: two missing values are neither equal nor different
  pipeline: {steps: [map: {set: {r: '[a == b, a != b]'}, keep: r}]}
  input: [{}, {"a": 1}, {"a": null}, {"a": 1, "b": 2}]
  output: [{"r": [false, false]}, {"r": [false, true]}, {"r": [true, false]}, {"r": [false, true]}]

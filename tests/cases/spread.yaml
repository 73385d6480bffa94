- name: names come in order of first appearance, and null fills the gaps
  pipeline: {steps: [spread: {by: "a, b", name: n, value: v}]}
  input: [{"a": 1, "n": "x", "v": {"o": 1}}, {"a": 2, "b": 1, "n": "z", "v": 1.50}, {"a": 1, "n": "y"}]
  output: [{"a": 1, "b": null, "x": {"o": 1}, "z": null, "y": null}, {"a": 2, "b": 1, "x": null, "z": 1.50, "y": null}]
- name: fill is only for cells without input
  pipeline: {steps: [spread: {by: k, name: n, value: max(v), fill: 0}]}
  input: [{"k": 1, "n": "x"}, {"k": 2, "n": "y", "v": 1}]
  output: [{"k": 1, "x": null, "y": 0}, {"k": 2, "x": 0, "y": 1}]
- name: numbers and booleans are names, and equal ones are one
  pipeline: {steps: [spread: {name: n, value: count()}]}
  input: [{"n": 2026.0}, {"n": true}, {"n": "2026"}, {"n": 2.026e3}, {"n": "a.b \"c\""}]
  output: [{"2026": 3, "true": 1, "a.b \"c\"": 1}]
- name: the value may be any expression over totals and keys
  pipeline: {steps: [spread: {by: {k: lower(k)}, name: n, value: '[k, median(v), list(v), last(v) - first(v)]', skip_missing: true}]}
  input: [{"k": "A", "n": "x", "v": 1}, {"k": "a", "n": "x"}, {"k": "a", "n": "x", "v": 4}]
  output: [{"k": "a", "x": ["a", 2.5, [1, null, 4], 3]}]
- name: an array function is no total
  pipeline: {steps: [spread: {name: n, value: "sum(l, x => x)"}]}
  input: [{"n": "x", "l": [1, 2]}]
  output: [{"x": 3}]
- name: without a total, a second record for a cell is an error
  pipeline: {on_error: reject, steps: [spread: {by: k, name: n, value: v}]}
  input: [{"k": 1, "n": "x", "v": 1}, {"k": 2, "n": "x", "v": 2}, {"k": 1, "n": "x", "v": 3}]
  output: [{"k": 1, "x": 1}, {"k": 2, "x": 2}]
  outputs:
    rejects:
      - position: 3
        error: "an earlier record has filled the field `x` of {\"k\":1}; to combine them, make `value` a total, such as `sum(v)`"
        record: {"k": 1, "n": "x", "v": 3}
- name: a rejected record adds no name
  pipeline: {on_error: reject, steps: [spread: {by: k, name: n, value: sum(v)}]}
  input: [{"k": 1, "v": 1}, {"k": 1, "n": "k", "v": 1}, {"k": 1, "n": ["x"], "v": 1}, {"k": 1, "n": "y"}, {"k": 1, "n": "z", "v": 1}]
  output: [{"k": 1, "z": 1}]
  outputs: {rejects: [{"position": 1}, {"position": 2}, {"position": 3}, {"position": 4}]}
- name: a total that fails takes its row
  pipeline: {on_error: reject, steps: [spread: {by: k, name: n, value: 1 / sum(v)}]}
  input: [{"k": 1, "n": "x", "v": 1}, {"k": 2, "n": "x", "v": 2}, {"k": 1, "n": "y", "v": 0}]
  output: [{"k": 2, "x": 0.5, "y": null}]
  outputs: {rejects: [{"position": 1, "record": {"k": 1}}]}
- name: no input is no record
  pipeline: {steps: [spread: {name: n, value: count()}]}
  output: []
- name: a name and a value are required
  pipeline: {steps: [spread: {by: k}]}
  error: ["`name` is required"]
- name: unpivot and spread undo each other
  pipeline: {steps: [unpivot: {keep: k}, spread: {by: k, name: name, value: value}]}
  input: [{"k": 1, "a": 1.10, "b": [1]}, {"k": 2, "a": null, "b": "x"}]
  output: [{"k": 1, "a": 1.10, "b": [1]}, {"k": 2, "a": null, "b": "x"}]
- name: inside each, every array has its own names
  pipeline: {steps: [each: {array: l, steps: [spread: {name: k, value: sum(n)}, unpivot, spread: {name: name, value: value * $parent.rate}]}]}
  input: [{"rate": 2, "l": [{"k": "a", "n": 1}, {"k": "b", "n": 2}, {"k": "a", "n": 3}]}, {"rate": 1, "l": [{"k": "c", "n": 5}]}]
  output: [{"rate": 2, "l": [{"a": 8, "b": 4}]}, {"rate": 1, "l": [{"c": 5}]}]

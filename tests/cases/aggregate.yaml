- name: every total
  pipeline:
    steps:
      - aggregate:
          by: k
          totals: {n: count(), c: count(v), d: count_distinct(v), lo: min(v), hi: max(v), f: first(v), l: last(v), all: list(v), j: 'join(v, "+")'}
  input: [{"k": 1, "v": 2}, {"k": 2}, {"k": 1, "v": 10}, {"k": 1, "v": 2}, {"k": 1}]
  output:
    - {"k": 1, "n": 4, "c": 3, "d": 2, "lo": 2, "hi": 10, "f": 2, "l": null, "all": [2, 10, 2, null], "j": "2+10+2"}
    - {"k": 2, "n": 1, "c": 0, "d": 0, "lo": null, "hi": null, "f": null, "l": null, "all": [null], "j": ""}
- name: every total over nothing
  pipeline: {steps: [aggregate: {totals: {d: count_distinct(v), lo: min(v), f: first(v), all: list(v), j: 'join(v, ",")'}}]}
  output: [{"d": 0, "lo": null, "f": null, "all": [], "j": ""}]
- name: with keys, no input is no record
  pipeline: {steps: [aggregate: {by: k, totals: {n: count()}}]}
  output: []
- name: inner calls run over arrays, and totals read keys and each other
  pipeline: {steps: [aggregate: {by: k, totals: {qty: 'sum(sum(lines, l => l.qty))', each: qty / count(), label: k + "!"}}]}
  input: [{"k": "a", "lines": [{"qty": 1}, {"qty": 2}]}, {"k": "a", "lines": []}]
  output: [{"k": "a", "qty": 3, "each": 1.5, "label": "a!"}]
- name: a field outside a total is refused
  pipeline: {steps: [aggregate: {totals: {n: price * count()}}]}
  error: ["`price` is no key", sum(price)]
- name: a rejected record counts in no total and makes no group
  pipeline: {on_error: reject, steps: [aggregate: {by: k, totals: {n: count(), a: sum(a), b: sum(b)}}]}
  input: [{"a": 5, "k": 2}, {"a": 1, "b": 1, "k": 1}, {"a": 5, "b": "5", "k": 1}]
  output: [{"k": 1, "n": 1, "a": 1, "b": 1}]
  outputs: {rejects: [{"position": 1}, {"position": 3}]}
- name: skip_missing still refuses text
  pipeline: {steps: [aggregate: {skip_missing: true, totals: {s: sum(v)}}]}
  input: [{}, {"v": "1"}]
  error: [position 2, the text "1"]
- name: a group whose total fails is rejected alone
  pipeline: {on_error: reject, steps: [aggregate: {by: k, totals: {top: max(v)}}]}
  input: [{"k": 1, "v": 1}, {"k": 2, "v": 1}, {"k": 1, "v": "x"}]
  output: [{"k": 2, "top": 1}]
  outputs: {rejects: [{"step": "1:aggregate", "position": 1, "error": "`max(v)` compares unlike types: a number and text, which comes first at position 3", "record": {"k": 1}}]}
- name: a sum goes past 64 bits
  pipeline: {steps: [aggregate: {totals: {s: sum(v)}}]}
  input: [{"v": 9223372036854775807}, {"v": 9223372036854775807}, {"v": 0.5}]
  output: [{"s": 18446744073709551614.5}]
- name: sorted input gives the same totals
  pipeline: {steps: [aggregate: {by: k, sorted: true, totals: {s: sum(v)}}]}
  input: [{"k": "b", "v": 1}, {"k": "b", "v": 2}, {"k": "a", "v": 4}]
  output: [{"k": "b", "s": 3}, {"k": "a", "s": 4}]
- name: a total can't overwrite a key
  pipeline: {steps: [aggregate: {by: k, totals: {k: count()}}]}
  error: ["`k` is repeated"]
- name: skip_missing applies to first and last
  pipeline: [aggregate: {by: k, skip_missing: true, totals: {a: first(v), z: last(v)}}]
  input: [{"k": 1}, {"k": 2, "v": null}, {"k": 1, "v": "x"}, {"k": 1, "v": "y"}, {"k": 1, "v": null}]
  output: [{"k": 1, "a": "x", "z": "y"}, {"k": 2, "a": null, "z": null}]

- name: keys are written at their paths, as first spelled, with missing as null
  pipeline: {steps: [group: {by: [to.city, {n: "number(n)"}]}]}
  input: [{"n": "7", "to": {"city": "e\u0301"}}, {"n": 1}, {"n": 7.0, "to": {"city": "\u00e9"}}]
  output:
    - {"id": {"to": {"city": "e\u0301"}, "n": 7}, "items": [{"n": "7", "to": {"city": "e\u0301"}}, {"n": 7.0, "to": {"city": "\u00e9"}}]}
    - {"id": {"to": {"city": null}, "n": 1}, "items": [{"n": 1}]}
- name: a computed key needs a name
  pipeline: {steps: [group: lower(k)]}
  error: [needs a name]
- name: the count may go inside the id, but not over the items
  pipeline: {steps: [group: {by: k, count_into: id.size}]}
  input: [{"k": ""}, {"k": ""}]
  output: [{"id": {"k": "", "size": 2}, "items": [{"k": ""}, {"k": ""}]}]
- name: a count over the items is refused
  pipeline: {steps: [group: {by: k, count_into: items}]}
  error: [items]
- name: top_one keeps the first, by any key
  pipeline: {steps: [group: {by: lower(k), method: top_one}]}
  input: [{"k": "B"}, {"k": "a"}, {"k": "b"}]
  output: [{"k": "B"}, {"k": "a"}]
- name: sorted keys may each run their own way, with nulls first
  pipeline: {steps: [group: {by: "a, b", sorted: true, method: top_one, count_into: n}]}
  input: [{}, {"a": 1, "b": 9}, {"a": 1, "b": 9}, {"a": 1, "b": 3}, {"a": 2, "b": 5}, {"a": 2, "b": 4}]
  output: [{"n": 1}, {"a": 1, "b": 9, "n": 2}, {"a": 1, "b": 3, "n": 1}, {"a": 2, "b": 5, "n": 1}, {"a": 2, "b": 4, "n": 1}]
- name: nulls in the middle are not sorted, whatever on_error says
  pipeline: {on_error: reject, steps: [group: {by: k, sorted: true}]}
  input: [{"k": 1}, {}, {"k": 2}]
  error: [position 3, stopped being sorted]
- name: a group has its first member's position
  pipeline: {steps: [group: k, map: {set: {n: id.k + 1}}]}
  input: [{"k": 1}, {"k": "x"}, {"k": "x"}]
  error: [position 2]

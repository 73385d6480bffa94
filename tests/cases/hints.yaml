# What people type first, and what they are told.
- name: "rewrite: {path: a, with: '***'}"
  pipeline: [rewrite: {path: a, with: '***'}]
  input: [{"t": 1, "l": [{}]}]
  error: ["`e => \"***\"` for a fixed text"]
- name: "map: {remove: '**.a'}"
  pipeline: [map: {remove: '**.a'}]
  input: [{"t": 1, "l": [{}]}]
  error: ["`$..name`"]
- name: "filter: 'l[].a'"
  pipeline: [filter: 'l[].a']
  input: [{"t": 1, "l": [{}]}]
  error: ["`map(l, x => x.a)`"]
- name: "each: {array: 'l[*]', index: i}"
  pipeline: [each: {array: 'l[*]', index: i}]
  input: [{"t": 1, "l": [{}]}]
  error: ["write `l` alone"]
- name: "each: {array: l, map: {keep: a}}"
  pipeline: [each: {array: l, map: {keep: a}}]
  input: [{"t": 1, "l": [{}]}]
  error: ["in the list under `steps`"]
- name: "route: [{when: a > 1, to: big}]"
  pipeline: [route: [{when: a > 1, to: big}]]
  input: [{"t": 1, "l": [{}]}]
  error: ["a name and its condition"]
- name: "sort: {total: desc}"
  pipeline: [sort: {total: desc}]
  input: [{"t": 1, "l": [{}]}]
  error: ["`sort: total desc`"]
- name: "select: {a: 'INV-${id}'}"
  pipeline: [select: {a: 'INV-${id}'}]
  input: [{"t": 1, "l": [{}]}]
  error: ["join texts with `+`"]
- name: "filter: 'max(a, 0) > 1'"
  pipeline: [filter: 'max(a, 0) > 1']
  input: [{"t": 1, "l": [{}]}]
  error: ["`greatest(a, b)`"]
- name: "filter: 'reduce(l, (s, x) => s, 0)'"
  pipeline: [filter: 'reduce(l, (s, x) => s, 0)']
  input: [{"t": 1, "l": [{}]}]
  error: ["`reduce(items: array, start: any, f: function)`"]
- name: "filter: 'time_floor(t, day) > 0'"
  pipeline: [filter: 'time_floor(t, day) > 0']
  input: [{"t": 1, "l": [{}]}]
  error: ["did you mean the text \"day\""]
- name: "each: {array: l, steps: [filter: t + 1 > 0]}"
  pipeline: [each: {array: l, steps: [filter: t + 1 > 0]}]
  input: [{"t": 1, "l": [{}]}]
  error: ["did you mean `$parent.t`"]
- name: "each: {array: l, steps: [filter: parent.t + 1 > 0]}"
  pipeline: [each: {array: l, steps: [filter: parent.t + 1 > 0]}]
  input: [{"t": 1, "l": [{}]}]
  error: ["did you mean `$parent.t`"]
- name: "annotate: {partition_by: t, set: {n: count()}}"
  pipeline: [annotate: {partition_by: t, set: {n: count()}}]
  input: [{"t": 1}]
  error: ["write `by`"]
- name: "annotate: {order_by: t, set: {n: count()}}"
  pipeline: [annotate: {order_by: t, set: {n: count()}}]
  input: [{"t": 1}]
  error: ["put a `sort` before"]
- name: "annotate: {totals: {n: count()}}"
  pipeline: [annotate: {totals: {n: count()}}]
  input: [{"t": 1}]
  error: ["write `set`"]
- name: "pivot: {by: t, name: t, value: count()}"
  pipeline: [pivot: {by: t, name: t, value: count()}]
  input: [{"t": 1}]
  error: ["`spread: {by"]
- name: "aggregate: {totals: {n: p99(t)}}"
  pipeline: [aggregate: {totals: {n: p99(t)}}]
  input: [{"t": 1}]
  error: ["`percentile(x, 99)`"]
- name: a path where omit takes a name
  pipeline: [select: {rest: 'omit($, "user.email")'}]
  input: [{"user": {"email": "a@x.example"}}]
  error: ["`user.email` is a path", "`remove`"]
- name: a name with a dot in it is no path
  pipeline: [select: {rest: 'omit($, "user.email", "user.phone")'}]
  input: [{"user.email": "a@x.example", "user": {"id": 1}}]
  output: [{"rest": {"user": {"id": 1}}}]

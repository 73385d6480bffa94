- name: the names are the user's own, and no paths
  pipeline: [select: {fields: a, name: b, expression: {name: a}, x.y: b, Order No: a}]
  input: [{"a": 1, "b": 2}]
  output: [{"fields": 1, "name": 2, "expression": {"name": 1}, "x.y": 2, "Order No": 1}]
- name: a field called `fields`, alone
  pipeline: [select: {fields: [a, b]}]
  input: [{"a": 1}]
  output: [{"fields": [1, null]}]
- name: protobuf's JSON
  pipeline: [select: {fields: [{name: a, fields: [{name: b, expression: n + 1}]}]}]
  input: [{"n": 1}]
  output: [{"a": {"b": 2}}]
- name: leaves see the record as it came, and missing ones are left out
  pipeline: [select: {a: b, b: a, o: {x: absent}, e: {}, l: [], n: null, t: true, m: [{v: a}]}]
  input: [{"a": 1, "b": 2}]
  output: [{"a": 2, "b": 1, "o": {}, "e": {}, "l": [], "n": null, "t": true, "m": [{"v": 1}]}]
- name: names alone
  pipeline: [select: 'b, a', select: {b, c: a}]
  input: [{"a": 1, "b": 2, "z": 0}]
  output: [{"b": 2, "c": 1}]
- name: a computed field needs a name
  pipeline: [select: a.b]
  error: ["as in `city: address.city`"]
- name: text without its quotes
  pipeline: [select: {currency: EUR}]
  input: [{}]
  warning: ['did you mean the text "EUR"']
- name: a mapping under `set` points here
  pipeline: [map: {set: {to: {city: a}}}]
  error: ["`to` takes an expression, not a mapping", "`select`"]

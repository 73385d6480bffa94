- name: fields come in their listed order, after the others, and missing ones give nothing
  pipeline: {steps: [unpivot: {fields: 'b, $["Q 1"], c', name_into: k, value_into: v}]}
  input: [{"Q 1": 1.50, "id": 1, "b": {"x": 1}, "z": 2}, {"id": 2}]
  output: [{"id": 1, "z": 2, "k": "b", "v": {"x": 1}}, {"id": 1, "z": 2, "k": "Q 1", "v": 1.50}]
- name: alone it takes every field
  pipeline: {steps: [unpivot]}
  input: [{"name": "a", "value": 1}, {}]
  output: [{"name": "name", "value": "a"}, {"name": "value", "value": 1}]
- name: later steps can look into the value
  pipeline: {steps: [unpivot: {fields: "a, b", value_into: cell.value}, filter: cell.value.n > 1]}
  input: [{"a": {"n": 1}, "b": {"n": 2}}]
  output: [{"name": "b", "cell": {"value": {"n": 2}}}]
- name: it overwrites no field
  pipeline: {steps: [unpivot: a]}
  input: [{"name": "Jo", "a": 1}]
  error: [position 1, "has a field `name` already; choose another with `name_into`"]
- name: fields and keep exclude each other
  pipeline: {steps: [unpivot: {fields: a, keep: b}]}
  error: [not both]
- name: a nested field is refused
  pipeline: {steps: [unpivot: a.b]}
  error: ["`flatten` it first"]
- name: a misspelled field gets a warning
  pipeline: {steps: [unpivot: {keep: shpo}]}
  input: [{"shop": 1}]
  warning: ["did you mean `shop`?"]

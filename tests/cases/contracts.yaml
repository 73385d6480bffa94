# `validate`, `route`, `join.expect` and `required_params`.
- name: null is not true, and a failure says why
  pipeline: [validate: {name: a > 0, expression: b, conditions: c + 1 > 0, fine: true}]
  input: [{"c": "x"}]
  error: ["the record fails `name`, `expression`, `conditions`; for `conditions`, `c + 1` needs"]
- name: conditions without names
  pipeline: {on_error: reject, steps: [validate: [a > 0, b > 0], limit: 5]}
  input: [{"a": 1}]
  outputs: {rejects: [{"reasons": ["b > 0"], "record": {"a": 1}}]}
- name: only that reject has reasons
  pipeline: {on_error: reject, steps: [validate: {conditions: [{name: n, expression: a > 0}]}, map: {set: {b: a + b}}]}
  input: [{"a": 0}, {"a": 1}]
  outputs:
    rejects:
      - {"step": "1:validate", "position": 1, "error": "the record fails `n`", "reasons": ["n"], "record": {"a": 0}}
      - {"step": "2:map"}
- name: a route's condition can fail, unless an earlier one holds
  pipeline: {on_error: reject, steps: [route: {outputs: a == 1, name: a > 1}]}
  input: [{"a": 1}, {"a": "x"}, {"a": 2}, {"a": 0}]
  output: [{"a": 0}]
  outputs: {outputs: [{"a": 1}], name: [{"a": 2}], rejects: [{"position": 2}]}
- name: a route can't be called rejects
  pipeline: [route: {rejects: a}]
  error: ["is for record errors"]
- name: a route needs a name
  pipeline: [route: a > 1]
  error: ["the name of an output"]
- name: only a record that meets a repeated row is wrong
  pipeline: {on_error: reject, steps: [join: {table: t, key: k, kind: left, expect: one}]}
  tables: {t: [{"k": 1, "a": 1}, {"k": 1, "a": 1}, {"k": 2, "a": 2}]}
  input: [{"k": 1}, {"k": 2}, {"k": 3}]
  output: [{"k": 2, "a": 2}, {"k": 3}]
  outputs: {rejects: [{"position": 1}]}
- name: a required parameter needs no default
  pipeline: {description: One tenant's records., required_params: [tenant], steps: [filter: t == $tenant]}
  params: {tenant: a}
  input: [{"t": "a"}, {"t": "b"}]
  output: [{"t": "a"}]
- name: its default doesn't count, nor does null
  pipeline: {params: {tenant: a}, required_params: tenant, steps: [none]}
  params: {tenant: null}
  error: ["requires the parameter `tenant`"]

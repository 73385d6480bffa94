# `rewrite`, and `remove` with JSONPath.
- name: the lambda sees the record as it came, and the key
  pipeline: [rewrite: {path: $..n, with: n => n + $.n}, rewrite: {path: 'l[*]', with: '(v, i) => [i, v.n]'}]
  input: [{"n": 1, "l": [{"n": 2}, {"n": 3}]}]
  output: [{"n": 2, "l": [[0, 3], [1, 4]]}]
- name: inner matches come first, and each is rewritten once
  pipeline: [rewrite: {path: '$..a..["a", "a"]', with: 'v => [v]'}]
  input: [{"a": {"a": {"a": 1}}}]
  output: [{"a": {"a": [{"a": [1]}]}}]
- name: missing removes a field, and makes an element null
  pipeline: [rewrite: {path: '$.*.*', with: v => v.x}]
  input: [{"o": {"a": 1, "b": {"x": 2}}, "l": [1, {"x": 3}]}]
  output: [{"o": {"b": 2}, "l": [null, 3]}]
- name: slices, indexes and filters
  pipeline:
    - rewrite: {path: 'a[::-2]', with: v => -v}
    - rewrite: {path: 'b[-1, 0]', with: v => 0}
    - rewrite: {path: 'c[?@ > $.least]', with: v => v * 10}
  input: [{"least": 1, "a": [1, 2, 3, 4], "b": [1, 2, 3], "c": [1, 2]}]
  output: [{"least": 1, "a": [1, -2, 3, -4], "b": [0, 2, 0], "c": [1, 20]}]
- name: an error names the place
  pipeline: [rewrite: {path: $..email, with: e => lower(e)}]
  input: [{"to": [{"email": null}, {"email": 7}]}]
  error: ["at `to[1].email`, `lower(e)` needs text"]
- name: a path that never matches
  pipeline: [rewrite: {path: to.emial, with: e => 0}]
  input: [{"to": {"email": 1}}]
  warning: ["matched nothing", "did you mean `email`"]
- name: it needs a lambda
  pipeline: [rewrite: {path: a, with: lower(a)}]
  error: ["expected a function, such as `e => lower(e)`"]
- name: every path of a remove means what it did at first
  pipeline: [map: {remove: ['l[1]', 'l[?@.x == 1]', 'l[*].y', x, $..p]}]
  input: [{"x": 0, "l": [{"x": 1}, {"x": 2}, {"x": 3, "y": 0, "o": {"p": {"p": 0}}}]}]
  output: [{"l": [{"x": 3, "o": {}}]}]
- name: several JSONPaths, and one that matches nothing
  pipeline: [map: {remove: '$..password, l[0:2], l[2].*, $..token'}]
  input: [{"password": null, "l": [1, 2, {"a": 1}, [{"password": 1}]]}]
  output: [{"l": [{}, [{}]]}]
  warning: []
- name: a wrong JSONPath
  pipeline: [map: {remove: 'a[*'}]
  error: ["at the end of the JSONPath"]
- name: several paths for one lambda
  pipeline: [rewrite: {path: '$..a, b, $..a', with: v => v + 1}]
  input: [{"a": 1, "b": 2, "c": 3}]
  output: [{"a": 2, "b": 3, "c": 3}]
- name: a name goes through arrays wherever it stands
  pipeline:
    - rewrite: {path: 'a.b.c, $..x.y, l[0].n, $["p", "q"]["r", 0]', with: 'v => "*"'}
  input: [{"a": [[{"b": [{"c": 1}, {"d": 1}]}], 7], "z": {"x": [{"y": 1}]}, "l": [[{"n": 1}], {"n": 2}], "p": [1, [2, {"r": 3}]]}]
  output: [{"a": [[{"b": [{"c": "*"}, {"d": 1}]}], 7], "z": {"x": [{"y": "*"}]}, "l": [[{"n": "*"}], {"n": 2}], "p": ["*", [2, {"r": "*"}]]}]
  warning: []
- name: so it does after a filter, and where it is computed
  pipeline: {params: {field: pin}, steps: [map: {remove: ['u[?@.on == true].to.email', 'u.to[$field]']}]}
  input: [{"u": [{"on": true, "to": [{"email": 1, "pin": 1}]}, {"to": [{"email": 2, "pin": 2}]}]}]
  output: [{"u": [{"on": true, "to": [{}]}, {"to": [{"email": 2}]}]}]
- name: a query keeps the meaning that its standard gives
  pipeline: [select: {q: 'query($, "$.to.email")', n: 'query($, "$..prénom")'}]
  input: [{"to": [{"email": 1}], "pre\u0301nom": 1}]
  output: [{"q": [], "n": []}]
- name: every spelling of an accent matches, on the way too
  pipeline:
    - map: {remove: ['prénom', 'clé.é', '$["tre\u0301s"]', 'l[?@.privé == true]']}
    - rewrite: {path: données.côté, with: v => 0}
  input: [{"prénom": 1, "pre\u0301nom": 2, "cle\u0301": {"e\u0301": 3}, "trés": 4, "l": [{"prive\u0301": true}], "donne\u0301es": [{"co\u0302té": 5}]}]
  output: [{"cle\u0301": {}, "l": [], "donne\u0301es": [{"co\u0302té": 0}]}]
- name: an index names an object's field
  pipeline: [rewrite: {path: 'notes[7]', with: 'v => "*"'}]
  input: [{"notes": {"7": "x", "8": "y"}}]
  output: [{"notes": {"7": "*", "8": "y"}}]
- name: a misspelled name behind an array
  pipeline: [map: {remove: to.emial}, rewrite: {path: to.emali, with: v => 0}]
  input: [{"to": [{"email": 1}]}]
  warning: ["did you mean `to.email`", "did you mean `email`"]
- name: a filter whose names meet an array holds if it does for any element
  pipeline:
    - map: {remove: ['a[?@.to.email].to', 'b[?@.to.kind == "private"].to', 'c[?@.to.kind != "public"].to', 'd[?@.to.cc[*]].to']}
  input:
    - a: [{"to": {"email": "x"}}, {"to": [{}, [{"email": "x"}]]}, {"to": [{"name": "n"}]}]
      b: [{"to": [{"kind": "public"}, {"kind": "private"}]}, {"to": []}]
      c: [{"to": [{"kind": "public"}, {"kind": "private"}]}, {"to": [{"kind": "public"}]}]
      d: [{"to": [{"cc": ["x"]}]}]
  output: [{"a": [{}, {}, {"to": [{"name": "n"}]}], "b": [{}, {"to": []}], "c": [{}, {"to": [{"kind": "public"}]}], "d": [{}]}]

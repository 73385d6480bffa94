- name: redirect drops null, and wraps what is no object
  pipeline: {steps: [redirect: v]}
  input: [{"v": null}, {"v": 0}, {"v": []}, {"v": [[1], null]}]
  output: [{"value": 0}, {"value": [1]}, {"value": null}]
- name: redirect takes descendants, slices and regular expressions
  pipeline: {steps: [redirect: '$..rows[?match(@.id, "a.")].n[::-1]']}
  input: [{"x": {"rows": [{"id": "ab", "n": [1, 2]}, {"id": "abc", "n": [3]}]}}]
  output: [{"value": 2}, {"value": 1}]
- name: explode puts the element where the array was
  pipeline: {steps: [explode: {array: o.tags, keep_empty: true}]}
  input: [{"o": {"tags": [1, null], "z": 0}}, {"o": {"tags": []}}, {}]
  output: [{"o": {"tags": 1, "z": 0}}, {"o": {"tags": null, "z": 0}}, {"o": {}}, {}]
- name: explode refuses what is no array
  pipeline: {steps: [explode: tags]}
  input: [{"tags": "a,b"}]
  error: ["`tags` is the text"]
- name: flatten loses no empty value
  pipeline: {steps: [flatten: {separator: _, arrays: true}]}
  input: [{"a": {"b": [1, {"c": null}], "d": {}}, "e": []}]
  output: [{"a_b_0": 1, "a_b_1_c": null, "a_d": {}, "e": []}]
- name: pivot joins the rows of several parents, at their own paths
  pipeline: {steps: [pivot: {path: "$.sites[*]", select_paths: [t, v.rain]}]}
  input: [{"sites": [{"t": [1], "v": {"rain": [0, 2]}}, {"t": [3], "v": {"rain": []}}]}]
  output: [{"t": 1, "v": {"rain": 0}}, {"v": {"rain": 2}}, {"t": 3}]
  warning: []
- name: pivot appends its rows as one element
  pipeline: {steps: [pivot: {select_paths: t, target_path: out, write_mode: append, value_kind: array}]}
  input: [{"out": [0], "t": [1, 2]}]
  output: [{"out": [0, [{"t": 1}, {"t": 2}]], "t": [1, 2]}]
- name: pivot appends only to an array
  pipeline: {steps: [pivot: {select_paths: t, target_path: out, write_mode: append}]}
  input: [{"out": null, "t": [1]}]
  error: ["`out` is null"]
- name: OctoMesh's defaults and enum values in any case
  pipeline: {transformations: [{type: Map@1, selectPaths: [$.t], targetPath: $.r, targetValueWriteMode: PREPEND}, {type: Map@1, path: $, selectPaths: [$.r]}]}
  input: [{"t": [1]}]
  output: [{"r": {"t": 1}}]
- name: another OctoMesh node is refused
  pipeline: {transformations: [{type: Flatten@1}]}
  error: ["`Flatten@1` is not supported"]
- name: OctoMesh's Merge is refused
  pipeline: {transformations: [{type: Map@1, selectPaths: [$.t], targetPath: $.r, targetValueWriteMode: merge}]}
  error: [no meaning for a list]
- name: replace prefers an exact name, and takes a parameter as its map
  pipeline: {params: {m: {ab: 1, AB: 2, "true": null}}, steps: [replace: {mapping: $m, ignore_case: true}]}
  input: [{"a": "AB", "b": "Ab", "c": true, "d": "other", "e": ["ab"]}]
  output: [{"a": 2, "b": 1, "c": null, "d": "other", "e": ["ab"]}]
- name: replace never takes one field's map for another's value
  pipeline: {steps: [replace: m, map: {remove: m}]}
  input: [{"a": "x", "b": "a", "m": {"a": {"x": 1}}}]
  output: [{"a": 1, "b": "a"}]
- name: a name is not taken for the separator
  pipeline: {steps: [flatten: données]}
  error: [separator]
- name: a separator with a letter works under its own name
  pipeline: {steps: [flatten: {separator: x}]}
  input: [{"a": {"b": 1}}]
  output: [{"axb": 1}]
- name: flatten only some fields
  pipeline: [flatten: {fields: 'a, b.c', separator: _}]
  input: [{"a": {"x": {"y": 1}}, "b": {"c": {"z": 2}, "d": 3}, "e": {"f": 4}}, {"b": {"c": {"z": 2}}}]
  output: [{"a_x_y": 1, "b": {"d": 3}, "b_c_z": 2, "e": {"f": 4}}, {"b_c_z": 2}]
- name: appended rows go through the later steps
  pipeline: [append: t, filter: n != 2, limit: 2]
  tables: {t: [{"n": 2}, {"n": 3}, {"n": 4}]}
  input: [{"n": 1}]
  output: [{"n": 1}, {"n": 3}]
- name: an error in an appended row names it
  pipeline: [append: t, map: {set: {m: 1 / n}}]
  tables: {t: [{"n": 2}, {"n": 0}]}
  error: ["table row 2"]

- name: a new field goes last, an overwritten or renamed one stays, and missing removes
  pipeline: {steps: [map: {set: {b: b + 1, z: b, c: absent}, rename: {a: first}}]}
  input: [{"a": 1, "b": 2, "c": 3, "d": 4}]
  output: [{"first": 1, "b": 3, "d": 4, "z": 3}]
- name: writes create parents and reach into arrays
  pipeline: {steps: [map: {set: {to.city: '"Lyon"', "tags[0]": '"new"', "n[-1]": 9, "by[key]": 1}}]}
  input: [{"key": "k", "n": [1, 2], "to": null}]
  output: [{"key": "k", "n": [1, 9], "to": {"city": "Lyon"}, "tags": ["new"], "by": {"k": 1}}]
- name: writing through a scalar is an error
  pipeline: {steps: [map: {constants: {to.city: Lyon}}]}
  input: [{"to": "home"}]
  error: ["`to.city` can't be written: `to` is the text \"home\", not an object"]
- name: so is writing through an element that is one
  pipeline: {steps: [map: {constants: {"l[1][0]": 1}}]}
  input: [{"l": [[], 3]}]
  error: ["element 1 is the number 3, not an array"]
- name: a whole number names an object's field to write, rename or remove
  pipeline:
    steps:
      - map: {set: {"m[id]": 1, "m[2]": 2}}
      - map: {rename: {"m[3].a": "m[3].b", "m[4]": four}}
      - map: {remove: "m[-1], l.m[0]"}
  input: [{"id": 7, "m": {"-1": 0, "3": {"a": 3}, "4": 4}, "l": {"m": {"0": 0, "1": 1}}}]
  output: [{"id": 7, "m": {"3": {"b": 3}, "7": 1, "2": 2}, "l": {"m": {"1": 1}}, "four": 4}]
- name: keep leaves an object an object, and an array an array
  pipeline: [map: {keep: "m[0], m.x"}]
  input: [{"m": {"0": 4, "2": 5, "x": 6}}, {"m": [4, 5]}]
  output: [{"m": {"0": 4, "x": 6}}, {"m": [4]}]
- name: a rename never overwrites
  pipeline: {steps: [map: {rename: {a: b}}]}
  input: [{"a": 1}, {"a": 1, "b": null}]
  output: [{"b": 1}]
  error: [exists, position 2]
- name: a rename may move a field into another object
  pipeline: {steps: [map: {rename: {zip: to.zip, to.c: to.city}}]}
  input: [{"to": {"c": "Lyon"}, "zip": "0451"}]
  output: [{"to": {"city": "Lyon", "zip": "0451"}}]
- name: keep orders fields, and adds none
  pipeline: {steps: [map: {keep: [c, a.y, absent]}]}
  input: [{"a": {"x": 1, "y": 2}, "b": 3, "c": null}]
  output: [{"c": null, "a": {"y": 2}}]
- name: remove takes fields and elements
  pipeline: {steps: [map: {remove: ["a.x", "n[0]", absent.deep]}]}
  input: [{"a": {"x": 1}, "n": [1, 2]}]
  output: [{"a": {}, "n": [2]}]
- name: a bare constant has a type only if JSON gives it one
  pipeline: {steps: [map: {constants: {a: no, b: 0451, c: 4.5, d: null, e: "7", f: ~, g: True, h: [1, x]}}]}
  input: [{}]
  output: [{"a": "no", "b": "0451", "c": 4.5, "d": null, "e": "7", "f": "~", "g": "True", "h": [1, "x"]}]
- name: removed indexes are those of the record as it was
  pipeline: {steps: [map: {remove: "a[0], a[1], a[-1], a[3], a[2].x, a[i]"}]}
  input: [{"a": [0, 1, {"x": 1, "y": 2}, 3], "i": 0}]
  output: [{"a": [{"y": 2}], "i": 0}]
- name: renames swap, and each field keeps its place
  pipeline: {steps: [map: {rename: {a: b, b: a, o.x: o.y, o.y: o.x}}]}
  input: [{"a": 1, "b": 2, "o": {"x": 3, "y": 4}}, {"b": 2}]
  output: [{"b": 1, "a": 2, "o": {"y": 3, "x": 4}}, {"a": 2}]
- name: renames don't chain
  pipeline: {steps: [map: {rename: {a: b, b: c}}]}
  input: [{"a": 1}, {"b": 2, "a": 1}]
  output: [{"b": 1}, {"c": 2, "b": 1}]
- name: every old path means what it did before any field moved
  pipeline: {steps: [map: {rename: {o: p, o.x: x, "l[0]": first, "l[1]": second, n: o.n}}]}
  input: [{"l": [1, 2, 3], "n": 0, "o": {"x": 4, "y": 5}}]
  output: [{"l": [3], "p": {"y": 5}, "x": 4, "first": 1, "second": 2, "o": {"n": 0}}]
- name: two fields can't be renamed to one
  pipeline: {steps: [map: {rename: {a: c, b: c}}]}
  input: [{"a": 1}, {"a": 1, "b": 2}]
  error: [position 2, "`b` can't be renamed to `c`"]
- name: an empty keep is refused
  pipeline: {steps: [map: {keep: ""}]}
  error: [lists no field]
- name: remove goes through arrays at any depth
  pipeline: {steps: [map: {remove: "to.cc.email, to[0].n"}]}
  input: [{"to": [{"cc": [[{"email": "a", "n": 1}], 2], "n": 3}, {"cc": {"email": "b"}, "n": 4}]}]
  output: [{"to": [{"cc": [[{"n": 1}], 2]}, {"cc": {}, "n": 4}]}]
  warning: []
- name: two halves of a surrogate pair that are joined are one character
  pipeline:
    steps:
      - map: {set: {s: '"\ud83d" + "\ude00"'}}
      - map: {set: {n: length(s), same: 's == "😀"'}}
  input: [{}]
  output: [{"s": "😀", "n": 1, "same": true}]

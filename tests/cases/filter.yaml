- name: none keeps spellings, order and odd names
  pipeline: {steps: [none]}
  input: &odd [{"z": 1.50, "10": -0, "2": 1e999999999, "id": 123456789012345678901234567890, "": {"a.b": [null, "\u0000\ud83d\ude00"]}}]
  output: *odd
- name: a missing or null side is neither above nor below
  pipeline: {steps: [filter: {where: n < 5 || n >= 5, otherwise: rest}]}
  input: [{"n": 1}, {"n": null}, {}, {"n": 9}]
  output: [{"n": 1}, {"n": 9}]
  outputs: {rest: [{"n": null}, {}]}
  warning: []
- name: null equals null and missing, and two missing fields are neither equal nor different
  pipeline: {steps: [map: {set: {a: x == null, b: x == y, c: x != y}, keep: "a, b, c"}]}
  input: [{}, {"x": null}, {"x": 0, "y": 0.0}]
  output: [{"a": true, "b": false, "c": false}, {"a": true, "b": true, "c": false}, {"a": false, "b": true, "c": false}]
- name: long numbers compare exactly
  pipeline: {steps: [filter: n > 9007199254740992]}
  input: [{"n": 9007199254740993}, {"n": 9007199254740992}, {"n": 1e999999999}]
  output: [{"n": 9007199254740993}, {"n": 1e999999999}]
- name: objects are equal in any order, and text in either normal form
  pipeline: {steps: [filter: 'v == {b: "\u00e9", a: 1}']}
  input: [{"v": {"a": 1.0, "b": "e\u0301"}}, {"v": {"a": 1}}]
  output: [{"v": {"a": 1.0, "b": "e\u0301"}}]
- name: in takes an array, such as a parameter
  pipeline: {params: {wanted: []}, steps: [filter: tag in $wanted]}
  params: {wanted: [7, a]}
  input: [{"tag": 7}, {"tag": "7"}, {"tag": "a"}, {}]
  output: [{"tag": 7}, {"tag": "a"}]
- name: in refuses text
  pipeline: {steps: [filter: '"a" in s']}
  input: [{"s": "abc"}]
  error: [needs an array, contains]
- name: a number is no condition
  pipeline: {steps: [filter: n]}
  input: [{"n": true}, {"n": 1}]
  output: [{"n": true}]
  error: ["step 1 (filter), position 2", "`n` is the number 1"]
- name: not binds looser than a comparison, and ! tighter
  pipeline: {steps: [filter: 'not n == 1 and !off']}
  input: [{"n": 1}, {"n": 2}, {"n": 2, "off": true}]
  output: [{"n": 2}]
- name: the right of && is not evaluated once the left is false
  pipeline: {steps: [filter: 'type(n) == "number" && n > 1']}
  input: [{"n": "x"}, {"n": 2}]
  output: [{"n": 2}]
- name: an undeclared parameter is refused
  pipeline: {params: {least: 1}, steps: [filter: n > $least]}
  params: {lest: 2}
  error: ["`lest`", "did you mean `least`"]
- name: rejects hold the record as the step got it, in order
  pipeline:
    on_error: reject
    steps: [map: {set: {m: n * 2}}, {name: big, filter: m > limit}]
  input: [{"limit": "x", "n": 1}, {"n": "two"}, {"limit": 0, "n": 3}]
  output: [{"limit": 0, "n": 3, "m": 6}]
  outputs:
    rejects:
      - {"step": "2:big", "position": 1, "error": "`m > limit` compares unlike types: `m` is the number 2, and `limit` is the text \"x\"; convert the text with `number(…)`", "record": {"limit": "x", "n": 1, "m": 2}}
      - {"step": "1:map", "position": 2, "error": "`n * 2` needs a number, but `n` is the text \"two\"; convert with `number(…)` or `text(…)`", "record": {"n": "two"}}
- name: the earliest record's error wins, even from a later step
  pipeline: {steps: [map: {set: {a: x + 1}}, map: {set: {b: y + 1}}]}
  input: [{"x": 1}, {"y": 1}]
  error: ["step 2 (map), position 1"]

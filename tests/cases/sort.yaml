- name: the one order of types
  pipeline: {steps: [sort: v]}
  input: [{"v": null}, {"v": {}}, {"v": [1]}, {"v": []}, {"v": "a"}, {"v": "B"}, {"v": 10}, {"v": -2.5}, {"v": true}, {"v": false}]
  output: [{"v": false}, {"v": true}, {"v": -2.5}, {"v": 10}, {"v": "B"}, {"v": "a"}, {"v": []}, {"v": [1]}, {"v": {}}, {"v": null}]
  warning: [mixed types]
- name: keys run their own ways, and nulls may go first
  pipeline: {steps: [sort: [{key: a, descending: true, nulls_first: true}, b]]}
  input: [{"a": "x", "b": 2}, {"a": "xy", "b": 3}, {"b": 4}, {"a": "x", "b": 1}]
  output: [{"b": 4}, {"a": "xy", "b": 3}, {"a": "x", "b": 1}, {"a": "x", "b": 2}]
  warning: []
- name: a locale orders as its language does
  pipeline: {steps: [sort: {by: {key: v, locale: sv}}]}
  input: [{"v": "ära"}, {"v": "Zebra"}, {"v": "apa"}]
  output: [{"v": "apa"}, {"v": "Zebra"}, {"v": "ära"}]
- name: an unknown locale is refused
  pipeline: {steps: [sort: {by: {key: v, locale: xx-nope}}]}
  error: [unknown locale]
- name: times with different offsets are not left to sort as text unnoticed
  pipeline: {steps: [sort: at]}
  input: [{"at": "2026-01-01T10:00:00+05:30"}, {"at": "2026-01-01T06:00:00Z"}]
  warning: [different offsets, time(at)]
- name: positions follow records through a sort
  pipeline: {steps: [sort: k, map: {set: {n: n + 1}}]}
  input: [{"k": 2}, {"k": 1}]
  error: [position 2]

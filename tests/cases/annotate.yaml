- name: totals over all of a key's records, which keep their order
  pipeline: {steps: [annotate: {by: k, set: {of: count(), above: v - avg(v), mid: median(v), all: list(v)}}]}
  input: [{"k": 1, "v": 1}, {"v": 5}, {"k": 1.0, "v": 2}, {"k": null, "v": 7}]
  output:
    - {"k": 1, "v": 1, "of": 2, "above": -0.5, "mid": 1.5, "all": [1, 2]}
    - {"v": 5, "of": 2, "above": -1, "mid": 6, "all": [5, 7]}
    - {"k": 1.0, "v": 2, "of": 2, "above": 0.5, "mid": 1.5, "all": [1, 2]}
    - {"k": null, "v": 7, "of": 2, "above": 1, "mid": 6, "all": [5, 7]}
- name: previous, next and rank follow each key
  pipeline: {steps: [annotate: {by: k, set: {p: previous(v), p2: "previous(v, 2)", n: next(v), n2: "next(v, 2)", r: rank(v), s: count()}}]}
  input: [{"k": 1, "v": "a"}, {"k": 2}, {"k": 1, "v": "a"}, {"k": 2, "v": null}, {"k": 1, "v": "b"}, {"k": 1, "v": "c"}]
  output:
    - {"k": 1, "v": "a", "p": null, "p2": null, "n": "a", "n2": "b", "r": 1, "s": 4}
    - {"k": 2, "p": null, "p2": null, "n": null, "n2": null, "r": 1, "s": 2}
    - {"k": 1, "v": "a", "p": "a", "p2": null, "n": "b", "n2": "c", "r": 1, "s": 4}
    - {"k": 2, "v": null, "p": null, "p2": null, "n": null, "n2": null, "r": 1, "s": 2}
    - {"k": 1, "v": "b", "p": "a", "p2": "a", "n": "c", "n2": null, "r": 3, "s": 4}
    - {"k": 1, "v": "c", "p": "b", "p2": "a", "n": null, "n2": null, "r": 4, "s": 4}
- name: every total so far
  pipeline:
    steps:
      - annotate:
          over: so_far
          set: {t: '[count(), count_distinct(v), sum(v), median(v), stddev(v), min(v), max_by(k, v), any(v > 3), all(v < 3), first(k), last(k), join(k, ""), length(list(k))]'}
      - map: {keep: t}
  input: [{"k": "a", "v": 1}, {"k": "b", "v": 5}, {"k": "c", "v": 3}, {"k": "d", "v": 5}]
  output:
    - {"t": [1, 1, 1, 1, null, 1, "a", false, true, "a", "a", "a", 1]}
    - {"t": [2, 2, 6, 3, 2.8284271247461901, 1, "b", true, false, "a", "b", "ab", 2]}
    - {"t": [3, 3, 9, 3, 2, 1, "b", true, false, "a", "c", "abc", 3]}
    - {"t": [4, 3, 14, 4, 1.9148542155126762, 1, "b", true, false, "a", "d", "abcd", 4]}
- name: every total over a moving frame
  pipeline:
    steps:
      - annotate:
          over: so_far
          last: 2
          set: {t: '[count(), count_distinct(v), sum(v), median(v), stddev(v), min(v), max_by(k, v), any(v > 3), all(v < 3), first(k), last(k), join(k, ""), previous(k, 3), rank(v < 5)]'}
      - map: {keep: t}
  input: [{"k": "a", "v": 5}, {"k": "b", "v": 5}, {"k": "c", "v": 1}, {"k": "d", "v": 2}]
  output:
    - {"t": [1, 1, 5, 5, null, 5, "a", true, false, "a", "a", "a", null, 1]}
    - {"t": [2, 1, 10, 5, 0, 5, "a", true, false, "a", "b", "ab", null, 1]}
    - {"t": [2, 2, 6, 3, 2.8284271247461901, 1, "b", true, false, "b", "c", "bc", null, 3]}
    - {"t": [2, 2, 3, 1.5, 0.70710678118654752, 1, "d", false, true, "c", "d", "cd", "a", 3]}
- name: a moving sum is exact again once a huge term has left
  pipeline: {steps: [annotate: {over: so_far, last: 1, set: {s: sum(v)}}]}
  input: [{"v": 1e30}, {"v": 1e-30}, {"v": 0.1}]
  output: [{"v": 1e30, "s": 1e30}, {"v": 1e-30, "s": 1e-30}, {"v": 0.1, "s": 0.1}]
- name: a skipped null still takes its place in the frame
  pipeline: {steps: [annotate: {over: so_far, last: 2, skip_missing: true, set: {a: avg(v), m: max(v)}}]}
  input: [{"v": 4}, {}, {}, {"v": 2}]
  output: [{"v": 4, "a": 4, "m": 4}, {"a": 4, "m": 4}, {"a": null, "m": null}, {"v": 2, "a": 2, "m": 2}]
- name: a record with a bad input counts in no total
  pipeline: {on_error: reject, steps: [annotate: {over: so_far, set: {n: count(), s: sum(v), m: max(w), p: previous(v)}}]}
  input: [{"v": 1, "w": 1}, {"w": 5}, {"v": 2, "w": "x"}, {"v": 1e9999, "w": 7}, {"v": 4, "w": 2}]
  output: [{"v": 1, "w": 1, "n": 1, "s": 1, "m": 1, "p": null}, {"v": 4, "w": 2, "n": 2, "s": 5, "m": 2, "p": 1}]
  outputs: {rejects: [{"position": 2}, {"position": 3, "error": "`max(w)` compares unlike types: a number and text"}, {"position": 4}]}
- name: types may change once the others have left the frame
  pipeline: {on_error: reject, steps: [annotate: {over: so_far, last: 2, set: {m: max(v)}}]}
  input: [{"v": 1}, {"v": "a"}, {}, {"v": "b"}]
  output: [{"v": 1, "m": 1}, {"m": 1}, {"v": "b", "m": "b"}]
  outputs: {rejects: [{"position": 2}]}
- name: a record whose expression fails still counts
  pipeline: {on_error: reject, steps: [annotate: {set: {x: count() / v, n: next(v)}}]}
  input: [{"v": 3}, {"v": 0}, {"v": 1}]
  output: [{"v": 3, "x": 1, "n": 0}, {"v": 1, "x": 3, "n": null}]
  outputs: {rejects: [{"position": 2, "record": {"v": 0}}]}
- name: a total that fails takes all its key's records
  pipeline: {on_error: reject, steps: [annotate: {by: k, set: {m: max(v)}}]}
  input: [{"k": 1, "v": 1}, {"k": 2, "v": 1}, {"k": 1, "v": "x"}]
  output: [{"k": 2, "v": 1, "m": 1}]
  outputs: {rejects: [{"position": 1, "error": "`max(v)` compares unlike types: a number and text, which comes first at position 3"}, {"position": 3}]}
- name: a field sees the ones before it, and a total the records as they came
  pipeline: {steps: [annotate: {over: so_far, set: {v: sum(v), was: previous(v), o.twice: v * 2, lines: "sum(l, x => x)"}}]}
  input: [{"v": 1, "l": []}, {"v": 2, "l": [1, 2]}, {"v": 3, "l": []}]
  output:
    - {"v": 1, "l": [], "was": null, "o": {"twice": 2}, "lines": 0}
    - {"v": 3, "l": [1, 2], "was": 1, "o": {"twice": 6}, "lines": 3}
    - {"v": 6, "l": [], "was": 2, "o": {"twice": 12}, "lines": 0}
- name: later steps can look into what was held
  pipeline: {steps: [annotate: {by: {odd: n % 2}, set: {p: previous(o)}}, map: {set: {s: "o.a + (p.a ?? 0) + q.b"}, keep: s}]}
  input: [{"n": 1, "o": {"a": 1}, "q": {"b": 10}}, {"n": 3, "o": {"a": 2}, "q": {"b": 20}}]
  output: [{"s": 11}, {"s": 23}]
- name: no input
  pipeline: {steps: [annotate: {set: {s: sum(v), n: next(v)}}]}
  output: []
- name: a distance may be a parameter
  pipeline: {params: {n: 2}, steps: [annotate: {over: so_far, set: {p: "previous(v, $n)"}}]}
  input: [{"v": 1}, {"v": 2}, {"v": 3}]
  output: [{"v": 1, "p": null}, {"v": 2, "p": null}, {"v": 3, "p": 1}]
- name: but not a fraction
  pipeline: {params: {n: 1.5}, steps: [annotate: {set: {p: "next(v, $n)"}}]}
  error: ["must be whole, and 1 or more, but `$n` is the number 1.5"]
- name: next needs all the records
  pipeline: {steps: [annotate: {over: so_far, set: {n: next(v)}}]}
  error: ["needs `over: all`"]
- name: last needs so_far
  pipeline: {steps: [annotate: {last: 3, set: {s: sum(v)}}]}
  error: ["needs `over: so_far`"]
- name: last can't be 0
  pipeline: {steps: [annotate: {over: so_far, last: 0, set: {s: sum(v)}}]}
  error: [1 or more]
- name: SQL's names get a hint
  pipeline: {steps: [annotate: {set: {p: lag(v)}}]}
  error: ["did you mean `previous(x)`?"]
- name: inside each, every array is a data set of its own
  pipeline:
    steps:
      - each:
          array: l
          steps:
            - annotate: {over: so_far, last: 2, set: {run: sum(n * $parent.rate)}}
            - annotate: {set: {share: n / sum(n), then: next(n), mid: median(n)}}
  input: [{"rate": 2, "l": [{"n": 1}, {"n": 3}]}, {"rate": 1, "l": []}, {"rate": 1, "l": [{"n": 5}]}]
  output:
    - {"rate": 2, "l": [{"n": 1, "run": 2, "share": 0.25, "then": 3, "mid": 2}, {"n": 3, "run": 8, "share": 0.75, "then": null, "mid": 2}]}
    - {"rate": 1, "l": []}
    - {"rate": 1, "l": [{"n": 5, "run": 5, "share": 1, "then": null, "mid": 5}]}
- name: a rank takes any order that a sort gives
  pipeline:
    - sort: {by: s, natural: true, descending: true, nulls_first: true}
    - annotate: {set: {natural: rank(s)}}
    - sort: {by: s, locale: sv}
    - annotate: {over: so_far, set: {swedish: rank(s)}}
    - sort: number(n)
    - annotate: {set: {spelled: rank(n)}}
    - sort: g desc, s
    - annotate: {set: {pair: 'rank([g, s])'}}
    - select: {r: '[natural, swedish, spelled, pair]'}
  input:
    - {"g": 1, "s": "r10", "n": "-1.5"}
    - {"g": 2, "s": "Z", "n": "10"}
    - {"g": 1, "s": "r9", "n": "9.5"}
    - {"g": 2, "s": null, "n": "9.25"}
    - {"g": 1, "s": "a", "n": "-2"}
  output: [{"r": [5, 4, 5, 1]}, {"r": [1, 5, 3, 2]}, {"r": [4, 1, 1, 3]}, {"r": [2, 2, 2, 4]}, {"r": [3, 3, 4, 5]}]
- name: a rank of values that turn round fails the call
  pipeline: {on_error: reject, steps: [annotate: {by: k, set: {r: rank(v)}}]}
  input: [{"k": 1, "v": 1}, {"k": 2, "v": 9}, {"k": 1, "v": 3}, {"k": 2, "v": 8}, {"k": 1, "v": 2}]
  error: ["position 5", "from 3 to 2", "put `sort: v` before"]
- name: a rank of text that turns round
  pipeline: [annotate: {over: so_far, set: {r: rank(v)}}]
  input: [{"v": "b"}, {"v": "c"}, {"v": "a"}]
  error: ["position 3", "needs sorted records"]
- name: no sort puts null in the middle
  pipeline: [annotate: {set: {r: rank(v)}}]
  input: [{"v": 1}, {}, {"v": 2}]
  error: ["needs sorted records"]
- name: a rank of pairs whose second part turns round
  pipeline: [annotate: {set: {r: 'rank([a, b])'}}]
  input: [{"a": 1, "b": 1}, {"a": 1, "b": 2}, {"a": 2, "b": 2}, {"a": 2, "b": 1}]
  error: ["position 4", "needs sorted records"]
- name: skip_missing applies to first and last, also over a frame
  pipeline:
    - annotate: {skip_missing: true, set: {all: '[first(v), last(v)]'}}
    - annotate: {over: so_far, skip_missing: true, set: {so_far: '[first(v), last(v)]'}}
    - annotate: {over: so_far, last: 2, skip_missing: true, set: {two: '[first(v), last(v)]'}}
    - select: {r: '[all, so_far, two]'}
  input: [{}, {"v": 1}, {"v": 2}, {"v": null}, {}]
  output:
    - {"r": [[1, 2], [null, null], [null, null]]}
    - {"r": [[1, 2], [1, 1], [1, 1]]}
    - {"r": [[1, 2], [1, 2], [1, 2]]}
    - {"r": [[1, 2], [1, 2], [2, 2]]}
    - {"r": [[1, 2], [1, 2], [null, null]]}
- name: a long list is whole for each record, so far and over all
  pipeline:
    - map: {set: {v: 'split(pad_start("", 199, "x,"), ",")'}}
    - explode: v
    - annotate: {over: so_far, set: {n: count(), a: 'length(list(v))', b: 'length(to_json(list([v])))'}}
    - annotate: {set: {c: 'list(n)[n - 1]', d: 'length(list(n))'}}
    - filter: a == n && b == 6 * n + 1 && c == n && d == 100
    - aggregate: {totals: {n: count()}}
  input: [{}]
  output: [{"n": 100}]

- name: medians and percentiles interpolate exactly
  pipeline: {steps: [aggregate: {by: k, totals: {mid: median(v), p0: "percentile(v, 0)", p: "percentile(v, 99.9)", p100: "percentile(v, 100)"}}]}
  input: [{"k": 1, "v": 0.3}, {"k": 2, "v": 7.50}, {"k": 1, "v": -0.1}, {"k": 1, "v": 0.2}, {"k": 1, "v": 1e1}]
  output: [{"k": 1, "mid": 0.25, "p0": -0.1, "p": 9.9709, "p100": 10}, {"k": 2, "mid": 7.5, "p0": 7.5, "p": 7.5, "p100": 7.5}]
- name: a percentile that is one of the numbers has all its digits
  pipeline: {steps: [aggregate: {totals: {mid: median(v)}}]}
  input: [{"v": 1e400}, {"v": 0.1234567890123456789012345678901234567890123}, {"v": -3}]
  output: [{"mid": 0.1234567890123456789012345678901234567890123}]
- name: a percentile among large and fine numbers
  pipeline: {steps: [aggregate: {totals: {p: "percentile(v, 75)"}}]}
  input: [{"v": 900719925474099301}, {"v": 0.00000000000000001}, {"v": 900719925474099302}]
  output: [{"p": 900719925474099301.5}]
- name: a percentile may be a parameter
  pipeline: {params: {p: 0.25}, steps: [aggregate: {totals: {p: "percentile(v, $p * 100)"}}]}
  input: [{"v": 0}, {"v": 10}]
  output: [{"p": 2.5}]
- name: a percentile past 100 is refused
  pipeline: {steps: [aggregate: {totals: {p: "percentile(v, 101)"}}]}
  error: ["from 0 to 100, not `101`"]
- name: so is a parameter below 0
  pipeline: {params: {p: -1}, steps: [aggregate: {totals: {p: "percentile(v, $p)"}}]}
  input: [{"v": 0}]
  error: ["from 0 to 100, but `$p` is the number -1"]
- name: and a percentile that differs from record to record
  pipeline: {steps: [aggregate: {totals: {p: "percentile(v, w)"}}]}
  error: [must be a constant or a parameter]
- name: a deviation has 17 digits, however far the numbers lie from zero
  pipeline: {steps: [aggregate: {by: k, totals: {d: stddev(v)}}]}
  input:
    - {"k": "small", "v": 1}
    - {"k": "small", "v": 2}
    - {"k": "far", "v": 100000000000000000000000000000001}
    - {"k": "far", "v": 100000000000000000000000000000002}
    - {"k": "fine", "v": 1e-30}
    - {"k": "fine", "v": 2e-30}
    - {"k": "whole", "v": 1.5}
    - {"k": "whole", "v": 3.5}
    - {"k": "whole", "v": 5.5}
    - {"k": "level", "v": 0.1}
    - {"k": "level", "v": 0.10}
    - {"k": "one", "v": 5}
  output:
    - {"k": "small", "d": 0.70710678118654752}
    - {"k": "far", "d": 0.70710678118654752}
    - {"k": "fine", "d": 7.0710678118654752e-31}
    - {"k": "whole", "d": 2}
    - {"k": "level", "d": 0}
    - {"k": "one", "d": null}
- name: a deviation out of range
  pipeline: {steps: [aggregate: {totals: {d: stddev(v)}}]}
  input: [{"v": 1}, {"v": 1e4000}]
  error: ["`stddev(v)` is out of range"]
- name: the totals of numbers refuse a null
  pipeline: {on_error: reject, steps: [aggregate: {totals: {m: median(a), p: "percentile(b, 50)", d: stddev(c)}}]}
  input: [{"b": 1, "c": 1}, {"a": 1, "b": null, "c": 1}, {"a": 1, "b": 1, "c": "1"}, {"a": 2, "b": 3, "c": 4}]
  output: [{"m": 2, "p": 3, "d": null}]
  outputs: {rejects: [{"position": 1}, {"position": 2}, {"position": 3}]}
- name: or skip it
  pipeline: {steps: [aggregate: {skip_missing: true, totals: {m: median(v), d: stddev(v)}}]}
  input: [{"v": 1}, {}, {"v": 3}, {"v": null}, {"v": 2}]
  output: [{"m": 2, "d": 1}]
- name: in a tally they skip it with a warning
  pipeline: {checks: [m == 2 && ok && top == "b"], steps: [tally: {totals: {m: median(v), ok: all(v != 0), top: "max_by(k, v)"}}]}
  input: [{"k": "a", "v": 1}, {}, {"k": "b", "v": 3}]
  warning: ["`median(v)` skipped"]
- name: min_by and max_by take the first of equals, and skip null keys
  pipeline: {steps: [aggregate: {totals: {low: "min_by(k, v)", high: "max_by(k, v)", whole: "max_by($, t)"}}]}
  input: [{"k": "n"}, {"k": "a", "v": 2, "t": "2026-01-01T10:00:00+02:00"}, {"k": "b", "v": 2.0, "t": "2026-01-01T09:00:00Z"}, {"v": 1}]
  output: [{"low": null, "high": "a", "whole": {"k": "b", "v": 2.0, "t": "2026-01-01T09:00:00Z"}}]
- name: unlike types name the first record that differs
  pipeline: {steps: [aggregate: {totals: {top: "max_by(k, v)"}}]}
  input: [{"v": null}, {"v": "9"}, {"v": "7"}, {"v": 8}, {"v": true}]
  error: ["compares unlike types: text and a number, which comes first at position 4"]
- name: any and all take a null as false
  pipeline: {steps: [aggregate: {by: k, totals: {paid: any(paid), every: all(paid), big: any(n > 5)}}]}
  input: [{"k": 1, "paid": true, "n": 1}, {"k": 1, "n": 9}, {"k": 2, "paid": true, "n": 1}, {"k": 3, "paid": false, "n": 1}]
  output:
    - {"k": 1, "paid": true, "every": false, "big": true}
    - {"k": 2, "paid": true, "every": true, "big": false}
    - {"k": 3, "paid": false, "every": false, "big": false}
- name: any needs a condition
  pipeline: {steps: [aggregate: {totals: {a: any(n)}}]}
  input: [{"n": 1}]
  error: [position 1, must be true or false]
- name: the new totals over nothing
  pipeline: {steps: [aggregate: {totals: {m: median(v), d: stddev(v), b: "min_by(k, v)", any: any(v), all: all(v)}}]}
  output: [{"m": null, "d": null, "b": null, "any": false, "all": true}]
- name: with a lambda or a list it is the array function
  pipeline:
    steps:
      - aggregate:
          totals:
            l: list(n)
            oks: list(ok)
            big: "any(l, x => x > 1)"
            fine: all(oks)
            some: any(list(ok))
            top: max(list(n))
            sum: sum(l)
            flagged: any(first(flags))
  input: [{"n": 1, "ok": true, "flags": [false]}, {"n": 2, "ok": false, "flags": [true]}]
  output: [{"l": [1, 2], "oks": [true, false], "big": true, "fine": false, "some": true, "top": 2, "sum": 3, "flagged": false}]
- name: around an array function it is the total
  pipeline: {steps: [aggregate: {totals: {a: "any(any(l, x => x > 2))", b: all(all(f)), c: max(sum(l)), l: list(l), d: count(l), e: last(l)}}]}
  input: [{"l": [1, 2], "f": [true]}, {"l": [3, 4], "f": [false]}]
  output: [{"a": true, "b": false, "c": 7, "l": [[1, 2], [3, 4]], "d": 2, "e": [3, 4]}]
- name: previous belongs to annotate
  pipeline: {steps: [aggregate: {totals: {p: previous(n)}}]}
  error: ["`previous` works only in `annotate`"]
- name: median belongs to the steps with totals
  pipeline: {steps: [map: {set: {m: median(n)}}]}
  error: ["`median` works only as the outermost call of a total"]
- name: a percentile that is written as a fraction warns
  pipeline: [aggregate: {totals: {p: "percentile(v, 0.95)"}}]
  input: [{"v": 0}, {"v": 100}]
  output: [{"p": 0.95}]
  warning: ["`percentile(v, 0.95)` asks for less than 1 percent"]
- name: so does a parameter that is one
  pipeline: {params: {p: 95}, steps: [annotate: {over: so_far, last: 2, set: {p: "percentile(v, $p)"}}]}
  params: {p: 0.5}
  input: [{"v": 0}, {"v": 100}]
  warning: ["`percentile(v, $p)` asks for less than 1 percent"]
- name: a quotient, 0 and 1 are taken as meant
  pipeline:
    params: {p: 95}
    steps: [aggregate: {totals: {p: "[percentile(v, 1 / 2), percentile(v, 0), percentile(v, 1), percentile(v, $p)]"}}]
  input: [{"v": 0}, {"v": 100}]
  output: [{"p": [0.5, 0, 1, 95]}]
  warning: []

- name: a tally changes nothing, and warns of what it skipped
  pipeline: {checks: ["total == 3 && n == 3"], steps: [tally: {totals: {total: sum(v), n: count()}}]}
  input: &input [{"v": 1}, {}, {"v": 2}]
  output: *input
  warning: ["`sum(v)` skipped"]
- name: a false check shows its totals
  pipeline: {checks: before == after, steps: [tally: {totals: {before: count()}}, filter: v > 1, tally: {totals: {after: count()}}]}
  input: *input
  error: ["`before` is 3", "`after` is 1"]
- name: a check on an unknown total is refused
  pipeline: {checks: [befor > 0], steps: [tally: {totals: {before: count()}}]}
  error: ["did you mean `before`"]

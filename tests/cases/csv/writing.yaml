- name: the header has every field, in order of first appearance
  pipeline: [none]
  input: [{b: 1}, {a: "", b: null}, {c: [1, {d: "x"}], a: true}]
  output: {csv: "b,a,c\n1,,\n,\"\",\n,true,\"[1,{\"\"d\"\":\"\"x\"\"}]\"\n"}
- name: a field that the header doesn't list is a record error
  pipeline: {on_error: reject, csv: {output: {header: [b, a]}}, steps: [none]}
  input: [{a: 1.50}, {a: 2, c: 3}, {a: 4, b: 5}]
  output: {csv: "b,a\n,1.50\n5,4\n"}
  outputs: {rejects: [{step: output, position: 2, record: {a: 2, c: 3}}]}
- name: formulas are escaped and counted
  pipeline: [none]
  input: [{"=h": "=1", b: "@x"}, {"=h": "+a", b: "-2+3"}, {"=h": "\tx", b: "\rx"}, {"=h": "+1 (2) 3-4.5,6", b: -1e5}]
  output: {csv: "'=h,b\n'=1,'@x\n'+a,'-2+3\n'\tx,\"'\rx\"\n\"+1 (2) 3-4.5,6\",-1e5\n"}
  warning: [7 cells, formulas]
- name: also in rows that came as CSV
  pipeline: [none]
  input: {csv: "a,b\n1,2\n-3,=4\n"}
  output: {csv: "a,b\n1,2\n-3,'=4\n"}
  warning: [1 cell]
- name: unless they are to be kept
  pipeline: {csv: {output: {formulas: keep}}, steps: [none]}
  input: [{a: "=1"}]
  output: {csv: "a\n=1\n"}
  warning: []
- name: strictness covers that warning
  pipeline: {strict: true, steps: [none]}
  input: [{a: "=1"}]
  output: {csv: ""}
  error: [strict, formula]
- name: a decimal comma is for numbers
  pipeline: {csv: {output: {separator: ";", decimal: ","}}, steps: [none]}
  input: [{n: 1.50, text: "1.50"}]
  output: {csv: "n;text\n1,50;1.50\n"}
- name: a named output as CSV
  pipeline: {csv: {output: {header: [a]}}, steps: [filter: {where: a == 1, otherwise: rest}]}
  input: [{a: 1}, {a: 2, b: 3}]
  output: {csv: "a\n1\n"}
  outputs: {rest: {csv: "a,b\n2,3\n"}}
- name: a number in a string is no formula, but a cell's address is
  pipeline: [none]
  input: {csv: "a,b\n-1.5E-07,+2e+10\n-E7,-1-E7\n"}
  output: {csv: "a,b\n-1.5E-07,+2e+10\n'-E7,'-1-E7\n"}
  warning: [2 cells]
- name: the options for reading leave no trace in the rows
  pipeline: {csv: {quote: none, nulls: NA}, steps: [none]}
  input: {csv: "a,b\nNA,1\n\"x,2\n"}
  output: {csv: "a,b\n,1\n\"\"\"x\",2\n"}

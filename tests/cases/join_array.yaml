- name: nulls are skipped, but empty text is not
  pipeline: {steps: [join_array: {array: a.v, separator: "|"}, map: {keep: joined_string}]}
  input: [{"a": {"v": ["", null, 2, true]}}, {}]
  output: [{"joined_string": "|2|true"}, {"joined_string": ""}]
- name: several arrays are listed, not guessed at
  pipeline: {steps: [join_array]}
  input: [{"a": [], "b": []}]
  error: ["`a` and `b`"]
- name: across records with an array takes all their elements
  pipeline: {steps: [join_array: {value: upper($), array: tags, separator: ",", across_records: true, into: all}]}
  input: [{"tags": ["a", "b"]}, {"tags": []}, {"tags": ["c"]}]
  output: [{"all": "A,B,C"}]
- name: across no records is still one
  pipeline: {steps: [join_array: {value: n, across_records: true}]}
  output: [{"joined_string": ""}]

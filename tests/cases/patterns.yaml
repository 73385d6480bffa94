- name: a pattern keeps its backslashes, in its pieces too, and JSON's escapes their meaning
  pipeline:
    steps:
      - map:
          set:
            word: matches(s, "\bcat\b")
            joined: matches(s, "\b" + w + "\b")
            chosen: "matches(s, w == '' ? '' : '\\bcat\\b')"
            digits: extract(s, "\d+") + extract(s, "\\d+")
            json: matches(s, "\u0063at\t")
            plain: length("\b")
          remove: [s, w]
  input: [{"s": "a cat\t12", "w": "cat"}]
  output: [{"word": true, "joined": true, "chosen": true, "digits": "1212", "json": true, "plain": 1}]
- name: other text has only JSON's escapes
  pipeline:
    steps:
      - filter: matches("\d", s)
  input: []
  error: ["`\\d` is no escape"]
- name: a replacement names groups in the usual ways
  pipeline:
    steps:
      - map:
          set:
            a: regex_replace("ab", "(a)(?P<last>b)", "\2\\1 ${1}0 $10 ${last} $$1 ${ $")
            b: regex_replace("a", "(a)", "\\$1 \\\\ \\\\1")
            c: regex_replace("abcdefghij", "(.)(.)(.)(.)(.)(.)(.)(.)(.)(.)", "${10}")
  input: [{}]
  output: [{"a": "ba a0 a0 b $1 ${ $", "b": "\\a \\\\ \\1", "c": "j"}]
- name: a group that a constant pattern lacks is found before any record
  pipeline: {steps: [map: {set: {r: 'try(regex_replace(s, "(a)", "${nope}"), s)'}}]}
  input: []
  error: [group that the pattern lacks, nope]
- name: so is one that extract asks for
  pipeline: {steps: [map: {set: {r: 'try(extract(s, "(a)", 2), s)'}}]}
  input: []
  error: [asks for group 2]
- name: a JSONPath pattern knows unassigned characters, and counts with a leading zero
  pipeline: {steps: [map: {set: {r: 'map(p, path => query(v, path))'}, keep: r}]}
  input:
    - v: ["\u0378", "a", "aa"]
      p: ["$[?match(@, '\\\\p{Cn}')]", "$[?match(@, '\\\\P{Cn}')]", "$[?match(@, '[a\\\\p{C}]')]", "$[?match(@, 'a{02}')]"]
  output: [{"r": [["\u0378"], ["a"], ["\u0378", "a"], ["aa"]]}]
- name: a large repeat in a JSONPath is refused
  pipeline: {steps: [redirect: "$.v[?match(@, 'a{1001}')]"]}
  input: []
  error: [too large]
- name: a wrong pattern written in a JSONPath is refused
  pipeline: {steps: [redirect: "$.v[?match(@, '(')]"]}
  input: []
  error: [regular expression is wrong]
- name: from the data, a wrong JSONPath pattern matches nothing, and a large one is refused
  pipeline: {steps: [map: {set: {r: 'query($, "$.v[?match(@, $.p)]")'}, keep: r}]}
  input: [{"v": ["("], "p": "("}, {"v": ["a"], "p": "a{1,99999999999}"}]
  output: [{"r": []}]
  error: [too large]
- name: a lambda computes each replacement, which is plain text
  pipeline:
    - select:
        a: regex_replace(s, "(\w)(\d)?", (found, groups) => upper(groups[1]) + (groups[2] ?? "$1") + groups[0])
        b: regex_replace(s, "\d", d => d + suffix)
  input: [{"s": "a1 b", "suffix": "$0"}]
  output: [{"a": "A1a1 B$1b", "b": "a1$0 b"}]
- name: the lambda must give text
  pipeline: [select: {s: 'regex_replace(s, "\d", d => number(d) + 1)'}]
  input: [{"s": "1"}]
  error: ["needs text, but `number(d) + 1` is the number 2"]
- name: a group can't go through a function
  pipeline: [select: {s: 'regex_replace(s, "(\w)", "<" + upper(trim("${1}")))'}]
  error: ["`${1}` is only those characters", "(found, groups) =>"]
- name: nor be compared
  pipeline: [select: {s: 'regex_replace(s, "(\w)", "\1" == "a" ? "x" : "y")'}]
  error: ["(found, groups) =>"]
- name: nor be an index
  pipeline: [select: {s: 'regex_replace(s, "(\w)", names["$1"])'}]
  error: ["(found, groups) =>"]
- name: groups may be joined and chosen, and belong to the nearest call
  pipeline: [select: {s: 'regex_replace(s, "(b)", (x ?? "$1") + (on ? "$0" : "") + upper(regex_replace(s, "(a)b", "$1$$")))'}]
  input: [{"s": "ab", "on": true}]
  output: [{"s": "abbA$"}]
- name: a lambda that ignores the match can't put a group through a function
  pipeline: [select: {s: 'regex_replace(s, "\w", found => sha256("$0"))'}]
  error: ["`$0` is only those characters"]
- name: nor can JavaScript's name for the match go through one
  pipeline: [select: {s: 'regex_replace(s, "\w", sha256("$&"))'}]
  error: ["`$&` is only those characters"]

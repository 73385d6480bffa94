types: {input: Line}
steps:
  - annotate: {over: so_far, set: {r: rank(id), top: max(level)}}
  - flatten
  - sort: [top, level desc]

tables:
  t: [{id: 1, w: 1}, {id: 30, w: 2}, {id: 99, w: 3}]
steps:
  - map: {keep: 'id, v'}
  - stack: {table: t, into: row}
  - join: {table: t, key: id, kind: full, into: match}
  - map: {set: {id: 'id ?? match.id + 100'}}
  - diff: {table: t, key: id}

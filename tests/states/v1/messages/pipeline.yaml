types: {input: Reading}
steps:
  - map: {set: {id: id + 1}}
  - sort: id

# Its state has warnings, probes, a trace and logs.
on_error: reject
steps:
  - foreach_js: 'r => { if (r.id < 2) console.log(r.id); return r }'
  - filter: id % 5 > 0
  - map: {set: {x: 1 / (id - 3), y: absent, z: text(id)}, keep: 'id, x, y, z'}
  - dedupe: y
  - dedupe: id % 29
  - sort: z

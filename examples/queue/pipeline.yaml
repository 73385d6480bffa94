description: Calls and time for each endpoint and minute, without the events that were sent twice.
on_error: reject
steps:
  - dedupe: {by: id, time: ts, within: 1h}
  - aggregate:
      by: endpoint
      window: {time: ts, size: 1m, lateness: 10s, late: late}
      totals: {calls: count(), ms: sum(ms), slowest: max(ms)}

- aggregate:
    by: k
    window: {time: t, size: 100s, every: 15s, lateness: 25s}
    totals: {n: count(), s: sum(v), f: first(id), hi: max(id)}

- aggregate:
    window: {time: t, size: 2h, every: 1h, zone: Asia/Kolkata, lateness: 1m}
    totals: {n: count()}

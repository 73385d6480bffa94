- aggregate:
    window: {time: t + id * 400000, size: 1mo, zone: Europe/Oslo, lateness: 20d}
    totals: {ids: list(id)}

- aggregate:
    window: {time: t + id * 400000, size: 1d, zone: Europe/Oslo, lateness: 20d}
    totals: {ids: list(id)}

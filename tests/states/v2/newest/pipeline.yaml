- dedupe: {by: k, keep: newest, time: t, count_into: n}


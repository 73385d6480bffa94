types: {input: Line}
steps: [sort: level desc]

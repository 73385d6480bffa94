description: Masks personal data in a people.v1.Person, wherever in it that stands.
types: {input: people.v1.Person}
steps:
  - map: {remove: $..phone}
  - rewrite: {path: $..email, with: 'e => regex_replace(e, "^[^@]*", "***")'}

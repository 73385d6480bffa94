description: Masks personal data, wherever in a record it stands.
steps:
  - map: {remove: [$..password, $..phone]}
  - rewrite: {path: $..email, with: 'e => regex_replace(e, "^[^@]*", "***")'}

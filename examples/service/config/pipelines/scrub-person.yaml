description: Masks personal data in the responses of people.v1.People.
types: {input: people.v1.Person}
steps:
  - map: {set: {email: 'regex_replace(email, "^[^@]*", "***")'}, remove: phone}

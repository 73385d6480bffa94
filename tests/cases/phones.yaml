- name: any number of the North American plan's form is a phone, and placeholders are not
  pipeline: {steps: [map: {set: {p: 'map(p, n => phone(n, "US"))'}}]}
  input: [{"p": ["(645) 555-0123 x7", "+1 738 200 0000", "0000000000", "1234567890", "645 155 0123", "555-0123", "+44 6455550123"]}]
  output: [{"p": ["+16455550123;ext=7", "+17382000000", null, null, null, null, null]}]

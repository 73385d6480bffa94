- name: personal data goes, at any depth
  pipeline: pipeline.yaml
  params: {salt: only-for-this-case}
  input: logs.jsonl
  output:
    - level: info
      message: signed in
      user: {email: "9c3df4aa84f7c0ba"}
      request: {ip: 203.0.x, headers: {x-request-id: r1}}
    - level: warn
      message: no mailbox for <e-mail>
      to: [{email: "9c3df4aa84f7c0ba"}, {email: null, session: {}}]
  warning: []

- name: it won't run without its key
  pipeline: pipeline.yaml
  input: logs.jsonl
  error: ["requires the parameter `salt`"]

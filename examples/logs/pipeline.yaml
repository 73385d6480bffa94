description: Takes personal data out of logs. One person's lines can still be found by their pseudonym.
required_params: salt
steps:
  - map:
      remove: [$..password, $..token, request.headers.authorization, request.headers.cookie]
  - rewrite:
      path: $..email
      with: e => substring(hmac_sha256(lower(trim(e)), $salt), 0, 16)
  - rewrite:
      path: $..ip
      with: ip => regex_replace(ip, "^(\w+[.:]\w+[.:]).*", "${1}x")
  - rewrite:
      path: $..message
      with: text => regex_replace(text, "[^\s@]+@[^\s@]+", "<e-mail>")

# The weekly contact tidy-up: one record for each person, with nothing filled in lost.
params: {region: IN}
steps:
  - name: normalise
    map:
      set:
        email: lower(trim(email))
        e164: phone(phone, $region)
  # A phone that was typed but is no number needs a person's eye. A blank one doesn't.
  - name: valid_phone
    filter: {where: e164 != null || is_blank(phone), otherwise: review}
  - map: {set: {phone: e164}, remove: e164}
  - dedupe:
      by: phone, email
      match: any
      keep: newest
      time: updated_at
      merge: true
      audit: merged

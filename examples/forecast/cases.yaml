- name: a record for each day
  pipeline: pipeline.yaml
  input: response.json
  output:
    - {"day": "2026-04-01", "low": 3.5, "high": 8.1, "rain_mm": 0.3}
    - {"day": "2026-04-02", "low": -0.4, "high": 6.2, "rain_mm": 4.7}

# A weather service's parallel arrays, as one record for each day.
steps:
  - pivot: {path: hourly, select_paths: [time, celsius, rain_mm]}
  - aggregate:
      by: {day: "substring(time, 0, 10)"}
      totals: {low: min(celsius), high: max(celsius), rain_mm: sum(rain_mm)}
      sorted: true

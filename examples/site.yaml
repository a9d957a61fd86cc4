# tarry detect tracks.csv badges.csv --site examples/site.yaml --train-until 2026-02-12
# tarry apply examples/site.yaml --site hq --dry-run
#
# Only `zones` is required. Each zone, source, reader and rule is written as the API takes it.

timezone: Europe/Paris  # Of the windows, the schedules, and any time without an offset.
units: m                # Or px, for positions in a camera's image.
budget: 0.4             # False alerts per zone per week. Lower is quieter, and catches less.
holidays: [2026-04-06, 2026-05-01]

# Every zone learns its usual stays, number of visits, occupation and hours.
zones:
  printer:
    circle: {center: [4.5, -5], radius: 0.5}
  archive:
    polygon: [[10, 0], [14, 0], [14, 3], [10, 3]]
  fire-exit:
    line: {start: [0, 0], end: [0, 2], direction: left_to_right}
    learn: false  # Only the fixed rule below.
  server-room: {}  # No shape: only its card readers see it.

# What a swipe means at each card reader, by the id that the access control system gives it.
readers:
  Server Room (In): {zone: server-room, direction: in}
  Server Room (Out): {zone: server-room, direction: out}

# Fixed rules need no training.
rules:
  archive-at-night:
    kind: forbidden
    zone: archive
    allow: [guard]
    schedule:
      - {from: "19:00", to: "07:00"}
      - {days: [sat, sun, holiday]}
    severity: high
  fire-exit-used: {kind: tripwire, zone: fire-exit}
  hour-in-server-room: {kind: limit, zone: server-room, metric: max_duration, limit: 3600}
  slipped-in: {kind: exit_without_entry, zone: server-room}

# The class of each known track or badge, for rows that have none of their own.
roster:
  "007": guard

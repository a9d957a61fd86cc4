# The office of the VAST Challenge 2016. The data is not included.
#
#   tarry detect proxOut-MC2.csv.gz --site examples/vast2016.yaml --train-until 2016-06-06
#
# A row says that a card entered a zone, and nothing says that it left. So the zones are one group.

files:
  column:
    - reader=floor/zone  # Each floor has its own zone 1.
    - type=              # The column of that name says only which kind of sensor it was.
    - z=floor            # For the positions in proxMobileOut-MC2.csv.gz.

zones:
  floor-1-zone-1: {group: building, learn: false}  # A card that goes home is last seen here.
  floor-1-zone-2: {group: building}
  floor-1-zone-3: {group: building}
  floor-1-zone-4: {group: building}
  floor-1-zone-5: {group: building}
  floor-1-zone-6: {group: building}
  floor-1-zone-7: {group: building}
  floor-1-zone-8: {group: building}
  floor-2-zone-1: {group: building}
  floor-2-zone-2: {group: building}
  floor-2-zone-3: {group: building}
  floor-2-zone-4: {group: building}
  floor-2-zone-6: {group: building}
  floor-2-zone-7: {group: building}
  floor-3-zone-1: {group: building}
  floor-3-zone-2: {group: building}
  floor-3-zone-3: {group: building}
  floor-3-zone-4: {group: building}
  floor-3-zone-6: {group: building}
  server-room: {group: building}

readers:
  1/1: {zone: floor-1-zone-1, direction: in}
  1/2: {zone: floor-1-zone-2, direction: in}
  1/3: {zone: floor-1-zone-3, direction: in}
  1/4: {zone: floor-1-zone-4, direction: in}
  1/5: {zone: floor-1-zone-5, direction: in}
  1/6: {zone: floor-1-zone-6, direction: in}
  1/7: {zone: floor-1-zone-7, direction: in}
  1/8: {zone: floor-1-zone-8, direction: in}
  2/1: {zone: floor-2-zone-1, direction: in}
  2/2: {zone: floor-2-zone-2, direction: in}
  2/3: {zone: floor-2-zone-3, direction: in}
  2/4: {zone: floor-2-zone-4, direction: in}
  2/6: {zone: floor-2-zone-6, direction: in}
  2/7: {zone: floor-2-zone-7, direction: in}
  3/1: {zone: floor-3-zone-1, direction: in}
  3/2: {zone: floor-3-zone-2, direction: in}
  3/3: {zone: floor-3-zone-3, direction: in}
  3/4: {zone: floor-3-zone-4, direction: in}
  3/6: {zone: floor-3-zone-6, direction: in}
  3/Server Room: {zone: server-room, direction: in}

rules:
  new-in-server-room: {kind: first_time, zone: server-room}

# The embassy of the VAST Challenge 2009. The data is not included.
#
#   tarry detect proxLog.csv.gz --site examples/vast2009.yaml --train-until 2007-12-31

files:
  column: [reader=Type]

zones:
  entrance: {learn: false}
  classified: {learn: false}

readers:
  prox-in-building: {zone: entrance, direction: touch}  # Nobody badges out of the building.
  prox-in-classified: {zone: classified, direction: in}
  prox-out-classified: {zone: classified, direction: out}

rules:
  slipped-in: {kind: exit_without_entry, zone: classified}
  slipped-out: {kind: entry_without_exit, zone: classified}

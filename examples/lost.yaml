# A town square from LOST (Abrams et al., WACV 2012), in a 640 × 480 image. The data is not included.
#
#   tarry detect tracks.csv.gz --site examples/lost.yaml --train-until 2012-05-13
#
# The zones follow a density plot of the tracks up to that day. Their names are guesses from it.

timezone: Europe/Prague
units: px

zones:
  left-road:
    polygon: [[0, 315], [150, 255], [185, 280], [0, 365]]
  top-road:
    polygon: [[210, 246], [495, 252], [495, 284], [210, 278]]
  square:
    polygon: [[190, 290], [410, 290], [440, 345], [440, 375], [140, 365]]
  footpath:
    polygon: [[140, 368], [560, 392], [640, 425], [640, 445], [440, 435], [140, 392]]
  foreground:
    polygon: [[0, 400], [140, 400], [440, 442], [440, 476], [0, 476]]

"""Cameras' and trackers' own formats, turned into positions and signals."""

from tarry_ingestion.cameras import axis, deepstream, frigate, mot, onvif, scenescape

FORMATS = {
    each.name: each
    for each in (
        onvif.FORMAT,
        axis.FORMAT,
        deepstream.FORMAT,
        frigate.FORMAT,
        scenescape.FORMAT,
        mot.FORMAT,
    )
}

"""Each input format over HTTP, beside native JSON with the same people in it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

import polars as pl

from bench import scene, sites
from bench.ingestion import CONNECTIONS, Connections, Ingestion, Row, compared, side_by_side
from bench.scene import Request

_REQUESTS = 24
_FRAME = (2000, 1000)
_SCALE = _FRAME[0] / scene.WIDTH_M

_x, _y, _track, _time = map(pl.col, ("x", "y", "track", "time"))
_left, _top, _right, _bottom = _x * _SCALE - 8, _y * _SCALE - 40, _x * _SCALE + 8, _y * _SCALE
_PIXELS = [edge.round(2) for edge in (_left, _top, _right, _bottom)]
_FRACTIONS = [(edge / size).round(5) for edge, size in zip(_PIXELS, _FRAME * 2, strict=True)]
_moment = _time.str.to_datetime("%Y-%m-%dT%H:%M:%S%.3fZ")


def _filled(template: str, *values: pl.Expr) -> pl.Expr:
    """Each `$` takes the next value."""
    first, *others = map(pl.lit, template.split("$"))
    return pl.concat_str(
        first, *(part for pair in zip(values, others, strict=True) for part in pair)
    )


def _lines(line: pl.Expr) -> Callable[[pl.DataFrame], str]:
    return lambda rows: "\n".join(rows.select(line).to_series())


def _frames(frame: str, each: pl.Expr, separator: str = ",") -> Callable[[pl.DataFrame], str]:
    """One message a line. The frame's template takes its time and its objects."""

    def write(rows: pl.DataFrame) -> str:
        grouped = rows.group_by("time", maintain_order=True).agg(
            each.str.join(separator).alias("all")
        )
        return _lines(_filled(frame, _time, pl.col("all")))(grouped)

    return write


_ONVIF_SCALE = (2 / _FRAME[0], -2 / _FRAME[1])
_WRITERS: dict[str, tuple[str, Callable[[pl.DataFrame], str]]] = {
    "ONVIF XML": (
        "onvif",
        _frames(
            '<?xml version="1.0"?><tt:MetadataStream xmlns:tt="http://www.onvif.org/ver10/schema">'
            '<tt:VideoAnalytics><tt:Frame UtcTime="$"><tt:Transformation>'
            f'<tt:Translate x="-1" y="1"/><tt:Scale x="{_ONVIF_SCALE[0]}" y="{_ONVIF_SCALE[1]}"/>'
            "</tt:Transformation>$</tt:Frame></tt:VideoAnalytics></tt:MetadataStream>",
            _filled(
                '<tt:Object ObjectId="$"><tt:Appearance><tt:Shape>'
                '<tt:BoundingBox left="$" top="$" right="$" bottom="$"/>'
                '<tt:CenterOfGravity x="$" y="$"/></tt:Shape>'
                '<tt:Class><tt:Type Likelihood="0.9">Human</tt:Type></tt:Class>'
                "</tt:Appearance></tt:Object>",
                *(_track, *_PIXELS, *_PIXELS[:2]),
            ),
            separator="",
        ),
    ),
    "ONVIF JSON": (
        "onvif",
        _frames(
            '{"Frame":[{"@UtcTime":"$","Transformation":{"Translate":{"@x":-1,"@y":1},'
            f'"Scale":{{"@x":{_ONVIF_SCALE[0]},"@y":{_ONVIF_SCALE[1]}}}}},"Object":[$]}}]}}',
            _filled(
                '{"@ObjectId":$,"Appearance":{"Shape":{'
                '"BoundingBox":{"@left":$,"@top":$,"@right":$,"@bottom":$},'
                '"CenterOfGravity":{"@x":$,"@y":$}},'
                '"Class":{"Type":[{"@Likelihood":0.9,"#text":"Human"}]}}}',
                *(_track, *_PIXELS, *_PIXELS[:2]),
            ),
        ),
    ),
    "Axis": (
        "axis",
        _frames(
            '{"channel_id":1,"timestamp":"$","detections":[$]}',
            _filled(
                '{"object_track_id":"$","bounding_box":{"left":$,"top":$,"right":$,"bottom":$},'
                '"class":{"type":"Human","score":0.9}}',
                *(_track, *_FRACTIONS),
            ),
        ),
    ),
    "DeepStream minimal": (
        "deepstream",
        _frames(
            '{"version":"4.0","id":"1","@timestamp":"$","sensorId":"hall","objects":[$]}',
            _filled('"$|$|$|$|$|Person|#||||||0.9"', _track, *_PIXELS),
        ),
    ),
    "DeepStream full": (
        "deepstream",
        _lines(
            _filled(
                '{"messageid":"1","mdsversion":"1.0","@timestamp":"$",'
                '"sensor":{"id":"hall","type":"Camera"},"object":{"id":"$","speed":0,'
                '"person":{"confidence":0.9},"coordinate":{"x":0,"y":0,"z":0},'
                '"bbox":{"topleftx":$,"toplefty":$,"bottomrightx":$,"bottomrighty":$}},'
                '"event":{"id":"1","type":"moving"},"videoPath":""}',
                *(_time, _track, *_PIXELS),
            )
        ),
    ),
    "Frigate": (
        "frigate",
        _lines(
            _filled(
                '{"type":"update","before":$,"after":$}',
                *[
                    _filled(
                        '{"id":"$","camera":"hall","label":"person","score":0.9,"frame_time":$,'
                        '"end_time":null,"false_positive":false,"stationary":false,'
                        '"box":[$,$,$,$],"current_zones":[]}',
                        *(_track, _moment.dt.epoch("ms") / 1000, *_PIXELS),
                    )
                ]
                * 2,
            )
        ),
    ),
    "SceneScape": (
        "scenescape",
        _frames(
            '{"id":"hall","name":"Hall","timestamp":"$","scene_rate":10,"objects":[$]}',
            _filled(
                '{"id":"$","category":"person","type":"person","confidence":0.9,'
                '"translation":[$,$,0],"velocity":[1,0,0],"size":[0.5,0.5,1.8]}',
                *(_track, _x, _y),
            ),
        ),
    ),
}


def rows(ingestion: Ingestion) -> Iterator[Row]:
    def rate(rewrite: Callable[[Request], Request]) -> float:
        def make() -> Connections:
            return [list(map(rewrite, each)) for each in ingestion.large(_REQUESTS)]

        return ingestion.rate(make)

    rewrites: dict[str, Callable[[Request], Request]] = {
        "NDJSON": partial(_native, "application/x-ndjson", pl.DataFrame.write_ndjson),
        "CSV": partial(_native, "text/csv", pl.DataFrame.write_csv),
        **{title: partial(_camera, *writer) for title, writer in _WRITERS.items()},
        "MOTChallenge": _mot,
    }
    for format_ in {format_ for format_, _ in _WRITERS.values()} | {"mot"}:
        _calibrate(ingestion, format_)
    native, *others = side_by_side(
        partial(rate, lambda request: request), *(partial(rate, each) for each in rewrites.values())
    )
    for title, found in zip(rewrites, others, strict=True):
        yield compared(f"{title}, 5,000 positions a request", found, native, "native JSON")


def _calibrate(ingestion: Ingestion, format_: str) -> None:
    corners = [(x, y) for x in (0, _FRAME[0]) for y in (0, _FRAME[1])]
    pairs = [{"image": [x, y], "floor": [x / _SCALE, y / _SCALE]} for x, y in corners]
    settings = {"calibration": {"pairs": pairs}, "frame_size": _FRAME}
    for camera in range(CONNECTIONS):
        path = f"/sites/{sites.SITE}/sources/camera-{camera}-{format_}"
        ingestion.bench.client.call("PUT", path, settings)


def _native(media_type: str, write: Callable[[pl.DataFrame], str], request: Request) -> Request:
    return replace(request, body=write(pl.read_json(request.body)).encode(), media_type=media_type)


def _camera(format_: str, write: Callable[[pl.DataFrame], str], request: Request) -> Request:
    body = write(pl.read_json(request.body)).encode()
    return replace(request, query=f"{request.query}-{format_}", body=body, path=f"/{format_}")


def _mot(request: Request) -> Request:
    start = pl.read_json(request.body).select(_moment.min()).item()
    frame = (_moment - start).dt.total_milliseconds() * scene.FRAMES_A_SECOND // 1000 + 1
    line = _filled("$,$,$,$,16,40,1,-1,-1,-1", frame, _track, _PIXELS[0] + 1, _PIXELS[1] + 1)
    request = _camera("mot", _lines(line), request)
    timing = urlencode({"start": f"{start.isoformat()}Z", "frame_rate": scene.FRAMES_A_SECOND})
    return replace(request, query=f"{request.query}&{timing}")

"""Makes an uploaded picture safe to keep and to show: only its pixels are taken."""

import threading
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageOps

from tarry.domain.errors import Invalid, TooLarge

MAX_BYTES = 8 << 20
MAX_PIXELS = 25_000_000
LONGEST_SIDE = 4096
"""A larger picture is scaled down to this."""

_FORMATS = ("PNG", "JPEG", "WEBP")
_TOO_MANY_PIXELS = f"image: it has more than {MAX_PIXELS:,} pixels. Scale it down."

_one_at_a_time = threading.Lock()
"""A small file can take 100 MB to decode."""


class Raster(NamedTuple):
    image: bytes
    media_type: str
    width: int
    height: int
    """With `width`, the size of the upload when upright, which a camera's coordinates are in."""


def clean(upload: bytes) -> Raster:
    if len(upload) > MAX_BYTES:
        raise TooLarge(f"image: it is larger than {MAX_BYTES >> 20} MiB.")
    try:
        with _one_at_a_time, Image.open(BytesIO(upload), formats=_FORMATS) as given:
            if given.width * given.height > MAX_PIXELS:
                raise TooLarge(_TOO_MANY_PIXELS)
            return _encode(given)
    except Image.DecompressionBombError:
        raise TooLarge(_TOO_MANY_PIXELS) from None
    except (OSError, SyntaxError, ValueError):
        raise Invalid("image: it is not a whole PNG, JPEG or WebP file.") from None


def _encode(given: Image.Image) -> Raster:
    # A phone's JPEG can hold several frames, and is then called MPO.
    format_ = given.format if given.format in _FORMATS else "JPEG"
    pixels = ImageOps.exif_transpose(given)
    width, height = pixels.size
    if pixels.mode == "I;16":  # Converting would clip it to white.
        pixels = pixels.point(lambda level: level / 256)
    pixels = pixels.convert("RGBA" if pixels.has_transparency_data else "RGB")
    pixels.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    pixels.info.clear()
    encoded = BytesIO()
    pixels.save(encoded, format_, quality=90, method=0, compress_level=3)
    if encoded.tell() > MAX_BYTES:
        raise TooLarge(f"image: encoded afresh, it is over {MAX_BYTES >> 20} MiB. Send a JPEG.")
    return Raster(encoded.getvalue(), Image.MIME[format_], width, height)

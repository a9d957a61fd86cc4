"""Floor plans and camera images."""

from base64 import b64decode
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from tests.api import ok, refused
from tests.console.browsing import encoded, picture

EXTENT = {"x": [0, 40], "y": [-5, 15]}


def put(site, content, path="/plan", **more):
    return site.request("PUT", path, {"image": encoded(content), "extent": EXTENT, **more})


def stored(site, path="/plan"):
    return b64decode(ok(site.request("GET", path))["image"])


@pytest.mark.parametrize("format_", ["PNG", "JPEG", "WEBP"])
def test_only_a_pictures_upright_pixels_are_kept(site, format_):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Artist: "a secret"})
    upload = picture((200, 100), format_, exif=exif) + b"<script>a secret</script>"
    answer = ok(put(site, upload, "/sources/cam/image", extent=None))
    assert answer["extent"] == {"x": [0, 100], "y": [0, 200]}
    content = stored(site, "/sources/cam/image")
    assert b"a secret" not in content
    assert (Image.open(BytesIO(content)).size, answer["media_type"]) == (
        (100, 200),
        Image.MIME[format_],
    )


def test_a_large_picture_is_scaled_down_and_keeps_its_coordinates(site):
    answer = ok(put(site, picture((8192, 64)), "/sources/cam/image", extent=None))
    assert answer["extent"]["x"] == [0, 8192]
    assert Image.open(BytesIO(stored(site, "/sources/cam/image"))).size == (4096, 32)


def test_a_scan_in_sixteen_bits_keeps_its_greys(site):
    ok(put(site, picture(mode="I;16", colour=0x8000)))
    assert Image.open(BytesIO(stored(site))).getpixel((0, 0)) == (128, 128, 128)


def test_what_is_no_small_raster_is_refused_and_the_old_plan_stays(site):
    ok(put(site, picture()))
    before = stored(site)
    for content in (b"", b"<svg onload='x'/>", picture()[:80], picture(format_="TIFF")):
        assert "not a whole PNG" in refused(put(site, content), 422)
    assert "pixels" in refused(put(site, picture((6000, 5000), mode="1")), 413)
    assert "8 MiB" in refused(put(site, picture() + bytes(8 << 20)), 413)
    assert refused(put(site, b"", image="abc"), 422).startswith("image: ")
    for extent in (None, {"x": [4, 0], "y": [0, 1]}):
        assert refused(put(site, picture(), extent=extent), 422).startswith("extent: ")
    assert stored(site) == before


def test_an_extent_can_be_changed_alone(site):
    moved = {"extent": {"x": [1, 2], "y": [3, 4]}}
    assert refused(site.request("PUT", "/plan", moved), 422).startswith("image: ")
    ok(put(site, picture()))
    before = stored(site)
    ok(site.request("PUT", "/plan", moved))
    assert [each["extent"] for each in site.items("/pictures")] == [moved["extent"]]
    assert stored(site) == before


def test_pictures_go_when_they_or_their_site_are_deleted(site, tarry):
    [(site_id,)] = tarry.sql("SELECT id FROM sites WHERE name = %s", site.name)
    for path in ("/plan", "/sources/a/image", "/sources/b/image"):
        ok(put(site, picture(), path))
    ok(site.request("DELETE", "/sources/a/image"))
    refused(site.request("GET", "/sources/a/image"), 404)
    assert [each["source"] for each in site.items("/pictures", limit=1)] == [None, "b"]
    ok(site.request("DELETE"))
    assert tarry.sql("SELECT count(*) FROM pictures WHERE site_id = %s", site_id) == [(0,)]

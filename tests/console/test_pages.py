"""The console in Chromium."""

import re
import shlex
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from playwright.sync_api import expect

from tests.api import DAY, IN, SQUARE, Site, at, badged, ok, samples, stay, working_days
from tests.console.browsing import HOSTILE, encoded, picture
from tests.movement.test_rule import QUICK, date, teach
from tests.running import ADMIN_KEY, eventually

PLAN = {"image": encoded(picture()), "extent": {"x": [0, 40], "y": [0, 20]}}


def near(*points):
    return [pytest.approx(point, abs=0.15) for point in points]


def test_a_zone_is_drawn_on_an_uploaded_plan_and_then_reshaped(tab, site):
    page = tab.open(f"/sites/{site.name}")
    tab.press("Floor plan…")
    upload = {"name": "plan.png", "mimeType": "image/png", "buffer": picture()}
    page.get_by_label("File").set_input_files(upload)
    page.get_by_label("x at right").fill("40")
    expect(page.get_by_label("y at top")).to_have_value("20")
    tab.press("Save")
    expect(page.locator("image")).to_be_visible()

    tab.follow("Draw zone")
    page.get_by_label("Name").fill("lobby")
    for corner in ((0.25, 0.25), (0.5, 0.25), (0.5, 0.75)):
        tab.click_picture("Plan", *corner)
    tab.press("Save zone")
    expect(page.locator("a.zone")).to_contain_text("lobby")
    assert ok(site.request("GET", "/zones/lobby"))["polygon"] == near([10, 15], [20, 15], [20, 5])

    site.zone("lobby", polygon=[[10, 15], [20, 15], [20, 5]], grace=7)
    tab.follow("Edit lobby")
    page.locator(".handle").first.hover()
    box = page.locator("image").bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 8, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    tab.press("Save zone")
    expect(page.get_by_role("link", name="Draw zone")).to_be_visible()
    zone = ok(site.request("GET", "/zones/lobby"))
    assert (zone["polygon"], zone["grace"]) == (near([5, 10], [20, 15], [20, 5]), 7)


@pytest.mark.slow
def test_a_tripwire_is_drawn_by_keyboard_on_one_cameras_image(tab, site):
    site.put(units="px")
    for camera in ("door", "hall"):
        ok(site.request("PUT", f"/sources/{camera}/image", {"image": encoded(picture())}))
    page = tab.open(f"/sites/{site.name}?source=hall&draw=1")
    page.get_by_label("Name").fill("gate")
    page.get_by_label("Shape").select_option("line")
    page.get_by_role("application").focus()
    for key in ("Enter", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Name").press("Enter")
    expect(page.locator("a.zone")).to_contain_text("gate")
    zone = ok(site.request("GET", "/zones/gate"))
    assert (zone["sources"], zone["line"]["start"]) == (["hall"], [100, 50])
    assert zone["line"]["end"][0] == 100
    assert zone["line"]["end"][1] > 50


def test_an_alert_arrives_and_is_triaged_while_hostile_text_stays_text(tab, site, make_key):
    site.put(timezone="Asia/Kolkata").usual()
    key = make_key("read", "triage", name="<i>guard", sites=[site.name])
    page = tab.open(f"/sites/{site.name}/alerts", key["key"])
    expect(page.get_by_text("New ones appear here")).to_be_visible()
    site.post(stay(HOSTILE, 0, 30, **{"class": HOSTILE}))
    row = page.locator("li.alert")
    expect(row).to_contain_text(f"track {HOSTILE}")
    expect(row).to_contain_text("14:30:16")

    row.get_by_role("link").click()
    expect(page.locator(".chart path.over")).to_have_attribute("d", re.compile("M"))
    expect(page.locator(".track title")).to_have_text(HOSTILE)
    tab.press("Play")
    expect(page.locator(".time")).to_have_text("14:30:34")
    tab.press("Acknowledge")
    expect(page.locator(".badge", has_text="acknowledged")).to_be_visible()
    tab.press("Close…")
    page.get_by_label("A false alert").check()
    page.get_by_label("Comment").fill(HOSTILE)
    tab.press("Close alert")
    expect(page.locator("dt:text('Comment') + dd")).to_have_text(HOSTILE)
    last = site.feed()[-1]
    assert (last["status"], last["verdict"], last["actor"]) == ("closed", False, key["name"])

    tab.press("Silence…")
    page.get_by_label("Covers").select_option(label=f"track {HOSTILE}")
    tab.press("Silence")
    page.locator("nav").get_by_text("Alerts").click()
    expect(page.locator("b", has_text=f"track {HOSTILE}")).to_be_visible()
    page.get_by_label("Status").select_option("closed")
    expect(row).to_have_count(1)
    with page.expect_download() as download:
        tab.press("Export CSV")
    assert len(download.value.path().read_text().splitlines()) == 2
    assert page.locator("main img, main script, .who i").count() == 0
    tab.press("End now")
    eventually(lambda: not site.items("/silences"))


def test_a_feeds_link_opens_its_alert_after_sign_in_and_the_key_stays_out_of_sight(tab, site):
    site.usual().post(stay("A", 0, 30))
    page = tab.open(f"/alerts/{site.feed()[0]['alert_id']}", "a wrong key")
    expect(page.get_by_role("alert")).to_have_text("Tarry does not know that key.")
    tab.excuse(401)
    tab.sign_in(ADMIN_KEY)
    expect(page.get_by_role("heading", level=1)).to_contain_text("the limit is 15 s")
    assert ADMIN_KEY not in str([tab.requests, page.url, page.context.storage_state()])
    tab.press("Sign out")
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_reading_key_sees_its_own_site_live_and_is_offered_no_change(tab, site, http, make_key):
    site.usual().post(stay("A", 0, 30))
    other = Site(http, f"{site.name}-other").put()
    key = make_key("read", sites=[site.name])
    page = tab.open("/", key["key"])
    expect(page.locator("header option")).to_have_text([site.name])
    expect(page.locator(".count")).to_have_text("0")
    # Ahead of the server's clock, so that it is in view however slow this test is.
    site.post(samples("B", IN, 0, 0, time=(datetime.now(UTC) + timedelta(minutes=4)).isoformat()))
    expect(page.locator(".count")).to_have_text("1")
    expect(page.locator(".track title")).to_have_text("B")
    expect(page.get_by_text(re.compile("Draw zone|Floor plan|Edit|Set-up"))).to_have_count(0)

    page.locator("li.alert a").click()
    expect(page.get_by_role("heading", name="Replay")).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("Ack|Close|Silence"))).to_have_count(0)
    page.goto(f"{tab.url}/#/sites/{other.name}")
    expect(page.get_by_role("alert")).to_contain_text("There is no site")

    ok(http.delete(f"/v1/keys/{key['name']}"))
    tab.press("Try again")
    expect(page.get_by_text("That key no longer works")).to_be_visible()
    tab.excuse(401)


@pytest.mark.slow
def test_a_budget_is_back_tested_before_it_is_saved(tab, site):
    site.zone()
    site.post(working_days(0, 13), history=True)
    site.train(0, 13)
    site.post(badged("lingerer", 14 * DAY + 3600, 600), history=True)
    page = tab.open(f"/sites/{site.name}/zones/z")
    expect(page.locator(".chart")).to_have_count(4)
    stays = page.get_by_role("img", name="Longest stay")
    for _ in range(11):
        stays.press("ArrowRight")
    expect(
        page.get_by_text(re.compile("10:00–11:00 · value 10 min · mean .* threshold"))
    ).to_be_visible()

    page.get_by_role("slider").press("End")
    expect(page.get_by_text(re.compile(r"\d+ alerts? in the 14 days .* against 1"))).to_be_visible()
    expect(stays.locator(".trial")).to_be_attached()
    assert ok(site.request("GET", "/zones/z"))["budget"] is None
    tab.press("Save this budget")
    expect(page.get_by_text("Nothing changes until you save")).to_be_visible()
    assert ok(site.request("GET", "/zones/z"))["budget"] == 30


@pytest.mark.slow
def test_a_site_read_from_files_shows_its_back_test(tab, site):
    site.usual().post(stay("A", 0, 30), history=True)
    site.backtest(0, 0)
    page = tab.open(f"/sites/{site.name}")
    expect(page.locator("li.alert")).to_contain_text("back-test")
    tab.follow("All alerts")
    expect(page.get_by_role("heading", name="Alerts", exact=True)).to_be_visible()
    page.locator("li.alert a").click()
    expect(page.locator(".track title")).to_have_text("A")
    expect(page.get_by_role("button", name="Acknowledge")).to_have_count(0)


@pytest.mark.slow
def test_a_test_alert_is_offered_no_silence_since_none_could_cover_it(tab, site):
    site.zone()
    page = tab.open(f"/alerts/{ok(site.request('POST', '/alerts/test'))['alert_id']}")
    expect(page.get_by_role("button", name="Acknowledge")).to_be_visible()
    expect(page.get_by_role("button", name="Silence…")).to_have_count(0)


@pytest.mark.slow
def test_the_reference_shows_a_cameras_own_payload(tab):
    tab.page.goto(f"{tab.url}/docs#post_frigate")
    expect(tab.page.locator("#post_frigate pre")).to_contain_text("frame_time")


@pytest.mark.slow
def test_an_alert_that_no_camera_saw_lists_its_visits(tab, site):
    site.zone()
    site.rule("limit", "limit", metric="max_duration", limit=15)
    site.post(badged(HOSTILE, 0, 20))
    page = tab.open(f"/alerts/{site.feed()[0]['alert_id']}")
    expect(page.get_by_role("cell")).to_have_text(["09:00:00", HOSTILE, "20 s"])


def test_a_scene_is_trained_and_a_cluster_labelled(tab, site):
    teach(site)
    ok(site.request("PUT", "/rules/moves", QUICK))
    page = tab.open(f"/sites/{site.name}/movement")
    expect(page.get_by_text("Still learning")).to_be_visible()
    tab.press("Train…")
    page.get_by_label("To", exact=True).fill(date(3))
    for _ in ("filled", "left blank"):
        tab.press("Leave out a day")
    page.get_by_label("Leave out").first.fill(date(-2))
    tab.press("Train")
    expect(page.locator(".regions rect").first).to_be_visible()
    [training] = ok(site.request("GET", "/trainings"))["items"]
    assert training["request"]["exclude"] == [date(-2)]

    card = page.locator(".cluster").nth(1)
    expect(card.locator(".trail").first).to_be_attached()
    card.get_by_label("Name").fill(HOSTILE)
    card.get_by_label("Abnormal").check()
    card.get_by_role("button", name="Save").click()
    expect(card.get_by_role("heading")).to_have_text(HOSTILE)
    cluster = ok(site.request("GET", "/movement/clusters/1"))
    assert (cluster["name"], cluster["label"]) == (HOSTILE, "abnormal")


@pytest.mark.slow
def test_a_camera_is_calibrated_by_clicking_pairs(tab, site):
    ok(site.request("PUT", "/plan", PLAN))
    ok(site.request("PUT", "/sources/cam/image", {"image": encoded(picture((800, 400)))}))
    site.source("cam", track_timeout=9)
    page = tab.open(f"/sites/{site.name}/sources/cam")
    for spot in ((0.2, 0.2), (0.8, 0.2), (0.8, 0.7), (0.2, 0.7)):
        tab.click_picture("Camera image", *spot)
        tab.click_picture("Floor plan", *spot)
    tab.press("Save calibration")
    expect(page.get_by_text("Calibration error")).to_be_visible()
    assert ok(site.request("GET", "/sources/cam"))["track_timeout"] == 9

    site.zone(polygon=SQUARE)
    site.post(samples("A", (100, 300), 0), source="cam")
    [track] = ok(site.request("GET", "/tracks", at=at(0)))["items"]
    assert [track["path"][0][1:]] == near([5, 5])


@pytest.mark.slow
def test_a_newcomer_is_led_to_a_command_that_works(tab, site_name, make_key):
    page = tab.open("/", make_key("admin", sites=[site_name])["key"])
    expect(page.get_by_role("heading", name="Welcome to Tarry")).to_be_visible()
    for label, name in (("Site name", site_name), ("Zone name", "lobby"), ("Key name", site_name)):
        page.get_by_label(label).fill(name)
        page.keyboard.press("Enter")
    words = shlex.split(page.locator("pre").inner_text().replace("\\\n", ""))
    _, url, _, authorization, _, content_type, _, body = words
    headers = dict(header.split(": ") for header in (authorization, content_type))
    assert ok(httpx.post(url, headers=headers, content=body, trust_env=False))["accepted"] == 1
    tab.follow("Open the site")
    expect(page.locator("a.zone")).to_contain_text("lobby")


@pytest.mark.slow
def test_a_page_says_when_it_is_stale_and_recovers(tab, site):
    page = tab.open(f"/sites/{site.name}")
    expect(page.get_by_text("0 tracks in view")).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_text("Not up to date")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Not up to date")).to_have_count(0)
    tab.errors[:] = [error for error in tab.errors if "net::ERR" not in error]


@pytest.mark.slow
def test_the_reference_shows_every_route_with_no_key(tab, http):
    page = tab.page
    page.goto(f"{tab.url}/docs#put_zone")
    expect(page.locator("#put_zone")).to_contain_text("Seconds outside that do not end a visit.")
    routes = sum(map(len, ok(http.get("/openapi.json"))["paths"].values()))
    page.locator(".operation").evaluate_all("all => all.forEach(each => each.open = true)")
    expect(page.locator(".operation:has(pre)")).to_have_count(routes)


def test_the_policy_stops_markup_from_strings(tab, http):
    for path in ("/", "/docs", "/console/main.js"):
        policy = http.get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    assert http.get("/console/..%2Fservice.py").status_code == 404
    tab.page.goto(tab.url)
    with pytest.raises(Exception, match="TrustedHTML"):
        tab.page.evaluate("document.body.innerHTML = '<b>markup</b>'")
    eventually(lambda: tab.page.title() and tab.errors)  # So the other tests would see one too.
    tab.errors.clear()

"""The console as a person uses it."""

from base64 import b64encode
from io import BytesIO

from PIL import Image

from tests.running import ADMIN_KEY

HOSTILE = """<img src=x onerror="alert(1)">'"><script>alert(2)</script>&amp;#/?"""


def picture(size=(200, 100), format_="PNG", colour="white", mode="RGB", **options):
    file = BytesIO()
    Image.new(mode, size, colour).save(file, format_, **options)
    return file.getvalue()


def encoded(content):
    return b64encode(content).decode()


class Tab:
    """A browser's page, which notes every error and violation, and every address asked for."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.errors, self.requests = [], []
        page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("dialog", lambda dialog: self.errors.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, address, key=ADMIN_KEY):
        self.page.goto(f"{self.url}/#{address}")
        self.sign_in(key)
        return self.page

    def sign_in(self, key):
        self.page.get_by_label("API key").fill(key)
        self.page.keyboard.press("Enter")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()

    def click_picture(self, plan, across, down):
        """At those shares of the width and height of a plan's picture."""
        image = self.page.get_by_role("application", name=plan).locator("image")
        image.scroll_into_view_if_needed()
        box = image.bounding_box()
        place = (box["x"] + across * box["width"], box["y"] + down * box["height"])
        self.page.mouse.click(*place)
        return place

    def excuse(self, status):
        """The browser logs each refusal as an error, also one that the test has asked for."""
        self.errors[:] = [error for error in self.errors if f"status of {status}" not in error]

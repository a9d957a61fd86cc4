"""Where Chromium is. Run as a program, this installs one if the machine has none."""

import os
import platform
import shutil
import subprocess
import sys


def installed():
    """None leaves it to Playwright, which keeps a browser of its own in the user's cache."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    return os.environ.get("TARRY_CHROMIUM") or next(filter(None, found), None)


def install():
    is_linux_root = sys.platform == "linux" and os.geteuid() == 0
    if is_linux_root and platform.freedesktop_os_release()["ID"] == "debian":
        # A container: Playwright's browser would need the system's libraries installed anyway.
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *arguments], check=True, env=environment)
    else:
        playwright = [sys.executable, "-m", "playwright"]
        subprocess.run([*playwright, "install", "--only-shell", "chromium"], check=True)


if __name__ == "__main__" and not installed():
    install()

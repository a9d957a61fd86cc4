"""Where webhooks may go. Without a list, any admin could aim Tarry at the network that it is in."""

import re

import httpx

from tarry.domain.errors import Invalid

_SETTING = "TARRY_WEBHOOK_TARGETS"

# Only what every parser reads alike: no user, fragment, backslash, space or non-ASCII letter.
_PLAIN_URL = re.compile(
    r"""https?://
        ([a-z0-9_]([a-z0-9_.-]*[a-z0-9])? | \[[0-9a-f:]+\]) (:[1-9][0-9]{0,4})?
        (?P<path>/[\w.~!$&'()*+,=:@/%-]*)?
        (\?[\w.~!$&'()*+,;=:@/?%-]*)?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# What a receiver might take for a step out of the allowed path, after decoding it once or twice.
_CLIMBING = re.compile(r"/\.+(/|$|%)|%(2e|2f|5c|25|3b|[01]|[89a-f]|(?![0-9a-f]{2}))", re.IGNORECASE)


class Targets:
    """Each is a URL, and allows itself and the paths below it. Names are matched, not addresses."""

    def __init__(self, listed: str) -> None:
        self._allowed = []
        for each in listed.replace(",", " ").split():
            url = _parse(each)
            if url is None or url.query:
                raise Invalid(f"{_SETTING}: {each!r} is not like https://siem.example:8443/hooks")
            self._allowed.append(url)

    def check(self, text: str) -> httpx.URL:
        """The URL to send to, as it was read for the check."""
        url = _parse(text)
        if url is None:
            raise Invalid("url: must be plain http or https, with no user, `..`, `#` or spaces.")
        if not any(_is_below(url, allowed) for allowed in self._allowed):
            raise Invalid(f"url: it is not among the targets that {_SETTING} allows on the server.")
        return url


def _parse(text: str) -> httpx.URL | None:
    plain = _PLAIN_URL.fullmatch(text)
    if not plain or _CLIMBING.search(plain["path"] or ""):
        return None
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return None
    return url if (url.port or 0) < 1 << 16 else None


def _is_below(url: httpx.URL, allowed: httpx.URL) -> bool:
    if (url.scheme, url.raw_host, url.port) != (allowed.scheme, allowed.raw_host, allowed.port):
        return False
    return f"{url.path}/".startswith(f"{allowed.path.rstrip('/')}/")

"""How every command reaches the API."""

import re

import httpx

from tarry.domain.errors import Invalid

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def open_http(url: str, key: str | None, timeout_s: float) -> httpx.Client:
    # Checked here, because the error about a malformed header would quote the key.
    if key and not re.fullmatch(r"[ -~]+", key.strip()):
        raise Invalid("The key is malformed: it must be one line of ASCII.")
    try:
        return httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
            timeout=timeout_s,
            # A proxy named in the environment could not reach this machine's loopback.
            trust_env=httpx.URL(url).host not in _LOOPBACK,
            verify=httpx.create_ssl_context(),  # So that SSL_CERT_FILE counts on loopback too.
        )
    except httpx.InvalidURL as error:
        raise Invalid(f"TARRY_URL is malformed: {error}") from None
    except OSError as error:
        raise Invalid(f"SSL_CERT_FILE must name certificates in PEM: {error}") from None

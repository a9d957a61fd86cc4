"""How the commands reach the API."""

import pytest

from tarry.domain.errors import Invalid
from tarry_cli.connection import open_http


def test_a_key_from_a_file_with_windows_line_ends_works():
    with open_http("http://127.0.0.1", "secret\r", 1) as http:
        assert http.headers["Authorization"] == "Bearer secret"


@pytest.mark.parametrize("key", ["secret\nmore", "secret\u2019", " "])
def test_a_malformed_key_is_refused_and_not_quoted(key):
    with pytest.raises(Invalid, match="malformed") as refusal:
        open_http("http://127.0.0.1", key, 1)
    assert "secret" not in str(refusal.value)


def test_a_missing_certificate_file_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(Invalid, match="SSL_CERT_FILE"):
        open_http("https://127.0.0.1", "key", 1)

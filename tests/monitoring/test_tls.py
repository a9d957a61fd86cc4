"""Serving HTTPS."""

import subprocess

import httpx
import pytest

from tarry.domain.errors import Invalid, Refusal
from tarry_cli.client import Client
from tarry_cli.stack import env_file
from tarry_cli.tls import Certificate
from tests.running import TARRY
from tests.stack.processes import running


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tls")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for arguments in (
        f"{new} -subj /CN=authority -keyout ca.key -out ca.pem",
        f"{new} -subj /CN=tarry -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key "
        "-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:*.example,DNS:localhost",
        "pkey -in key.pem -aes128 -passout pass:word -out locked.pem",
        "x509 -in ca.pem -key ca.key -days -1 -out expired.pem",
    ):
        subprocess.run(["openssl", *arguments.split()], cwd=directory, check=True)
    return directory


@pytest.mark.parametrize(
    ("chain", "key", "cause"),
    [
        ("cert.pem", None, "together"),
        ("none.pem", "key.pem", "--tls-cert: cannot read .*none.pem: No such file"),
        ("cert.pem", "none.pem", "--tls-key: cannot read .*none.pem: No such file"),
        ("key.pem", "cert.pem", "key.pem holds no certificate"),
        ("cert.pem", "ca.key", "ca.key is not the private key of"),
        ("cert.pem", "locked.pem", "has a passphrase"),
        ("expired.pem", "ca.key", "certificate has expired"),
    ],
)
def test_a_bad_certificate_is_explained(files, chain, key, cause):
    with pytest.raises(Invalid, match=cause):
        Certificate.given(files / chain, key and files / key)


@pytest.mark.slow
def test_up_serves_https_under_a_name_that_the_certificate_has(files, tmp_path, monkeypatch):
    for name in ("TARRY_DATABASE_URL", "TARRY_BROKER_URL", "TARRY_ADMIN_KEY"):
        monkeypatch.delenv(name, raising=False)
    tls = ["--tls-cert", files / "cert.pem", "--tls-key", files / "key.pem"]
    with running([*TARRY, "up", "--data-dir", tmp_path, "--port", "0", *tls]) as up:
        said = up.stdout.readline()
        url = env_file.read(tmp_path / env_file.NAME)["TARRY_URL"]
        assert url.startswith("https://localhost:")
        assert url in said
        key = env_file.read(tmp_path / env_file.NAME)["TARRY_ADMIN_KEY"]
        with Client(url, key) as client, pytest.raises(Refusal, match="CERTIFICATE_VERIFY_FAILED"):
            client.call("GET", "/me")
        monkeypatch.setenv("SSL_CERT_FILE", str(files / "ca.pem"))
        with Client(url, key) as client:
            assert client.call("GET", "/me")["name"] == "admin"
        with pytest.raises(httpx.TransportError):
            httpx.get(url.replace("https", "http"), trust_env=False)

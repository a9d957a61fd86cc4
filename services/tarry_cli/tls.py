"""A server's certificate, checked before anything starts."""

import ssl
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from tarry.domain.errors import Invalid


class Certificate(NamedTuple):
    chain: Path
    key: Path

    @classmethod
    def given(cls, chain: Path | None, key: Path | None) -> Self | None:
        if not (chain or key):
            return None
        if not (chain and key):
            raise Invalid("Give --tls-cert and --tls-key together.")
        certificate = cls(chain.absolute(), key.absolute())
        certificate._as_a_client_sees_it()
        return certificate

    def context(self) -> ssl.SSLContext:
        def refuse_password() -> str:
            raise Invalid(f"--tls-key: {self.key} has a passphrase. `openssl pkey` removes it.")

        self._trusting()
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self.chain, self.key, refuse_password)
        except ssl.SSLError as error:
            if error.reason == "EE_KEY_TOO_SMALL":
                raise Invalid(f"--tls-cert: the key of {self.chain} is too short.") from None
            raise Invalid(
                f"--tls-key: {self.key} is not the private key of {self.chain}, in PEM."
            ) from None
        except OSError as error:
            raise Invalid(f"--tls-key: cannot read {self.key}: {error.strerror}.") from None
        return context

    def name_for(self, host: str) -> str:
        """`host` if the certificate is for it, or else a name that a client will accept."""
        listed = self._as_a_client_sees_it().get("subjectAltName", ())
        names = [name for kind, name in listed if kind in ("DNS", "IP Address") and "*" not in name]
        return host if host in names or not names else str(names[0])

    def _trusting(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            context.load_verify_locations(self.chain)
        except ssl.SSLError:
            raise Invalid(f"--tls-cert: {self.chain} holds no certificate in PEM.") from None
        except OSError as error:
            raise Invalid(f"--tls-cert: cannot read {self.chain}: {error.strerror}.") from None
        return context

    def _as_a_client_sees_it(self) -> Any:
        """By a handshake in memory, so that dates and purpose are judged as clients will."""
        there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
        server = self.context().wrap_bio(there, back, server_side=True)
        client = self._trusting().wrap_bio(back, there)
        try:
            for side in (client, server) * 3:
                with suppress(ssl.SSLWantReadError):
                    side.do_handshake()
        except ssl.SSLError as error:
            cause = getattr(error, "verify_message", error.reason)
            raise Invalid(f"--tls-cert: clients would refuse {self.chain}: {cause}.") from None
        return client.getpeercert()

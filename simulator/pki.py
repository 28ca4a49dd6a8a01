"""A throwaway certificate authority, and the kubeconfigs that trust it."""

import base64
import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID

YEAR = timedelta(days=365)


class KeyPair(NamedTuple):
    """Both in PEM."""

    certificate: str
    key: str


class Authority:
    def __init__(self, name: str = "kubernetes") -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _subject(name)
        signs = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        constraints = x509.BasicConstraints(ca=True, path_length=None)
        self.certificate = self._sign(self._name, self._key.public_key(), None, constraints, signs)

    def issue(
        self,
        name: str,
        *,
        groups: Iterable[str] = (),
        hosts: Iterable[str] = (),
        expires: datetime | None = None,
    ) -> KeyPair:
        """A server's certificate when it has hosts, else a client's."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = [_alternative_name(host) for host in hosts]
        extensions = [x509.SubjectAlternativeName(names)] if names else []
        private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        return KeyPair(
            self._sign(_subject(name, groups), key.public_key(), expires, *extensions), private.decode()
        )

    def _sign(
        self,
        subject: x509.Name,
        public: ec.EllipticCurvePublicKey,
        expires: datetime | None,
        *more: x509.ExtensionType,
    ) -> str:
        now = datetime.now(UTC)
        expires = expires or now + YEAR
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        builder = x509.CertificateBuilder(self._name, subject, public, x509.random_serial_number())
        builder = builder.not_valid_before(min(expires, now) - YEAR).not_valid_after(expires)
        for extension in (x509.SubjectKeyIdentifier.from_public_key(public), issuer, *more):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM).decode()


def kubeconfig(
    server: str, authority: Authority, login: KeyPair | str, *, cluster: str, user: str, namespace: str = ""
) -> dict[str, Any]:
    """One context, named user@cluster. The login is a client certificate or a token."""
    if isinstance(login, str):
        credentials = {"token": login}
    else:
        credentials = {
            "client-certificate-data": encoded(login.certificate),
            "client-key-data": encoded(login.key),
        }
    context = {"cluster": cluster, "user": user} | ({"namespace": namespace} if namespace else {})
    place = {"server": server, "certificate-authority-data": encoded(authority.certificate)}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": cluster, "cluster": place}],
        "users": [{"name": user, "user": credentials}],
        "contexts": [{"name": f"{user}@{cluster}", "context": context}],
        "current-context": f"{user}@{cluster}",
    }


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _subject(name: str, groups: Iterable[str] = ()) -> x509.Name:
    organisations = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([*organisations, x509.NameAttribute(NameOID.COMMON_NAME, name)])


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)

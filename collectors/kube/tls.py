"""TLS contexts from keys that are only in memory."""

import contextlib
import os
import ssl
from collections.abc import Iterator

from collectors.kube.context import Profile
from collectors.kube.errors import NoLogin


def tls_context(profile: Profile, certificate: bytes, key: bytes) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # As in Go, any certificate of the bundle is an anchor, whether or not it is a root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if profile.server.ca:
            context.load_verify_locations(cadata=profile.server.ca.decode("ascii", "ignore"))
        elif profile.server.insecure_skip_tls_verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        else:
            context.load_default_certs()
    except (ssl.SSLError, ValueError):
        raise NoLogin(f"The certificate authority of {profile.context} is not a PEM certificate.") from None
    if certificate or key:
        try:
            with unnamed(certificate) as certificate_path, unnamed(key) as key_path:
                # Given no password, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(certificate_path, key_path, password=b"")
        except OSError:
            raise NoLogin(
                f"The client certificate and key of {profile.context} are not an unencrypted PEM pair."
            ) from None
    return context


@contextlib.contextmanager
def unnamed(content: bytes) -> Iterator[str]:
    """The ssl module reads keys only by path. This path leads to no file on any disk."""
    if hasattr(os, "memfd_create"):
        readable = os.memfd_create("stallwatch")
        os.pwrite(readable, content, 0)
    else:
        readable, writable = os.pipe()
        os.set_blocking(writable, False)
        os.write(writable, content)
        os.close(writable)
    try:
        yield f"/dev/fd/{readable}"
    finally:
        os.close(readable)

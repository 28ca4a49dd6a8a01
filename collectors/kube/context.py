"""What one kubeconfig context says about a server and a user."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from collectors.options import Address


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """An exec credential plugin."""

    command: tuple[str, ...] = field(repr=False)
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    api_version: str = ""
    wants_cluster: bool = False
    install_hint: str = ""
    # The cluster's `client.authentication.k8s.io/exec` extension.
    cluster_config: object = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class Profile:
    context: str
    server: str
    user: str = ""
    namespace: str = ""
    # The Secret that it came from, as namespace/name.
    secret: str = ""
    ca: bytes = field(default=b"", repr=False)
    insecure: bool = False
    tls_name: str = ""
    proxy: str = field(default="", repr=False)
    certificate: bytes = field(default=b"", repr=False)
    key: bytes = field(default=b"", repr=False)
    token: str = field(default="", repr=False)
    token_file: Path | None = None
    basic: str = field(default="", repr=False)
    plugin: Plugin | None = None
    impersonation: tuple[tuple[str, str], ...] = ()

    @property
    def tls(self) -> bool:
        return self.server.startswith("https:")

    @property
    def address(self) -> Address:
        parts = urlsplit(self.server)
        return parts.hostname or "", parts.port or (443 if self.tls else 80)


def host_port(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

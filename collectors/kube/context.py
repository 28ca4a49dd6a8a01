"""What one kubeconfig context says about a server and a user."""

from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct, field

from collectors.options import Address


class _Entry(Struct, frozen=True, omit_defaults=True, rename="kebab"):
    """It is encoded as a kubeconfig has it, for kubectl or a plugin to read."""

    def __repr__(self) -> str:
        """Nearly any field can hold a secret."""
        return f"{type(self).__name__}(...)"


class Server(_Entry, frozen=True):
    url: str = field(name="server")
    ca: bytes = field(default=b"", name="certificate-authority-data")
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    # Only the one that is meant for an exec plugin.
    extensions: tuple[dict[str, Any], ...] = ()

    @property
    def tls(self) -> bool:
        return self.url.startswith("https:")

    @property
    def address(self) -> Address:
        parts = urlsplit(self.url)
        return parts.hostname or "", parts.port or (443 if self.tls else 80)


class Plugin(_Entry, frozen=True, rename="camel"):
    command: str
    args: list[str]
    env: list[dict[str, str]]
    api_version: str
    provide_cluster_info: bool
    install_hint: str
    interactive_mode: str


class User(_Entry, frozen=True):
    certificate: bytes = field(default=b"", name="client-certificate-data")
    key: bytes = field(default=b"", name="client-key-data")
    token: str = ""
    token_file: str = field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    plugin: Plugin | None = field(default=None, name="exec")
    as_user: str = field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}

    @property
    def impersonation(self) -> tuple[tuple[str, str], ...]:
        values = {"User": [self.as_user], "Uid": [self.as_uid], "Group": self.as_groups}
        values |= {f"Extra-{quote(key, safe='')}": extra for key, extra in self.as_user_extra.items()}
        return tuple((f"Impersonate-{name}", value) for name in values for value in values[name] if value)


class Profile(Struct, frozen=True):
    context: str
    server: Server
    user: User = User()
    user_name: str = ""
    namespace: str = ""
    # The Secret that it came from, as namespace/name.
    secret: str = ""

    @property
    def origin(self) -> str:
        return f"the Secret {self.secret}" if self.secret else f"the context {self.context}"


def host_port(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

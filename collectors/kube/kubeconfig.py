"""Reads kubeconfigs by kubectl's rules. It never writes one."""

import base64
import os
import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from collectors.errors import UserError
from collectors.kube.context import Plugin, Profile, Server, User, host_port
from collectors.kube.credentials import Credentials
from diagnosis.text.format import listed
from diagnosis.text.sanitize import one_line

# Keys with which a kubeconfig makes its reader run a program or open a file.
ACTIVE_KEYS = (
    "exec",
    "auth-provider",
    "tokenFile",
    "client-key",
    "client-certificate",
    "certificate-authority",
)
# Each level of nesting takes one such mark. Cluster API's kubeconfigs have about forty.
MOST_SECRET_MARKS = 1000
_ALIAS = re.compile(rb"""(?<![\w"'])\*""")
LOG_IN = " Log in to the cluster first."
EXEC_EXTENSION = "client.authentication.k8s.io/exec"
SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """As in kubectl, a name that looks like a date, a lone = and a value with an unknown tag are text."""


for _tag in ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value", None):
    _Loader.add_constructor(_tag, _Loader.construct_scalar)


@dataclass(frozen=True)
class _Entry:
    """A mapping, with the folder that its relative paths start from. A value of the wrong form is absent."""

    values: dict[str, Any] = field(default_factory=dict, repr=False)
    folder: Path = Path()

    def text(self, key: str) -> str:
        return _text(self.values.get(key))

    def flag(self, key: str) -> bool:
        return self.text(key).lower() == "true"

    def texts(self, key: str) -> list[str]:
        return list(map(_text, _list(self.values.get(key))))

    def entry(self, key: str) -> "_Entry":
        return _Entry(_mapping(self.values.get(key)), self.folder)

    def entries(self, key: str) -> list["_Entry"]:
        return [_Entry(_mapping(item), self.folder) for item in _list(self.values.get(key))]

    def path(self, key: str) -> Path | None:
        return self.folder / self.text(key) if self.text(key) else None

    def content(self, key: str) -> bytes:
        """From `<key>-data`, or else from the file that `<key>` names."""
        if data := self.text(f"{key}-data"):
            try:
                return base64.b64decode("".join(data.split()), validate=True)
            except ValueError:
                raise UserError(f"The kubeconfig's {key}-data is not base64.") from None
        path = self.path(key)
        try:
            return path.read_bytes() if path else b""
        except OSError as error:
            raise UserError(f"Cannot read the kubeconfig's {key} {path}: {error.strerror}.") from None


class Kubeconfig:
    """One or more files, merged so that the first to name a thing wins."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.current = ""
        # False when it came through a pipe, which can be read only once.
        self.rereadable = True
        # Why a context that the user can see in the file may be missing.
        self._unread = ""
        self._entries: dict[str, dict[str, _Entry]] = {"cluster": {}, "user": {}, "context": {}}

    @classmethod
    def load(cls, given: str | None) -> "Kubeconfig":
        """Takes a path or a list of paths, else KUBECONFIG, else ~/.kube/config, else a pod's service account."""
        chosen = given or os.environ.get("KUBECONFIG")
        wanted = chosen or "~/.kube/config"
        paths = [Path(os.path.expanduser(path)) for path in dict.fromkeys(wanted.split(os.pathsep)) if path]
        present = [path for path in paths if os.path.exists(path)]
        if not (present or chosen) and (entries := _service_account()):
            config = cls("the pod's service account")
            for section, values in entries.items():
                config._entries[section]["in-cluster"] = _Entry(values, SERVICE_ACCOUNT)
            return config
        if not present:
            raise UserError(
                f"There is no kubeconfig at {listed(map(str, paths))}. Pass the management cluster's kubeconfig with "
                "--kubeconfig or KUBECONFIG, or try `stallwatch demo`."
            )
        config = cls(listed(map(str, present)))
        config.rereadable = all(path.is_file() for path in present)
        for path in present:
            try:
                content = path.read_bytes()
            except OSError as error:
                raise UserError(f"Cannot read the kubeconfig {path}: {error.strerror}.") from None
            config._merge(content, str(path), path.absolute().parent)
        return config

    def _merge(self, content: bytes, origin: str, folder: Path) -> None:
        values, has_more = _parse(content, origin)
        document = _Entry(values, folder)
        if has_more:
            self._unread = (
                f" Like kubectl, stallwatch reads only the first YAML document of {origin}. "
                "Put each in a file of its own, and list the files in KUBECONFIG."
            )
        self.current = self.current or document.text("current-context")
        for section, entries in self._entries.items():
            for item in document.entries(f"{section}s"):
                entries.setdefault(item.text("name"), item.entry(section))

    def profile(self, name: str | None = None, *, secret: str = "") -> Profile:
        name = self.context_name(name)
        context = self._entries["context"][name]
        cluster = self._entries["cluster"].get(context.text("cluster"))
        if cluster is None or not cluster.text("server"):
            raise UserError(f"The context {one_line(name)} in {self.origin} names no cluster with a server.")
        user = self._entries["user"].get(context.text("user"), _Entry())
        if secret:
            _refuse_active_keys(secret, cluster, user)
        server = _server(cluster, self.origin, trusted=not secret)
        user_name = one_line(context.text("user"))
        return Profile(one_line(name), server, _user(user), user_name, context.text("namespace"), secret)

    @property
    def contexts(self) -> list[str]:
        return list(self._entries["context"])

    def context_name(self, name: str | None) -> str:
        names = self.contexts
        if not names:
            raise UserError(f"The kubeconfig {self.origin} has no context.{self._unread or LOG_IN}")
        name = name or self.current or (names[0] if len(names) == 1 else "")
        if name in names:
            return name
        known = one_line(listed(names, 8))
        if not name:
            raise UserError(f"{self.origin} has no current context. Pass --context with one of {known}.")
        near = one_line(" or ".join(get_close_matches(name, names)))
        hint = f"Did you mean {near}?" if near else f"It has {known}."
        raise UserError(f"There is no context {one_line(name)} in {self.origin}. {hint}{self._unread}")


def context_names(given: str | None) -> list[str]:
    """For shell completion, which has nowhere to report an error."""
    try:
        return Kubeconfig.load(given).contexts
    except UserError:
        return []


def load_credentials(config: Kubeconfig, given: str | None, context: str | None) -> Credentials:
    """Credentials that follow one context of the files, whatever `kubectl config use-context` does later."""
    name = config.context_name(context)
    first = config.profile(name)

    async def reload() -> Profile:
        profile = Kubeconfig.load(given).profile(name)
        # The new login is for another server, and our data is of the old one.
        return profile if profile.server.url == first.server.url else first

    return Credentials(first, reload if config.rereadable else None)


def profile_from_secret(content: bytes, secret: str) -> Profile:
    """Takes a kubeconfig as mere data: whoever can write the Secret must gain nothing on this machine."""
    config = Kubeconfig(f"the Secret {secret}")
    # Deep nesting would overflow the parser's stack, and aliases can multiply without end.
    if sum(map(content.count, b"[{-:?")) > MOST_SECRET_MARKS or _ALIAS.search(content):
        raise UserError(
            f"The kubeconfig in the Secret {secret} is refused: it is too large, or uses YAML aliases."
        )
    config._merge(content, config.origin, Path())
    return config.profile(secret=secret)


def _refuse_active_keys(secret: str, *entries: _Entry) -> None:
    if found := [key for key in ACTIVE_KEYS for entry in entries if entry.values.get(key)]:
        raise UserError(
            f"The kubeconfig in the Secret {secret} is refused: it uses {listed(found)}. A kubeconfig from "
            "a Secret may not run programs or read local files. Use --workload-context instead."
        )


def _parse(content: bytes, origin: str) -> tuple[dict[str, Any], bool]:
    """The first document, which is all that kubectl reads, and whether another one follows."""
    documents = yaml.load_all(content, _Loader)
    try:
        document = next(documents, None)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        # The parser's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise UserError(f"The kubeconfig in {origin} is not valid YAML{where}.") from None
    if document is not None and not isinstance(document, dict):
        raise UserError(f"There is no kubeconfig in {origin}: it has no clusters, users or contexts.")
    try:
        return document or {}, any(documents)
    except (yaml.YAMLError, RecursionError, ValueError):
        return document or {}, True


def _server_url(server: str, origin: str) -> str:
    try:
        parts = urlsplit(server if "://" in server else f"https://{server}")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and server.isprintable():
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise UserError(f"The server {one_line(server, 100)} in {origin} is not a URL like https://host:6443.")


def _server(cluster: _Entry, origin: str, *, trusted: bool) -> Server:
    url, ca = _server_url(cluster.text("server"), origin), cluster.content("certificate-authority")
    extensions = (
        each.values for each in cluster.entries("extensions") if each.text("name") == EXEC_EXTENSION
    )
    return Server(
        url,
        ca,
        insecure_skip_tls_verify=trusted and not ca and cluster.flag("insecure-skip-tls-verify"),
        tls_server_name=cluster.text("tls-server-name"),
        proxy_url=cluster.text("proxy-url"),
        extensions=tuple(extensions)[:1] if trusted else (),
    )


def _user(user: _Entry) -> User:
    extra = user.entry("as-user-extra")
    return User(
        certificate=user.content("client-certificate"),
        key=user.content("client-key"),
        token=(user.text("token") or user.entry("auth-provider").entry("config").text("id-token")).strip(),
        token_file=str(user.path("tokenFile") or ""),
        username=user.text("username"),
        password=user.text("password") if user.text("username") else "",
        plugin=_plugin(user.entry("exec")),
        as_user=user.text("as"),
        as_uid=user.text("as-uid"),
        as_groups=user.texts("as-groups"),
        as_user_extra={str(key): extra.texts(key) for key in extra.values},
    )


def _plugin(spec: _Entry) -> Plugin | None:
    if not (command := spec.text("command")):
        return None
    return Plugin(
        command=str(spec.path("command")) if os.sep in command else command,
        args=spec.texts("args"),
        env=[{"name": each.text("name"), "value": each.text("value")} for each in spec.entries("env")],
        api_version=spec.text("apiVersion"),
        provide_cluster_info=spec.flag("provideClusterInfo"),
        install_hint=spec.text("installHint"),
        interactive_mode="IfAvailable",
    )


def _service_account() -> dict[str, dict[str, str]]:
    """Empty outside a pod. It names the token's file, which the kubelet rewrites before the token expires."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "")
    if not (host and port.isdecimal() and (SERVICE_ACCOUNT / "token").exists()):
        return {}
    file = SERVICE_ACCOUNT / "namespace"
    namespace = file.read_text().strip() if file.exists() else ""
    return {
        "cluster": {"server": host_port((host, int(port))), "certificate-authority": "ca.crt"},
        "user": {"tokenFile": "token"},
        "context": {"cluster": "in-cluster", "user": "in-cluster", "namespace": namespace},
    }


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else ""


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []

"""Reads etcd's members, health and alarms by pod exec, for when there is no SSH to the node."""

import asyncio
from urllib.parse import urlsplit

from collectors.errors import Unavailable
from collectors.kube import sdk
from collectors.kube.client import Reader
from collectors.kube.dial import is_loopback
from collectors.kube.errors import ApiError
from collectors.kube.sdk_allowlist import EtcdCommand, EtcdLogin
from collectors.live.pods import FetchedPod, pod_path
from collectors.ssh import parsing
from diagnosis.model.probes import Etcd
from diagnosis.text.sanitize import one_line

_ANY_ADDRESS = {"//0.0.0.0:": "//127.0.0.1:", "//[::]:": "//[::1]:"}


async def read_etcd(reader: Reader, node: str) -> Etcd:
    """Exec needs a working API server and kubelet, so its failure is an error and never a verdict on etcd."""
    connection = reader.connection
    if connection.read_only:
        raise Unavailable("A read-only session opens no pod exec. Reading etcd then needs SSH.")
    try:
        login = await etcd_login(reader, node)
        # Alone first, so that a refusal is one line in somebody's audit log and not four.
        health = await sdk.etcdctl(connection, node, login, EtcdCommand.HEALTH)
        rest = (EtcdCommand.MEMBERS, EtcdCommand.CLUSTER_HEALTH, EtcdCommand.ALARMS)
        members, cluster, alarms = await asyncio.gather(
            *(sdk.etcdctl(connection, node, login, command) for command in rest)
        )
    except ApiError as error:
        if error.status == 403 and 'resource "pods/exec"' in error.message:
            needed = "`get` and `create` on pods/exec in kube-system"
            raise Unavailable(f"Reading etcd without SSH needs {needed}.") from None
        raise Unavailable(f"Cannot exec in the pod kube-system/etcd-{node} ({error}).") from None
    if etcd := parsing.etcd(health.text, members.stdout, cluster.text, alarms.text):
        return etcd
    raise Unavailable(f"etcdctl failed in the pod etcd-{node}: {one_line(health.text.strip(), 200)}")


async def etcd_login(reader: Reader, node: str) -> EtcdLogin:
    pod = await reader.read(pod_path("kube-system", f"etcd-{node}"), FetchedPod)
    return login_from(
        [word for c in pod.spec.containers if c.name == "etcd" for word in (*c.command, *c.args)]
    )


def login_from(etcd_command: list[str]) -> EtcdLogin:
    """With an IPv6 address etcd listens on ::1 and not on 127.0.0.1, and its certificates can be elsewhere."""
    flags, usual = dict(word.split("=", 1) for word in etcd_command if "=" in word), EtcdLogin()
    listened = flags.get("--listen-client-urls", usual.endpoint)
    for every, local in _ANY_ADDRESS.items():
        listened = listened.replace(every, local)
    urls = listened.split(",")
    try:
        endpoint = next((url for url in urls if is_loopback(urlsplit(url).hostname or "")), urls[0])
    except ValueError:
        raise Unavailable("The etcd pod's --listen-client-urls is not a list of URLs.") from None
    return EtcdLogin(
        endpoint,
        flags.get("--trusted-ca-file", usual.ca_file),
        flags.get("--cert-file", usual.certificate_file),
        flags.get("--key-file", usual.key_file),
    )

"""Every command that the collector can run on a node. All of them only read."""

import shlex
from collections.abc import Mapping
from enum import Enum

CLOUD_INIT_LOG = "/var/log/cloud-init-output.log"
# Under Ignition there is no cloud-init, and kubeadm runs in this unit.
KUBEADM_UNIT = "/etc/systemd/system/kubeadm.service"

_ETCDCTL = (
    "crictl exec {container} etcdctl --endpoints={endpoint}"
    " --cacert=/etc/kubernetes/pki/etcd/ca.crt --cert=/etc/kubernetes/pki/etcd/server.crt"
    " --key=/etc/kubernetes/pki/etcd/server.key --command-timeout=3s"
)
_JOURNAL = "journalctl -u {unit} --no-pager -q -o short-iso"

# With no terminal there is no hangup signal, and a quiet `tail` would outlive us. So a watcher waits
# for sshd to close standard input, which it does however we end, and then ends the session.
GUARD = "exec 3<&0; (read -r _ <&3; kill -s TERM -- -$$ || kill $$) >/dev/null 2>&1 & exec "


class Reading(Enum):
    """A leading # asks for root."""

    SUDO_CHECK = "# true"
    FILE_SIZE = "# stat -L -c %s {path}"
    FILE_PIECE = "# tail -c {start} {path} | head -c {length}"
    FILE_REST = "# tail -c {start} {path}"
    # Its notices of rotation share the stream, since only their place in it tells where a file began.
    FILE_FOLLOW = "# tail -c {start} -F {path} 2>&1"
    # A node that has run for a year can hold gigabytes, and may be short of CPU just now.
    JOURNAL = f"# {_JOURNAL} --show-cursor -n 1000000"
    JOURNAL_AFTER = f"# {_JOURNAL} --show-cursor --after-cursor {{cursor}}"
    JOURNAL_FOLLOW = f"# {_JOURNAL} -f --no-tail"
    JOURNAL_FOLLOW_AFTER = f"# {_JOURNAL} -f --no-tail --after-cursor {{cursor}}"
    CONTAINERS = "# crictl ps -a -o json"
    CONTAINERS_TABLE = "# crictl ps -a"
    CONTAINER_LOG = "# crictl logs --tail=200 {container} 2>&1"
    CONTAINER_LOG_SINCE = "# crictl logs --tail=500 --timestamps --since={since} {container} 2>&1"
    IMAGES = "# crictl images -o json"
    IMAGES_TABLE = "# crictl images"
    STATS = "# crictl stats -o json"
    STATS_TABLE = "# crictl stats"
    ETCD_MEMBERS = f"# {_ETCDCTL} member list -w json"
    ETCD_HEALTH = f"# {_ETCDCTL} endpoint health -w json"
    ETCD_CLUSTER_HEALTH = f"# {_ETCDCTL} endpoint health --cluster -w json"
    ETCD_ALARMS = f"# {_ETCDCTL} alarm list"
    # Some images leave sbin off an ordinary user's path.
    ADDRESSES = "ip addr || /sbin/ip addr"
    LOAD = "cat /proc/loadavg /proc/meminfo; nproc"
    # Ping is off on Supervisor VMs, and bash is the one client that every image has.
    CONNECT = "timeout 3 bash -c 'TIMEFORMAT=%R; time : <>\"/dev/tcp/$0/$1\"' {address} {port}"

    @property
    def program(self) -> str:
        return self.value.removeprefix("# ").split()[0]

    def line(self, values: Mapping[str, object], *, sudo: bool) -> str:
        """Each value becomes one quoted word. One that a program could take for an option is refused."""
        words = {name: str(value) for name, value in values.items()}
        for name, word in words.items():
            if not word or word.startswith("-") or not word.isprintable():
                raise ValueError(f"{word!r} cannot be used as a {name}")
        root = "sudo -n " if sudo and self.value.startswith("# ") else ""
        return root + self.value.removeprefix("# ").format_map({n: shlex.quote(w) for n, w in words.items()})

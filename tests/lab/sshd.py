"""Real OpenSSH servers: a plain one, which serves as a jump host, and one that is a simulated node.

    key = Key(tmp_path / "id")                       # key.path, and key.private for the Secret
    node = SimulatedNode("shop-cp-x7k2p", "127.0.0.1")
    with NodeSshd(node, tmp_path / "node", key) as sshd:
        SshOptions(user=sshd.user, port=sshd.port, key=key.path)

A node listens on its own address if that is on loopback, and otherwise on 127.0.0.1. Give several
nodes one `port` and addresses of a lab Subnet, and no redirect is needed. The node's `on_stop` is
called on another thread.
"""

import contextlib
import getpass
import os
import shlex
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

import psutil
import pytest

from simulator.ssh.node import Log, SimulatedNode
from tests.lab.install import program
from tests.lab.process import Process, free_port
from tests.lab.sshd_programs import StandIns

IS_ROOT = os.geteuid() == 0

# As root, sshd insists on an account and a folder of its own. It gets them in a private mount
# namespace, and with them the two accounts of Tanzu nodes.
_PRIVATE_MOUNTS = (
    'mount --bind "$0/passwd" /etc/passwd && mount --rbind /var/tmp "$0/var/tmp"'
    ' && mount --rbind "$0/var" /var && exec "$@"'
)


class Key:
    def __init__(self, path: Path, passphrase: str = "") -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        command = [program("ssh-keygen"), "-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        self.private = path.read_bytes()
        self.public = " ".join(Path(f"{path}.pub").read_text().split()[:2])


class Sshd:
    # An ordinary user's sshd can let in nobody else. Root's also takes vmware-system-user and capv.
    user = getpass.getuser()

    def __init__(self, folder: Path, *keys: Key, host: str = "127.0.0.1", port: int | None = None) -> None:
        self.folder = folder
        self.host = host
        self.port = port or free_port(host)
        self.settings: list[str] = []
        self._process: Process | None = None
        self.host_key = Key(folder / "host-key")
        (folder / "sshd.log").touch()
        self.authorize(*keys)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_) -> None:
        self.stop()

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port

    @property
    def hop(self) -> str:
        """As -J takes it."""
        return f"{self.user}@{self.host}:{self.port}"

    @property
    def known_hosts_line(self) -> str:
        return f"[{self.host}]:{self.port} {self.host_key.public}\n"

    @property
    def log(self) -> str:
        return (self.folder / "sshd.log").read_text(errors="replace")

    @property
    def logins(self) -> int:
        return self.log.count("Accepted publickey")

    @property
    def connections(self) -> int:
        """Of clients that got as far as to log in or to be refused."""
        return self.logins + self.log.count(" authenticating user ") + self.log.count("Invalid user ")

    def authorize(self, *keys: Key) -> None:
        (self.folder / "authorized_keys").write_text("".join(f"{key.public}\n" for key in keys))

    def change_host_key(self) -> None:
        """Takes effect at the next start."""
        self.host_key.path.unlink()
        self.host_key = Key(self.host_key.path)

    def start(self) -> None:
        if self._process:
            return
        (self.folder / "sshd_config").write_text("\n".join(self._configuration()) + "\n")
        command = [*self._wrapper(), program("sshd"), "-D", "-e", "-f", self.folder / "sshd_config"]
        started = self.log.count("Server listening")
        self._process = Process(command, self.folder / "sshd.log")
        self._process.wait_until(lambda: self.log.count("Server listening") > started, "sshd to listen")

    def stop(self) -> None:
        """As a power cut does: its sessions end too."""
        if self._process:
            sessions = self.descendants()
            self._process.stop()
            self._process = None
            _kill(sessions)

    def drop_connections(self) -> None:
        _kill([child for child in self.descendants() if _name(child).startswith("sshd-")])

    def descendants(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self._process.pid).children(recursive=True) if self._process else []
        return []

    def _configuration(self) -> list[str]:
        return [
            *self.settings,
            f"ListenAddress {self.host}:{self.port}",
            f'HostKey "{self.host_key.path}"',
            f'AuthorizedKeysFile "{self.folder}/authorized_keys"',
            "PidFile none",
            "StrictModes no",
            "PermitRootLogin yes",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            "PerSourcePenalties no",
            "PermitUserRC no",
            "MaxStartups 100",
        ]

    def _wrapper(self) -> list[object]:
        if not IS_ROOT:
            return []
        if not _can_unshare():
            pytest.skip("As root, the lab's sshd needs `unshare -m`. Run the tests as an ordinary user.")
        for name in ("empty", "tmp"):
            (self.folder / "var" / name).mkdir(0o755, parents=True, exist_ok=True)
        users = (self.user, "vmware-system-user", "capv")
        accounts = [f"{user}:*:0:0::{self.folder}:/bin/sh\n" for user in users]
        (self.folder / "passwd").write_text("".join(accounts) + "sshd:*:74:74::/var/empty:/bin/false\n")
        return ["unshare", "-m", "sh", "-c", _PRIVATE_MOUNTS, self.folder]


class _MirroredLog(Log):
    """Passes on what it holds, and each later write."""

    def __init__(self, data: bytearray, append: Callable[[bytes], None]) -> None:
        self.data = data
        self._append = append
        if data:
            append(bytes(data))

    def write(self, *lines: str) -> None:
        size = len(self.data)
        super().write(*lines)
        self._append(bytes(self.data[size:]))


class NodeSshd(Sshd):
    """The shell, tail and stat are real. sudo, crictl, journalctl and ip answer from the simulated node."""

    def __init__(self, node: SimulatedNode, folder: Path, *keys: Key, port: int | None = None) -> None:
        host = node.address if node.address.startswith("127.") else "127.0.0.1"
        super().__init__(folder, *keys, host=host, port=port)
        self.node = node
        self.stand_ins = StandIns(node, folder)
        self.commands = self.stand_ins.commands
        # The real file behind /var/log/cloud-init-output.log. Tests may also write or rotate it directly.
        self.cloud_init_path = self.stand_ins.log_folder / "cloud-init-output.log"
        self.settings.append(f"ForceCommand exec {shlex.quote(str(self.stand_ins.session))}")

    def __enter__(self):
        self.stand_ins.start()
        self.node.cloud_init = _MirroredLog(self.node.cloud_init.data, self.append)
        self.node.on_power = self._follow_power
        self._follow_power()
        return self

    def __exit__(self, *_) -> None:
        self.node.on_power = lambda: None
        self.stop()
        _kill(self.processes())
        self.stand_ins.stop()

    def append(self, data: bytes) -> None:
        with self.cloud_init_path.open("ab") as file:
            file.write(data)

    def processes(self) -> list[psutil.Process]:
        """What its SSH sessions started and is still running, orphans included."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("LAB_NODE") == str(self.folder):
                    found.append(process)
        return found

    def _follow_power(self) -> None:
        (self.start if self.node.powered else self.stop)()


@cache
def _can_unshare() -> bool:
    with contextlib.suppress(OSError):
        return subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode == 0
    return False


def _name(process: psutil.Process) -> str:
    with contextlib.suppress(psutil.Error):
        return process.name()
    return ""


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()

"""What the lab needs of the host, the cgroups that it borrows, and the proof that it left nothing."""

import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.lab.process import wait_for

NAMESPACES = ("--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child")
PROGRAMS = ("apt-get", "dpkg-deb", "ip", "nsenter", "setpriv", "unshare")
# By default a whole cgroup weighs as one busy process, and on a busy host etcd would miss its heartbeats.
CPU_SHARES = 4 * 1024
CGROUPS = Path("/sys/fs/cgroup")
# The kubelet sets the first six wherever it may, and systemd the rest.
SYSCTLS = (
    "vm/overcommit_memory",
    "vm/panic_on_oom",
    "kernel/panic",
    "kernel/panic_on_oops",
    "kernel/keys/root_maxkeys",
    "kernel/keys/root_maxbytes",
    "kernel/core_pattern",
    "kernel/hostname",
    "fs/file-max",
    "fs/nr_open",
    "net/ipv4/ip_forward",
)


def obstacle() -> str:
    """Why the lab cannot run here. Empty if it can."""
    if os.geteuid() != 0:
        return "It needs root, to make namespaces and cgroups. Run it as root, on a test machine."
    if platform.machine() != "x86_64":
        return "It needs an x86_64 machine."
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return f"It needs a Debian host with these programs: {', '.join(missing)}."
    trial = subprocess.run(["unshare", *NAMESPACES, "--cgroup", "true"], capture_output=True, text=True)
    if trial.returncode:
        return f"This machine refuses to make namespaces ({trial.stderr.strip()}). Use a virtual machine."
    if "memory" not in own_cgroups():
        return "It needs cgroup v1. Boot a test machine with systemd.unified_cgroup_hierarchy=0."
    return ""


def own_cgroups() -> dict[str, Path]:
    """This process's folder in each hierarchy, by the hierarchy's controllers. That of v2 has the name ""."""
    found = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        mount = CGROUPS / (controllers.removeprefix("name=") or "unified")
        if mount.is_dir():
            found[controllers] = mount / path.lstrip("/")
    return found


class Cgroup:
    """A child of this process's cgroup in each hierarchy, so that the limits on this process still hold."""

    def __init__(self, name: str) -> None:
        self.folders = [parent / name for parent in own_cgroups().values()]

    def create(self) -> None:
        for folder in self.folders:
            folder.mkdir()
            # A new cpuset has neither, and takes no process until it does.
            for setting in ("cpuset.cpus", "cpuset.mems"):
                if (folder / setting).exists():
                    (folder / setting).write_text((folder.parent / setting).read_text())

            if (folder / "cpu.shares").exists():
                (folder / "cpu.shares").write_text(str(CPU_SHARES))

    def around(self, *command: object) -> list[str]:
        """The command, made to start inside."""
        enter = 'while [ "$1" != -- ]; do echo 0 > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"'
        return ["sh", "-c", enter, "sh", *map(str, (*self.folders, "--", *command))]

    def remove(self) -> None:
        """Waits for its processes, which must have been told to end."""
        wait_for(self._try_to_remove, f"the processes of {self.folders[0]} to end")

    def _try_to_remove(self) -> bool:
        try:
            for top in self.folders:
                for folder, _, _ in os.walk(top, topdown=False):
                    os.rmdir(folder)
        except OSError:
            return False
        return True


@dataclass(frozen=True)
class HostState:
    facts: frozenset[str]

    @classmethod
    def read(cls, name: str) -> "HostState":
        """Other programs come and go, so only processes and cgroups that bear the lab's name count."""
        facts = [f"mount {line}" for line in Path("/proc/self/mounts").read_text().splitlines()]
        for kind, words in (("link", ["link"]), ("route", ["route", "show", "table", "all"])):
            listed = subprocess.run(["ip", "-oneline", *words], capture_output=True, text=True, check=True)
            facts += [f"{kind} {line}" for line in listed.stdout.splitlines()]
        facts += [f"sysctl {key} = {Path('/proc/sys', key).read_text().strip()}" for key in SYSCTLS]
        facts += [f"cgroup {folder}" for folder in Cgroup(name).folders if folder.exists()]
        facts += [
            f"process {p.pid} {p.info['name']}" for p in psutil.process_iter(["name"]) if _is_in(p, name)
        ]
        return cls(frozenset(facts))

    def changes_since(self, before: "HostState") -> list[str]:
        gone, new = before.facts - self.facts, self.facts - before.facts
        return [*(f"gone: {fact}" for fact in sorted(gone)), *(f"new: {fact}" for fact in sorted(new))]


def _is_in(process: psutil.Process, cgroup: str) -> bool:
    try:
        return cgroup in Path(f"/proc/{process.pid}/cgroup").read_text()
    except OSError:
        return False

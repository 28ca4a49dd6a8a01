"""One machine: systemd in namespaces of its own, on a bridge that leads nowhere else."""

import json
import shutil
import subprocess
from pathlib import Path

import psutil

from tests.lab.install import LAB
from tests.lab.kubeadm.fetch import DEBIAN, images
from tests.lab.kubeadm.host import Cgroup
from tests.lab.process import wait_for

# Set in the outer namespace. Without it, nothing here may run.
INSIDE = "STALLWATCH_NODE_LAB"
SCRATCH = Path("/run/lab")
HERE = Path(__file__).parent
BRIDGE = "lab0"
# Reserved for documentation, so it is no real host's.
NETWORK = "192.0.2"
CLOUD_INIT_LOG = "/var/log/cloud-init-output.log"
PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin"
MASKED_UNITS = ("sysinit.target", "basic.target", "systemd-journald-audit.socket")


def ip(words: str) -> None:
    subprocess.run(["ip", *words.split()], check=True)


class Node:
    def __init__(self, name: str, host: int, version: str, cloud_config: dict) -> None:
        """Powers it on. cloud-init then does what `cloud_config` says."""
        self.name, self.address, self.version = name, f"{NETWORK}.{host}", version
        self._link = f"node{host}"
        self._folder = SCRATCH / self._link
        self._cgroup = Cgroup(self._link)
        self._write_disk(cloud_config)
        self._plug_in()
        self._cgroup.create()
        programs = [LAB / version / "bin" / name for name in ("kubeadm", "kubelet", "kubectl")]
        command = self._cgroup.around(
            *("nsenter", f"--net=/run/netns/{self._link}"),
            *("unshare", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child"),
            *("sh", HERE / "boot.sh", self._folder, DEBIAN, images(version)),
            *(*programs, LAB / "grpcurl/bin/grpcurl"),
        )
        console = self._folder / "console.log"
        with console.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_for(lambda: not self.running or self._systemd(), f"systemd on {name}")
        if not self.running:
            raise RuntimeError(f"{name} did not boot: {console.read_text()}")
        self._pid = self._systemd()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def run(self, script: str, *, check: bool = True) -> str:
        """As root at the console, so it does not depend on sshd."""
        enter = ["nsenter", f"--target={self._pid}", "--all", "env", "-i", PATH]
        done = subprocess.run([*enter, "bash", "-c", script], capture_output=True, text=True, timeout=120)
        assert not (check and done.returncode), f"{script} on {self.name}: {done.stdout}{done.stderr}"
        return done.stdout

    def file(self, path: str) -> Path:
        return Path(f"/proc/{self._pid}/root{path}")

    def boot_log(self) -> str:
        log = self.file(CLOUD_INIT_LOG)
        return log.read_text(errors="replace") if log.exists() else ""

    def wait_for_cloud_init(self) -> str:
        wait_for(self.file("/run/cloud-init/result.json").exists, f"cloud-init on {self.name}", timeout=420)
        return self.boot_log()

    def last_words(self) -> str:
        script = f"tail -n 15 {CLOUD_INIT_LOG}; journalctl -n 15 -u kubelet --no-pager; crictl ps -a"
        return "\n".join(line[:300] for line in self.run(script, check=False).splitlines())

    def power_off(self) -> None:
        """At once, as when a VM is deleted. Its disk goes too."""
        if self._folder.exists():
            self._process.kill()
            self._process.wait()
            self._cgroup.remove()
            # A dead node's network namespace can linger, and answer for its address.
            ip(f"link delete {self._link}")
            ip(f"netns delete {self._link}")
            shutil.rmtree(self._folder)

    def _systemd(self) -> int | None:
        return next(
            (p.pid for p in psutil.Process(self._process.pid).children() if p.name() == "systemd"), None
        )

    def _plug_in(self) -> None:
        ip(f"netns add {self._link}")
        ip(f"link add {self._link} up master {BRIDGE} type veth peer eth0 netns {self._link}")
        for words in ("link set lo up", "link set eth0 up", f"address add {self.address}/24 dev eth0"):
            ip(f"-netns {self._link} {words}")
        # kubeadm and the kubelet find the node's address by the default route.
        ip(f"-netns {self._link} route add default dev eth0")

    def _write_disk(self, cloud_config: dict) -> None:
        files, seed = self._folder / "files", self._folder / "var/lib/cloud/seed/nocloud"
        shutil.copytree(HERE / "files", files)
        (files / "usr/local/bin").mkdir(parents=True)
        shutil.copy(HERE / "crictl.py", files / "usr/local/bin/crictl")
        # sudo and sshd refuse a file that the group may write, as it may in some checkouts.
        subprocess.run(["chmod", "-R", "755", files], check=True)
        for unit in MASKED_UNITS:
            (files / "etc/systemd/system" / unit).symlink_to("/dev/null")
        (files / "etc/systemd/system-generators").mkdir()
        for generator in (DEBIAN / "usr/lib/systemd/system-generators").iterdir():
            (files / "etc/systemd/system-generators" / generator.name).symlink_to("/dev/null")
        (files / "etc/hostname").write_text(f"{self.name}\n")
        (files / "etc/hosts").write_text(f"127.0.0.1 localhost\n{self.address} {self.name}\n")
        (files / "etc/resolv.conf").touch()
        seed.mkdir(parents=True)
        (seed / "meta-data").write_text(json.dumps({"instance-id": self.name, "local-hostname": self.name}))
        (seed / "user-data").write_text(f"#cloud-config\n{json.dumps(cloud_config)}\n")

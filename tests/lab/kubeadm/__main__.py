"""Runs the node tests in namespaces of their own: python -m tests.lab.kubeadm [pytest's arguments]"""

import os
import signal
import subprocess
import sys
import time

import psutil

from tests.lab.install import CHECKOUT
from tests.lab.kubeadm import host
from tests.lab.kubeadm.fetch import VERSIONS, fetch
from tests.lab.kubeadm.node import BRIDGE, INSIDE, NETWORK, SCRATCH

# Every file of a run is on this tmpfs, which ends with the namespace. The shell stays, to reap orphans.
OUTER = f"""
set -e
mount -t tmpfs -o mode=755 lab /run
mkdir {SCRATCH}
ip link set lo up
# Or the bridge would change its address as nodes come and go.
ip link add {BRIDGE} up address 02:00:00:00:00:01 type bridge
ip address add {NETWORK}.1/24 dev {BRIDGE}
"$@"
"""
STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(arguments: list[str]) -> int:
    if reason := host.obstacle():
        sys.exit(f"The node lab cannot run. {reason}")
    began = time.monotonic()
    os.umask(0o022)
    try:
        fetch()
    except RuntimeError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    fetched = time.monotonic()
    name = f"stallwatch-lab-{os.getpid()}"
    before = host.HostState.read(name)
    status = _run_tests(host.Cgroup(name), arguments)
    changes = host.HostState.read(name).changes_since(before)
    print(f"\nFetching took {fetched - began:.0f} s, and the tests {time.monotonic() - fetched:.0f} s.")
    if changes:
        print("The host is not as it was:", *changes, sep="\n  ")
        return status or 1
    print("The host's mounts, links, routes and sysctls are as they were. No process or cgroup is left.")
    return status


def _run_tests(cgroup: host.Cgroup, arguments: list[str]) -> int:
    pytest = [sys.executable, "-m", "pytest", "tests/lab/kubeadm", "-m", "nodes", "-v", "--tb=short"]
    # Most of a test is waiting, so the versions run side by side.
    pytest += [f"--numprocesses={len(VERSIONS)}", "--dist=loadgroup", "--durations=0", "--durations-min=5"]
    pytest += ["-p", "no:cacheprovider", f"--basetemp={SCRATCH}/tmp", *arguments]
    # When the first process of a PID namespace ends, the kernel ends all the others.
    outer = ["setpriv", "--pdeathsig=KILL", "unshare", *host.NAMESPACES, "--mount-proc", "sh", "-c", OUTER]
    # Signals are taken in turn, so that a second Ctrl+C cannot cut the cleaning short.
    signals = {*STOPS, signal.SIGCHLD}
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        cgroup.create()
    except OSError as error:
        cgroup.remove()
        sys.exit(f"The node lab cannot run. This machine refuses to make a cgroup: {error}")
    try:
        child = subprocess.Popen(
            cgroup.around(*outer, "sh", *pytest),
            cwd=CHECKOUT,
            env=os.environ | {INSIDE: "1", "TMPDIR": str(SCRATCH)},
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_UNBLOCK, signals),
        )
        while child.poll() is None:
            if (received := signal.sigwait(signals)) in STOPS:
                # The namespace's first process, and not unshare, which must stay to reap it.
                for first in psutil.Process(child.pid).children() or [child]:
                    first.kill()
                child.wait()
                return 128 + received
        return child.returncode
    finally:
        cgroup.remove()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

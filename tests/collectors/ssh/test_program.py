"""The installed program, a real API server and a real sshd per node."""

import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.lab.process import wait_for
from tests.lab.scene import staged
from tests.lab.sshd import Key, Sshd

STALLWATCH = Path(sys.executable).with_name("stallwatch")


@pytest.fixture(scope="module")
def scene(shared_lab):
    with staged(shared_lab, "etcd-join-timeout") as staging:
        yield staging
    shared_lab.release()


def check(scene, *flags):
    command = [STALLWATCH, "check", "-o", "json", "--timeout", "90s", *scene.flags, *flags]
    ran = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (ran.returncode, ran.stderr) == (1, "")
    [cluster] = json.loads(ran.stdout)["clusters"]
    finding = cluster["findings"][0]
    assert finding["pattern"] == "etcd-join-timeout"
    sources = {source["name"]: source for source in cluster["sources"]}
    assert sources["workload"]["state"] == "live"
    return finding, sources[finding["subject"].replace("Machine/", "ssh:")]


def remote_processes(scene):
    return [process for sshd in scene.sshds.values() for process in sshd.processes()]


def test_the_log_confirms_a_stall_through_a_jump_host(scene, jump, key, private_home):
    (private_home / ".ssh" / "config").write_text(f"Host {jump.host}\n  IdentityFile {key.path}\n")

    finding, source = check(scene, "-J", jump.hop)

    assert (finding["confidence"], source["state"], jump.logins) == ("confirmed", "live", 1)
    wait_for(lambda: not remote_processes(scene))


@pytest.mark.slow
def test_a_refused_login_leaves_the_rest_working(scene, tmp_path):
    finding, source = check(scene, "--ssh-key", Key(tmp_path / "wrong").path)

    assert (finding["confidence"], source["state"]) == ("suspected", "denied")
    assert f"SSH login refused for {Sshd.user}" in source["detail"]


@pytest.mark.parametrize("number", [signal.SIGTERM, pytest.param(signal.SIGHUP, marks=pytest.mark.slow)])
def test_a_signal_leaves_no_remote_tail(scene, number):
    for sshd in scene.sshds.values():
        sshd.commands.clear()
    near, far = os.openpty()
    command = [STALLWATCH, scene.key.name, *scene.flags]
    environment = os.environ | {"TERM": "xterm-256color"}
    child = subprocess.Popen(
        command, stdin=far, stdout=far, stderr=far, env=environment, start_new_session=True
    )

    def drawn_and(condition):
        while select.select([near], [], [], 0)[0]:
            os.read(near, 65536)
        return condition

    try:
        wait_for(
            lambda: drawn_and(any(" -F " in line for sshd in scene.sshds.values() for line in sshd.commands))
        )
        assert remote_processes(scene)
        child.send_signal(number)
        wait_for(lambda: drawn_and(child.poll() is not None))
    finally:
        child.kill()
        child.wait()
        os.close(near)
        os.close(far)

    assert child.returncode == 128 + number
    wait_for(lambda: not remote_processes(scene))

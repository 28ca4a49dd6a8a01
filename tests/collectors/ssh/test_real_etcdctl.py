"""The etcd probe, with the real etcdctl and etcd behind a stand-in for `crictl exec`."""

import subprocess

from diagnosis.model.probes import ProbeKind
from tests.lab.etcd import Etcd
from tests.lab.install import program
from tests.lab.process import free_port


async def test_health_members_and_a_member_that_is_down(rig, sshd, tmp_path):
    etcd = Etcd(tmp_path, "127.0.0.1")
    etcdctl = [str(program("etcdctl")), f"--endpoints={etcd.url}", "--command-timeout=3s"]
    containers = '{"containers": [{"id": "e1", "metadata": {"name": "etcd"}, "state": "CONTAINER_RUNNING"}]}'
    # The lab's etcd has no TLS, so our five options give way to its own.
    sshd.stand_ins.replace(
        "crictl", f"[ $1 = ps ] && exec echo '{containers}'\nshift 8\nexec {' '.join(etcdctl)} \"$@\""
    )
    try:
        add = ["member", "add", "new", "--learner", f"--peer-urls=http://127.0.0.1:{free_port()}"]
        added = subprocess.run([*etcdctl, *add], capture_output=True, text=True, check=True).stdout
        healthy = (await rig.probe(ProbeKind.ETCD)).result
    finally:
        etcd.process.stop()
    down = await rig.probe(ProbeKind.ETCD)

    assert (healthy.healthy, healthy.alarms) == (True, ())
    learner, voter = sorted(healthy.members, key=lambda member: member.name)
    assert (learner.id, learner.name, learner.learner) == (added.split()[1], "", True)
    assert (voter.name, voter.healthy) == ("default", True)
    assert (down.result.running, down.result.healthy) == (True, False)
    assert "deadline exceeded" in down.result.detail

"""Which nodes are connected, and what is left behind."""

import asyncio
import signal
import subprocess
import sys

import pytest

from collectors.errors import Unavailable
from diagnosis.model.probes import Probe, ProbeKind
from simulator.ssh.node import SimulatedNode
from tests.support.node_servers import run_static_pod
from tests.support.paths import CHECKOUT
from tests.support.ssh_rig import FATAL, NAME, SHOP, until

FOLLOW_FOR_EVER = """
import asyncio, sys
from pathlib import Path
from collectors.options import SshOptions
from tests.support.ssh_rig import Rig

async def main(user, port, key):
    rig = Rig(SshOptions(user=user, port=int(port), key=Path(key)))
    rig.machine()
    assert "asyncssh" not in sys.modules
    await rig.settled()
    await asyncio.Future()

asyncio.run(main(*sys.argv[1:]))
"""


def tails(sshd):
    return [line for line in sshd.commands if " -f " in line or " -F " in line]


@pytest.fixture
def fleet(servers):
    def add(rig, count):
        nodes = [SimulatedNode(f"shop-md-{number}", f"192.0.2.{number + 1}") for number in range(count)]
        for node in nodes:
            node.cloud_init.write(FATAL)
            servers.add(node)
            rig.machine(node.name, node.address)
        return nodes

    return add


async def test_nothing_is_dialled_until_it_is_wanted(simulate, servers):
    rig = simulate()
    rig.pool.attend([SHOP])
    await rig.pool.close()
    assert (rig.states, rig.pool.busy(SHOP), servers.logins) == ([], False, [])


async def test_with_ssh_off_the_source_and_the_probes_say_so(simulate, servers):
    rig = simulate(enabled=False)
    probe = Probe(ProbeKind.ETCD, NAME)
    rig.want(NAME, probes=[probe])

    assert (rig.source().state, rig.pool.busy(SHOP)) == ("off", False)
    assert "--no-ssh" in rig.source().detail == rig.snapshot.answers[probe].error == rig.tail().note
    assert "--no-ssh" in (await rig.probe(ProbeKind.LOAD)).error
    with pytest.raises(Unavailable, match="--no-ssh"):
        await rig.pool.check_login(SHOP, NAME)
    assert (servers.logins, rig.secrets_read) == ([], [])


async def test_a_machine_is_dialled_once_it_has_an_address(simulate, node):
    node.cloud_init.write(FATAL)
    rig = simulate()
    rig.machine("young", address="")

    assert "no address yet" in (await rig.settled("young")).detail
    assert "no address yet" in (await rig.probe(ProbeKind.LOAD, "young")).error
    rig.machine("young")

    await until(lambda: rig.evidence)


async def test_a_missing_address_is_no_answer_while_the_vms_are_still_being_listed(simulate):
    rig, probe = simulate(), Probe(ProbeKind.ETCD, "young")
    rig.pool.expects_vms = lambda: True
    rig.machine("young", address="")
    rig.want(probes=[probe])
    assert probe not in rig.snapshot.answers

    rig.pool.expects_vms = lambda: False
    rig.want(probes=[probe])
    assert "no address yet" in rig.snapshot.answers[probe].error


async def test_wanted_probes_are_answered_without_tails_and_not_asked_again_at_once(simulate, servers):
    rig = simulate()
    probe = Probe(ProbeKind.IMAGES, NAME)
    rig.want(probes=[probe, Probe(ProbeKind.ENDPOINT)])
    assert rig.pool.busy(SHOP)
    await until(lambda: not rig.pool.busy(SHOP))
    assert list(rig.snapshot.answers) == [probe]

    rig.want()
    rig.want(probes=[probe])
    await rig.probe(ProbeKind.ADDRESSES)

    assert servers.commands == ["sudo -n true", "sudo -n crictl images -o json", "ip addr || /sbin/ip addr"]


async def test_a_probe_of_a_dead_node_fails_and_is_made_when_it_returns(simulate, node):
    node.power(False)
    rig = simulate()
    probe = Probe(ProbeKind.LOAD, NAME)
    rig.want(probes=[probe])
    await until(lambda: not rig.pool.busy(SHOP))
    assert "no route to host" in rig.snapshot.answers[probe].error

    node.power(True)

    await until(lambda: rig.snapshot.answers[probe].result)


async def test_the_machine_on_screen_gets_tails_and_containers(simulate, node):
    run_static_pod(node, "etcd")
    rig = simulate()
    rig.pool.attend([SHOP], NAME)
    await until(lambda: not rig.pool.busy(SHOP))

    assert rig.snapshot.answers[Probe(ProbeKind.CONTAINERS, NAME)].result.running("etcd")
    node.cloud_init.write("hello")
    await rig.sees("hello")


async def test_past_the_cap_nodes_take_turns_and_the_one_on_screen_stays(simulate, servers, fleet):
    rig = simulate({"cap": 3, "visit": 0.2})
    nodes = fleet(rig, 6)
    live = []
    rig.store.taps.append(lambda _: live.append(sum(s.live for s in rig.snapshot.sources.values())))
    rig.pool.attend([SHOP], NAME)
    rig.want(*(node.name for node in nodes))

    await until(lambda: not rig.pool.busy(SHOP))
    assert len(rig.evidence) == 6
    for node in nodes:
        node.cloud_init.write(FATAL)
    await until(lambda: len(rig.evidence) == 12)

    assert max(live) == 3
    assert "resting" in {source.state for source in rig.states}
    assert [login[0] for login in servers.logins].count(NAME) == 1


async def test_dead_nodes_do_not_starve_the_others(simulate, fleet):
    rig = simulate({"cap": 2})
    *dead, alive = fleet(rig, 5)
    for node in dead:
        node.power(False)

    rig.want(*(node.name for node in (*dead, alive)))

    await until(lambda: not rig.pool.busy(SHOP))
    assert [line.node for line in rig.snapshot.log_lines] == [alive.name]


async def test_a_fix_borrows_the_one_connection(rig, node, sshd):
    run_static_pod(node, "kube-vip")
    old, stopped = node.containers[0], []
    node.on_stop = stopped.append
    await rig.settled()

    async with rig.pool.borrow(SHOP, NAME) as link:
        await link.connection.run(f"sudo -n crictl stop {old.id}", check=True)

    assert (stopped, sshd.logins) == ([old], 1)
    assert (await rig.probe(ProbeKind.CONTAINERS)).result.running("kube-vip").id != old.id


@pytest.mark.parametrize("end", ["close", "forget", "delete"])
async def test_no_process_and_no_task_is_left(rig, sshd, end):
    before = asyncio.all_tasks()
    await rig.settled()
    await until(lambda: len(tails(sshd)) == 3 and len(sshd.processes()) >= 3)

    if end == "close":
        await rig.pool.close()
    elif end == "forget":
        rig.pool.forget(SHOP)
    else:
        rig.machine(deleted=True)

    await until(lambda: not sshd.processes() and asyncio.all_tasks() <= before)
    assert rig.tail() is None


async def test_no_process_is_left_after_kill_9(sshd, key, node):
    node.cloud_init.write("one")
    # The real sudo is out of the user's reach, so there tail has to notice the closed pipe by itself.
    sshd.stand_ins.replace(
        "sudo", 'shift; export LAB_ROOT=1; [ $1 = tail ] && set -- setsid -w "$@"; exec "$@"'
    )
    arguments = [sys.executable, "-c", FOLLOW_FOR_EVER, sshd.user, str(sshd.port), key.path]
    with subprocess.Popen(arguments, cwd=CHECKOUT, stderr=subprocess.PIPE) as child:
        try:
            await until(lambda: len(tails(sshd)) == 3 and "tail" in [p.name() for p in sshd.processes()])
        finally:
            child.send_signal(signal.SIGKILL)
        assert child.stderr.read() == b""

    await until(lambda: not sshd.processes())


async def test_a_windows_node_is_never_dialled(rig, sshd):
    rig.machine(nodeInfo={"operatingSystem": "windows"})

    source, answer = await rig.settled(), await rig.probe(ProbeKind.CONTAINERS)

    assert (source.state, source.detail, sshd.connections) == ("off", answer.error, 0)
    assert "Windows" in answer.error

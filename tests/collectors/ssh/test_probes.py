"""Each probe, through the real sshd and through the demo's server."""

import json
import shlex
import socket
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from collectors.ssh import parsing, probes
from collectors.ssh.commands import Reading
from diagnosis.model.probes import Connect, Load, PodUsage, ProbeKind
from simulator.ssh.node import MIB, Member, NodeContainer
from tests.support.node_servers import run_static_pod
from tests.support.ssh_rig import NAME, SHOP, until

PS_TABLE = """\
WARN[0000] runtime connect using default endpoints: [unix:///run/containerd/containerd.sock]
CONTAINER      IMAGE          CREATED             STATE     NAME       ATTEMPT   POD ID         POD
3e025dd50a72d  a0eed15eed449  About an hour ago   Running   etcd       0         6dccbb93b311b  etcd-a
9c5951df22c78  22aaebb38f4a9  2 minutes ago       Exited    kube-vip   12        0f1f5b3e1f1aa  kube-vip-a
"""


@pytest.fixture(params=["connect", "simulate"])
def make(request):
    return request.getfixturevalue(request.param)


async def test_every_probe(make, node):
    run_static_pod(node, "etcd")
    node.containers += [NodeContainer(name, "db-0", "shop", cpu_millis=700) for name in ("db", "sidecar")]
    node.containers.append(NodeContainer("kube-vip", "kube-vip-a", state="exited", attempt=3))
    node.images = ["localhost:5000/vmware.io/pause:3.10"]
    node.extra_addresses = ["192.0.2.100"]
    node.etcd_members = [Member(NAME, node.address), Member("", "192.0.2.9", learner=True)]
    node.etcd_alarms = ["NOSPACE"]
    node.connect_millis = {"127.0.0.2": 180, ("127.0.0.2", 2380): None}
    rig = make()
    rig.machine("peer", "127.0.0.2")

    async def result(kind):
        answer = await rig.probe(kind)
        assert rig.snapshot.answers[answer.probe] == answer
        assert answer.error == ""
        return answer.result

    containers = (await result(ProbeKind.CONTAINERS)).containers
    assert [(c.id, c.name, c.state, c.pod, c.attempt) for c in containers] == [
        (c.id, c.name, c.state, c.pod, c.attempt) for c in node.containers
    ]
    assert containers[0].created == node.containers[0].created.replace(microsecond=0)
    assert (await result(ProbeKind.IMAGES)).names == tuple(node.images)
    assert (await result(ProbeKind.ADDRESSES)).addresses == ("127.0.0.1", "192.0.2.100")
    assert await result(ProbeKind.LOAD) == Load(0.4, 2, 8192 * MIB, 5120 * MIB)
    assert (await result(ProbeKind.CONTAINER_STATS)).pods[0] == PodUsage(
        "shop", "db-0", NAME, 1400, 120 * MIB
    )
    etcd = await result(ProbeKind.ETCD)
    assert (etcd.running, etcd.has_quorum, etcd.alarms) == (True, True, ("NOSPACE",))
    assert [(m.id, m.name, m.learner, m.healthy) for m in etcd.members] == [
        (f"{node.etcd_members[0].id:x}", NAME, False, True),
        (f"{node.etcd_members[1].id:x}", "", True, None),
    ]
    assert (await result(ProbeKind.PEERS)).connects == (
        Connect("peer", "127.0.0.2", 6443, 180),
        Connect("peer", "127.0.0.2", 2379, 180),
        Connect("peer", "127.0.0.2", 2380, error="no answer in 3 s"),
    )


async def test_a_stopped_etcd_and_a_lost_quorum_are_results(simulate, node):
    rig = simulate()
    assert (await rig.probe(ProbeKind.ETCD)).result.running is False

    run_static_pod(node, "etcd")
    node.etcd_members = [Member(NAME, node.address), Member("b", "192.0.2.2", healthy=False)]

    etcd = (await rig.probe(ProbeKind.ETCD)).result
    assert (etcd.running, etcd.healthy, etcd.detail) == (True, False, "context deadline exceeded")


async def test_an_etcdctl_that_cannot_start_says_nothing_about_etcd(rig, sshd):
    failing = "echo 'exec: \"etcdctl\": executable file not found' >&2; exit 1"
    sshd.stand_ins.replace("crictl", f"[ $1 = exec ] && {{ {failing}; }}; echo '{PS_TABLE}'")

    answer = await rig.probe(ProbeKind.ETCD)

    assert answer.result is None
    assert "executable file not found" in answer.error


async def test_real_connects_and_a_real_proc(rig, sshd, monkeypatch):
    for name in ("timeout", "cat", "nproc"):
        sshd.stand_ins.replace(name, None)
    with socket.create_server(("127.0.0.1", 0)) as listening, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(probes, "PEER_PORTS", [end.getsockname()[1] for end in (listening, closed)])
        rig.machine("peer", "127.0.0.1")

        reached, refused = (await rig.probe(ProbeKind.PEERS)).result.connects

    assert reached.millis is not None
    assert (refused.millis, refused.error) == (None, "connection refused")
    load = (await rig.probe(ProbeKind.LOAD)).result
    assert load.cpus > 0
    assert load.memory_total > load.memory_available > 0


async def test_a_crictl_that_knows_only_tables(rig, sshd):
    stats = "CONTAINER      NAME  CPU %  MEM      DISK\n3e025dd50a72d  etcd  12.50  1.5GB    36kB"
    images = "IMAGE   TAG   IMAGE ID\nreg/pause   3.9   e6f1816883972\n<none>   <none>   abc"
    sshd.stand_ins.replace(
        "crictl",
        f"case $* in *json*) exit 1;; ps*) echo '{PS_TABLE}';; stats) echo '{stats}';; *) echo '{images}';; esac",
    )

    containers = (await rig.probe(ProbeKind.CONTAINERS)).result
    assert containers.running("etcd").id == "3e025dd50a72d"
    assert [(c.state, c.attempt, c.pod) for c in containers.containers][1] == ("exited", 12, "kube-vip-a")
    assert (await rig.probe(ProbeKind.IMAGES)).result.names == ("reg/pause:3.9",)
    usage = (await rig.probe(ProbeKind.CONTAINER_STATS)).result
    assert usage.pods == (PodUsage("", "etcd-a", NAME, 125, 1_500_000_000),)


async def test_output_that_is_not_understood_is_not_an_empty_list(rig, sshd):
    sshd.stand_ins.replace("crictl", "echo Welcome")
    assert "not understood" in (await rig.probe(ProbeKind.CONTAINERS)).error


async def test_a_command_that_hangs_is_given_up(connect, sshd):
    sshd.stand_ins.replace("crictl", "exec sleep 600")
    rig = connect()
    async with rig.pool.borrow(SHOP, NAME) as link:
        link._timing = replace(link._timing, command=0.3)

    assert (await rig.probe(ProbeKind.CONTAINERS)).error == "crictl did not finish in 0.3 s."


async def test_shell_words_from_a_node_stay_words(rig, sshd, node, tmp_path):
    planted = f"x;touch${{IFS}}{tmp_path}/ran;$(touch${{IFS}}{tmp_path}/ran)'"
    node.containers = [NodeContainer("etcd", "\x1b[2J[bold]pod", id=planted), NodeContainer("a\x1b[0m", "b")]
    (sshd.folder / "journal").write_text(f"one\n-- cursor: {planted}\n")
    sshd.stand_ins.replace("journalctl", 'echo "$@" >>$LAB_NODE/asked; /bin/cat $LAB_NODE/journal')

    await rig.settled()
    await until(lambda: planted in (sshd.folder / "asked").read_text())

    assert [c.name for c in (await rig.probe(ProbeKind.CONTAINERS)).result.containers] == ["a"]
    assert not (tmp_path / "ran").exists()


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1))
def test_a_value_is_one_word_or_is_refused(value):
    if value.startswith("-") or not value.isprintable():
        with pytest.raises(ValueError, match="cannot be used"):
            Reading.FILE_SIZE.line({"path": value}, sudo=True)
    else:
        assert shlex.split(Reading.FILE_SIZE.line({"path": value}, sudo=True))[6:] == [value]


def test_cpu_comes_from_two_samples_where_there_is_no_rate():
    def sample(seconds, used):
        cpu = {"timestamp": str(seconds * 10**9), "usageCoreNanoSeconds": {"value": str(used * 10**6)}}
        return json.dumps({"stats": [{"attributes": {"id": "a"}, "cpu": cpu}]})

    [usage] = parsing.usage(sample(12, 1500), "n", parsing.cpu_counters(sample(10, 1000)))
    assert usage.cpu_millis == 250


def test_etcdctl_as_text():
    health = parsing.etcd_health("https://a:2379 is healthy: took = 2ms\nhttps://b:2379 is unhealthy: failed")
    listed = (
        "8e9e05c52164694d, started, a, https://a:2380, https://a:2379, false\n"
        "91bc3c398fb3c146, unstarted, , https://c:2380, , true\n"
    )
    assert health == {"https://a:2379": True, "https://b:2379": False}
    members = parsing.etcd_members(listed, health)
    assert [(m.id, m.name, m.learner, m.healthy) for m in members] == [
        ("8e9e05c52164694d", "a", False, True),
        ("91bc3c398fb3c146", "", True, None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "    link/ether 00:50:56:aa:bb:cc\n    inet 192.0.2.5/24 brd 192.0.2.255\n    inet6 2001:db8::5/64",
        "eth0  UP  192.0.2.5/24 2001:db8::5/64",
        '[{"addr_info":[{"local":"192.0.2.5","broadcast":"192.0.2.255"},{"local":"2001:db8::5"}]}]',
    ],
)
def test_addresses_in_each_form_of_ip(text):
    assert parsing.addresses(text) == ("192.0.2.5", "2001:db8::5")


FIELDS = st.sampled_from(
    [
        "containers",
        "images",
        "stats",
        "members",
        "id",
        "ID",
        "state",
        "metadata",
        "labels",
        "name",
        "createdAt",
        "repoTags",
        "cpu",
        "timestamp",
        "attributes",
        "peerURLs",
        "clientURLs",
        "endpoint",
        "health",
    ]
)
LEAVES = st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just("9" * 20)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner)))
def test_no_json_crashes_a_parser(value):
    text = json.dumps({key: [value] for key in ("containers", "images", "stats", "members")})
    assert all(container.id for container in parsing.containers(text))
    assert all(isinstance(name, str) for name in parsing.images(text))
    assert len(list(parsing.usage(text, "n", parsing.cpu_counters(text)))) == 1
    assert len(parsing.etcd_members(text, parsing.etcd_health(json.dumps([value])))) == 1


async def test_the_last_ended_run_of_a_static_pod_is_read_and_masked(rig, sshd):
    runs = [("old", "EXITED", 1), ("last", "EXITED", 2), ("now", "RUNNING", 3)]
    listed = [{"id": id, "state": state, "metadata": {"name": "etcd", "attempt": n}} for id, state, n in runs]
    listed.append({"id": "fine", "state": "RUNNING", "metadata": {"name": "kube-scheduler"}})
    said = "echo starting; echo Error: $3 has --token abcdef.0123456789abcdef >&2"
    sshd.stand_ins.replace(
        "crictl", f"[ $1 = ps ] && exec echo '{json.dumps({'containers': listed})}'; {said}"
    )

    (log,) = (await rig.probe(ProbeKind.CONTAINER_LOGS)).result.logs

    (line,) = log.lines
    assert (log.container.id, line.source) == ("now", f"etcd log of {NAME}")
    assert line.text.startswith("Error: last has --token ")
    assert "0123456789abcdef" not in line.text


async def test_an_etcd_that_listens_on_ipv6_and_has_an_alarm(rig, sshd):
    alarm = [{"endpoint": "https://[::1]:2379", "health": False, "error": "Active Alarm(s): NOSPACE "}]
    refused = "echo 'etcd-endpoints://0x1: connection refused' >&2; exit 1"
    answers = f"case \"$*\" in ps*) echo '{PS_TABLE}' ;; *127.0.0.1*) {refused} ;; *) echo '{json.dumps(alarm)}' ;; esac"
    sshd.stand_ins.replace("crictl", answers)

    etcd = (await rig.probe(ProbeKind.ETCD)).result

    assert (etcd.healthy, etcd.has_quorum) == (False, True)

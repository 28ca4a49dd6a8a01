"""Tails against a real sshd, shell and tail."""

import asyncio
import tracemalloc
from statistics import median

import pytest

from collectors.logs.scanner import LogScanner
from diagnosis.model.logs import Stream
from diagnosis.model.probes import ProbeKind
from tests.support.ssh_rig import FATAL, NAME, SHOP, until

KUBELET = Stream.KUBELET


async def test_three_logs_and_a_probe_share_one_connection(rig, node, sshd):
    node.cloud_init.write("starting", FATAL)
    node.journal("kubelet", "kubelet is up")
    node.journal("containerd", "containerd is up")

    source = await rig.settled()

    assert (source.state, source.detail) == ("live", "")
    assert rig.evidence == [("cloud-init", 2, FATAL)]
    assert rig.lines(KUBELET) == ["kubelet is up"]
    assert rig.lines(Stream.CONTAINERD) == ["containerd is up"]
    node.cloud_init.write("later")
    node.journal("kubelet", "later")
    await rig.sees("later")
    await rig.sees("later", KUBELET)
    assert (await rig.probe(ProbeKind.CONTAINERS)).result is not None
    assert sshd.logins == 1


async def test_a_missing_log_is_waited_for(rig, node):
    assert (await rig.settled()).state == "live"
    assert "Waiting for /var/log/cloud-init-output.log" in rig.tail().note

    node.cloud_init.write(FATAL)

    assert await until(lambda: rig.evidence) == [("cloud-init", 1, FATAL)]
    assert (rig.lines(), rig.tail().note) == ([FATAL], "")


async def test_busy_lasts_until_the_whole_backlog_is_scanned(rig, node, sshd):
    filler = b"".join(b"unpacking layer %d of the image\n" % number for number in range(100_000))
    sshd.append(filler + FATAL.encode() + b"\n" + filler * 2 + FATAL.encode() + b"\n")
    node.journal("kubelet", *["noise"] * 20_000, "fatal error: out of memory")

    await rig.settled()

    assert [place[:2] for place in rig.evidence] == [
        ("cloud-init", 100_001),
        ("cloud-init", 300_002),
        ("kubelet", 20_001),
    ]
    assert (len(rig.tail().lines), rig.tail().dropped) == (5000, 295_002)


async def test_a_backlog_is_scanned_in_short_pieces_so_that_keys_get_their_turn(rig, sshd, monkeypatch):
    sizes, feed = [], LogScanner.feed
    monkeypatch.setattr(LogScanner, "feed", lambda self, chunk: (sizes.append(len(chunk)), feed(self, chunk)))
    sshd.append((b"x" * 799 + b"\n") * 10_000)

    await rig.settled()

    assert sum(sizes) == 8_000_000
    assert median(sizes) < 200_000


async def test_a_backlog_does_not_pile_up_in_memory(rig, sshd):
    await rig.pool.check_login(SHOP, NAME)
    sshd.append((b"x" * 799 + b"\n") * 50_000)

    tracemalloc.start()
    try:
        await rig.settled()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert rig.tail().total == 50_000
    assert peak < 12_000_000


async def test_a_last_line_with_no_line_feed_counts_once(rig, sshd):
    sshd.append(b"one\nfatal error, exi")
    await rig.settled()
    assert rig.evidence == [("cloud-init", 2, "fatal error, exi")]

    sshd.append(b"ting\n")

    await until(lambda: rig.evidence == [("cloud-init", 2, "fatal error, exiting")])
    assert rig.lines() == ["one", "fatal error, exiting"]


def rename(path):
    path.rename(f"{path}.1")


def copy_and_truncate(path):
    path.with_name(f"{path.name}.1").write_bytes(path.read_bytes())
    path.write_bytes(b"")


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate])
async def test_rotation_while_connected_and_then_a_reconnect(rig, node, sshd, rotate):
    node.cloud_init.write("a first line, longer than all that follows it")
    await rig.settled()

    rotate(sshd.cloud_init_path)
    node.cloud_init.write("two")
    await rig.sees("two")
    sshd.drop_connections()
    node.cloud_init.write("three")
    await until(lambda: sshd.logins == 2)
    node.cloud_init.write("four")

    await rig.sees("four")
    assert rig.lines()[1:] == ["two", "three", "four"]


@pytest.mark.parametrize("rotate", [rename, copy_and_truncate])
async def test_rotation_during_a_gap_loses_nothing(rig, node, sshd, rotate):
    node.cloud_init.write("one")
    await rig.settled()

    node.power(False)
    node.cloud_init.write("two")
    rotate(sshd.cloud_init_path)
    node.cloud_init.write("three, which makes the new file the longer one")
    node.power(True)
    node.cloud_init.write("four")

    await rig.sees("four")
    assert [line[:5] for line in rig.lines()] == ["one", "two", "three", "four"]


async def test_reboots_lose_and_repeat_nothing_even_of_equal_lines(rig, node, sshd):
    await rig.settled()
    expected = []
    for boot in range(3):
        for when in ("up", "down"):
            node.power(when == "up")
            expected += ["same", "same", f"{when} {boot}"]
            node.cloud_init.write(*expected[-3:])
            node.journal("kubelet", *expected[-3:])
            if when == "up":
                await rig.sees(expected[-1])
                await rig.sees(expected[-1], KUBELET)
        assert (await rig.becomes("stale")).last_seen

    node.power(True)

    await rig.sees(expected[-1])
    await rig.sees(expected[-1], KUBELET)
    assert rig.lines() == rig.lines(KUBELET) == expected
    assert rig.source().live


@pytest.mark.parametrize(
    "journalctl",
    [
        'case "$*" in *-f*) exec /usr/bin/tail -n +1 -f $LAB_NODE/journal;; esac; /bin/cat $LAB_NODE/journal',
        "exec /usr/bin/tail -n 3 -f $LAB_NODE/journal",
        "/bin/cat $LAB_NODE/journal",
    ],
    ids=["no cursor", "always follows the last lines", "never follows"],
)
async def test_other_journalctls_resume_too(connect, sshd, journalctl):
    journal = sshd.folder / "journal"
    journal.write_text("one\ntwo\n")
    sshd.stand_ins.replace("journalctl", journalctl)
    rig = connect({"quiet": 0.3})
    await rig.settled()
    await rig.sees("two", KUBELET)

    sshd.stop()
    with journal.open("a") as file:
        file.write("three\nfour\n")
    sshd.start()

    await rig.sees("four", KUBELET)
    assert rig.lines(KUBELET) == ["one", "two", "three", "four"]


async def test_a_warning_of_sudo_is_not_part_of_the_log(rig, node, sshd):
    sshd.stand_ins.replace("sudo", 'echo "sudo: unable to resolve host x" >&2; shift; LAB_ROOT=1 exec "$@"')
    node.cloud_init.write("one", "sudo: in the log itself", "tail: so is this")
    await rig.settled()

    sshd.drop_connections()
    await until(lambda: sshd.logins == 2)
    node.cloud_init.write("two")

    await rig.sees("two")
    assert rig.lines() == ["one", "sudo: in the log itself", "tail: so is this", "two"]


async def test_missing_programs_cost_only_their_own_part(rig, node, sshd):
    sshd.stand_ins.missing = {"crictl", "journalctl"}
    node.cloud_init.write(FATAL)

    source = await rig.settled()

    assert source.live
    assert "Cannot read the kubelet journal" in source.detail
    assert "journalctl: command not found" in rig.tail(KUBELET).note
    assert "crictl: command not found" in (await rig.probe(ProbeKind.CONTAINERS)).error
    assert (await rig.probe(ProbeKind.LOAD)).result.cpus == 2
    assert rig.evidence == [("cloud-init", 1, FATAL)]


async def test_a_node_that_goes_silent_is_stale_and_a_quiet_one_is_not(connect, node, sshd):
    rig = connect({"heartbeat": 0.4})
    node.cloud_init.write("one")
    await rig.settled()
    await asyncio.sleep(0.4 * 5)
    assert [source.state for source in rig.states] == ["connecting", "live"]

    frozen = [process for process in sshd.descendants() if process.name().startswith("sshd-")]
    for process in frozen:
        process.suspend()
    node.cloud_init.write("two")

    await until(lambda: rig.states[-1].live and len(rig.states) > 2)
    assert (rig.states[2].state, "stopped answering" in rig.states[2].detail) == ("stale", True)
    assert rig.states[2].last_seen < rig.states[-1].last_seen
    await rig.sees("two")
    assert rig.lines() == ["one", "two"]


async def test_leaving_a_node_and_coming_back_resumes_its_logs(connect, node, sshd):
    rig = connect({"linger": 0.05})
    node.cloud_init.write("one")
    rig.pool.attend([SHOP], NAME)
    await rig.sees("one")

    rig.pool.attend([SHOP])
    await rig.becomes("off")
    await until(lambda: not sshd.processes())
    node.cloud_init.write("two")
    rig.pool.attend([SHOP], NAME)

    await rig.sees("two")
    assert rig.lines() == ["one", "two"]


async def test_under_ignition_the_bootstrap_log_is_the_journal_of_kubeadm(rig, node, sshd):
    sshd.stand_ins.replace("stat", 'case "$*" in *kubeadm.service) echo 300 ;; *) exit 1 ;; esac')
    node.journal("kubeadm", FATAL)

    await rig.settled()

    assert [(stream, text.endswith(FATAL)) for stream, _, text in rig.evidence] == [("cloud-init", True)]

"""A dead endpoint, and a cluster that only a jump host reaches."""

import asyncio
import ssl
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from collectors.errors import Unavailable
from collectors.options import SshOptions
from collectors.xdg import FOLDERS
from diagnosis.model.probes import Probe, ProbeKind
from simulator.pki import Authority
from tests.lab.sshd import Key, Sshd
from tests.support import api_objects
from tests.support.watcher import SHOP, add_cluster, only_to, watching


def vip_and_node(lab, server):
    """The endpoint and the Machine cp-1, which both lead to the server."""
    vip, node = server.serve_at(lab.subnet[2]), server.serve_at(lab.subnet[3])
    lab.management.admin.put(api_objects.machine("cp-1", address=node.host))
    return vip, node


def address(forwarder):
    return forwarder.host, forwarder.port


async def test_a_dead_endpoint_is_watched_through_a_node_until_it_returns(lab):
    vip, node = vip_and_node(lab, lab.workload)
    lab.management.admin.put(api_objects.machine("cp-0", address=lab.subnet[4]))
    add_cluster(lab, server=vip.url, endpoint=address(vip))
    redirect = only_to(address(lab.management), address(vip), address(node))
    async with watching(lab.management.kubeconfig(), redirect=redirect) as watcher:
        feed = watcher.feed
        assert (await feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))).result.answers

        vip.stop()
        lab.workload.admin.put(api_objects.pod("during"))
        await watcher.until(
            lambda: watcher.source("workload").via == node.host and watcher.pods() == {"during"}
        )
        assert watcher.source("workload").live
        assert (await feed.workload_connection(SHOP)).server == node.url
        assert (await feed.node_connection(SHOP, "cp-1")).server == node.url
        with pytest.raises(Unavailable, match="refused"):
            await feed.node_connection(SHOP, "cp-0")
        assert not (await feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))).result.answers
        health = (await feed.probe(SHOP, Probe(ProbeKind.NODE_API, "cp-1"))).result
        assert health.answers and health.etcd_ok and health.certificate_expires > datetime.now(UTC)

        vip.start()
        await watcher.until(lambda: watcher.source("workload").live and not watcher.source("workload").via)
        node.stop()
        lab.workload.admin.put(api_objects.pod("after"))
        await watcher.until(lambda: watcher.pods() == {"during", "after"})
    assert not (FOLDERS.user_state_path / "addresses.json").exists()


async def test_a_node_address_that_another_cluster_now_has_is_not_trusted(lab):
    vip, impostor = vip_and_node(lab, lab.management)
    vip.stop()
    add_cluster(lab, server=vip.url)
    async with watching(lab.management.kubeconfig()) as watcher:
        assert watcher.source("workload").state == "unreachable"
        health = (await watcher.feed.probe(SHOP, Probe(ProbeKind.NODE_API, "cp-1"))).result
        assert not health.answers and f"{impostor.host}:6443 is not trusted" in health.detail


async def test_an_expired_serving_certificate_is_named(lab, tmp_path):
    authority: Authority = lab.workload.authority
    pair = authority.issue("api", hosts=["127.0.0.1"], expires=datetime.now(UTC) - timedelta(days=1))
    (tmp_path / "pem").write_text(pair.certificate + pair.key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "pem")
    async with await asyncio.start_server(lambda *_: None, "127.0.0.1", 0, ssl=context) as server:
        add_cluster(lab, server=f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with watching(lab.management.kubeconfig()) as watcher:
            assert "has expired" in watcher.source("workload").detail
            assert (await watcher.feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))).result.certificate_expired


async def test_the_management_cluster_is_reached_by_node_flag_or_by_remembered_addresses(lab):
    vip, node = vip_and_node(lab, lab.management)
    lab.management.admin.put(api_objects.cluster(endpoint=address(vip)))
    kubeconfig = lab.management.kubeconfig(server=vip.url)
    vip.stop()
    async with watching(kubeconfig) as watcher:
        assert watcher.source("management").state == "unreachable"
        assert "--node" in watcher.source("management").detail
    for nodes in ((node.host,), ()):
        async with watching(kubeconfig, nodes=nodes) as watcher:
            assert (watcher.source("management").state, watcher.source("management").via) == (
                "live",
                node.host,
            )
            assert watcher.feed.management_connection().server == node.url
            assert watcher.machines() == {"cp-1"}


async def test_a_workload_api_that_only_the_jump_host_reaches_is_tunnelled(
    lab, tmp_path, private_home, monkeypatch
):
    from collectors.kube import connection

    hidden = lab.workload.serve_at(lab.subnet[2])
    add_cluster(lab, server=hidden.url)
    dial = connection.dial

    async def firewalled(target, *rest):
        if target == address(hidden):
            raise OSError(113, "no route from here")
        return await dial(target, *rest)

    monkeypatch.setattr(connection, "dial", firewalled)
    key = Key(tmp_path / "id")
    with Sshd(tmp_path / "jump", key) as jump:
        (private_home / ".ssh").mkdir()
        (private_home / ".ssh" / "known_hosts").write_text(jump.known_hosts_line)
        async with watching(
            lab.management.kubeconfig(), ssh=SshOptions(jump=jump.hop, key=key.path)
        ) as watcher:
            assert watcher.source("workload").live
            assert (watcher.source("workload").via, watcher.source("management").detail) == ("", "")
            assert "jump host" in watcher.source("workload").detail
            assert (await watcher.feed.probe(SHOP, Probe(ProbeKind.ENDPOINT))).result.answers

            jump.drop_connections()
            lab.workload.admin.put(api_objects.pod("web"))
            await watcher.until(lambda: watcher.pods() == {"web"})
            assert jump.logins == 2


async def test_the_connection_of_a_watch_takes_little_memory(lab):
    add_cluster(lab)
    tracemalloc.start()
    try:
        async with watching(lab.management.kubeconfig()):
            held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/sslproto.py")])
    finally:
        tracemalloc.stop()
    assert 0 < max(trace.size for trace in held.traces) < 64 * 1024

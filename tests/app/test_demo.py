"""The demo reaches nothing of the user's, and leaves nothing behind."""

import socket
from pathlib import Path

import pytest

from app.config.settings import Settings
from app.demo import running
from collectors.options import Access, SshOptions
from tests.support.demo_session import watched


async def test_only_its_own_addresses_are_mapped_and_only_to_loopback():
    async with running("drain-blocked", at_stall=True) as demo:
        redirect, cluster = demo.settings.access.redirect, demo.play.cluster
        node = cluster.members[0].address
        own = [(cluster.endpoint, 6443), (node, 6443), (node, 22)]
        assert {redirect(address)[0] for address in own} == {"127.0.0.1"}
        for address in [("203.0.113.5", 6443), ("203.0.113.5", 22), ("127.0.0.1", 22), (node, 2379)]:
            with pytest.raises(OSError, match=r"(?i)no route to host"):
                redirect(address)


async def test_the_users_own_ways_in_are_dropped(tmp_path):
    ssh = SshOptions(enabled=False, jump="jump.example", key=tmp_path / "id", pins=tmp_path / "pins")
    access = Access(kubeconfig=str(tmp_path / "config"), context="prod", nodes=("203.0.113.5",), ssh=ssh)
    mine = Settings(access=access, read_only=True, audit_log=tmp_path / "audit")
    async with running("paused", mine, fleet=False) as demo:
        assert not any(
            word in repr(demo.settings) for word in (str(tmp_path), "prod", "203.0", "jump.example")
        )
        assert demo.settings.read_only
        assert not demo.settings.access.ssh.enabled


async def test_it_writes_no_private_key_and_leaves_no_file_or_port(private_home):
    async with running("etcd-join-timeout", at_stall=True, fleet=False) as demo, watched(demo):
        folder = Path(demo.settings.access.kubeconfig).parent
        files = [path.read_text() for path in folder.rglob("*") if path.is_file()]
        assert len(files) >= 2, "the kubeconfig and the pinned host keys"
        assert not any("PRIVATE KEY" in text or "client-key" in text for text in files)
        ports = [
            demo.settings.access.redirect((demo.play.cluster.machines[0].address, p)) for p in (22, 6443)
        ]
    assert not folder.exists()
    assert [path for path in private_home.rglob("*") if path.is_file()] == []
    for address in ports:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)

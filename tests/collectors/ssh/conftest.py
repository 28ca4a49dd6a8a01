import pytest

from collectors.options import SshOptions
from simulator.ssh.node import SimulatedNode
from tests.lab.sshd import Key, NodeSshd, Sshd
from tests.support.node_servers import RecordingServers
from tests.support.ssh_rig import NAME, Rig


@pytest.fixture
def key(tmp_path):
    return Key(tmp_path / "keys" / "id")


@pytest.fixture
def node():
    return SimulatedNode(NAME, "127.0.0.1")


@pytest.fixture
def sshd(node, key, tmp_path):
    with NodeSshd(node, tmp_path / "node", key) as server:
        yield server


@pytest.fixture
def jump(key, tmp_path, private_home):
    """A jump host that the user knows."""
    with Sshd(tmp_path / "jump", key) as server:
        (private_home / ".ssh").mkdir(exist_ok=True)
        (private_home / ".ssh" / "known_hosts").write_text(server.known_hosts_line)
        yield server


@pytest.fixture
async def new_rig():
    made = []

    def make(options, **settings):
        made.append(Rig(options, **settings))
        return made[-1]

    yield make
    for rig in made:
        await rig.pool.close()


@pytest.fixture
def connect(sshd, key, new_rig):
    """Makes a rig for the real sshd. Its keywords replace the SSH options that would work."""

    def make(settings=None, **options):
        working = {"user": sshd.user, "port": sshd.port, "key": key.path}
        rig = new_rig(SshOptions(**working | options), **settings or {})
        rig.machine()
        return rig

    return make


@pytest.fixture
async def rig(connect):
    return connect()


@pytest.fixture
async def servers(node):
    """The demo's servers, which can be any user and take a password."""
    made = RecordingServers()
    made.add(node)
    yield made
    await made.close()


@pytest.fixture
def simulate(servers, new_rig):
    def make(settings=None, **options):
        rig = new_rig(SshOptions(**options), redirect=servers.redirect, **settings or {})
        rig.secrets["shop-ssh"] = {"ssh-privatekey": servers.private_key}
        rig.machine()
        return rig

    return make


def pytest_itemcollected(item):
    if {"sshd", "jump"} & set(getattr(item, "fixturenames", ())):
        item.add_marker(pytest.mark.lab)

"""Through a second sshd as the jump host, and through ~/.ssh/config."""

import asyncio
import os
import subprocess
import sys

import psutil
import pytest

from collectors.errors import Unavailable
from collectors.options import SshOptions
from collectors.ssh.ssh_config import find_route
from collectors.ssh.target import Denied
from tests.lab.install import program
from tests.lab.process import free_port
from tests.lab.sshd import Key, Sshd
from tests.support.paths import CHECKOUT
from tests.support.ssh_rig import FATAL, NAME, SHOP, listening, until


@pytest.fixture
def configure(private_home):
    def write(text):
        (private_home / ".ssh").mkdir(exist_ok=True)
        (private_home / ".ssh" / "config").write_text(text)

    return write


@pytest.fixture
async def echo():
    async def answer(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()


async def round_trip(tunnel, data=b"ping" * 50_000):
    reader, writer = await asyncio.open_connection(sock=tunnel())
    writer.write(data)
    try:
        return await reader.readexactly(len(data)) == data
    finally:
        writer.close()


async def test_nodes_share_one_jump_connection_and_outlast_its_restart(connect, jump, node, sshd):
    rig = connect(jump=jump.hop)
    rig.machine("shop-cp-other")
    node.cloud_init.write("one")
    rig.want(NAME, "shop-cp-other")
    await until(lambda: not rig.pool.busy(SHOP))
    assert (jump.logins, sshd.logins) == (1, 2)

    jump.stop()
    await until(lambda: "Cannot reach the jump host" in rig.source().detail)
    node.cloud_init.write("two")
    jump.start()

    await rig.sees("two")
    assert rig.lines() == ["one", "two"]
    assert await rig.pool.check_jump() == jump.hop


async def test_a_chain_of_jump_hosts(connect, jump, key, tmp_path, private_home):
    with Sshd(tmp_path / "inner", key) as inner:
        (private_home / ".ssh" / "known_hosts").write_text(
            f"a bad line\n{jump.known_hosts_line}{inner.known_hosts_line}"
        )
        rig = connect(jump=f"{jump.hop},{inner.hop}")
        assert (await rig.settled()).live
        assert (jump.logins, inner.logins) == (1, 1)
        async with rig.pool.borrow(SHOP, NAME) as link:
            assert link.ssh_arguments[:3] == ["-J", f"{jump.hop},{inner.hop}", "-p"]


@pytest.mark.parametrize(("known", "said"), [(False, "is not in known_hosts"), (True, "has changed")])
async def test_a_jump_host_is_checked_against_known_hosts(connect, jump, key, private_home, known, said):
    known_hosts = private_home / ".ssh" / "known_hosts"
    content = f"[{jump.host}]:{jump.port} {key.public}\n" if known else ""
    known_hosts.write_text(content)

    source = await connect(jump=jump.hop).settled()

    assert (source.state, said in source.detail) == ("denied", True)
    assert (jump.connections, known_hosts.read_text()) == (0, content)


async def test_a_jump_host_that_refuses_is_asked_once_and_never_gets_the_clusters_key(
    connect, jump, tmp_path
):
    clusters_key = Key(tmp_path / "cluster")
    jump.authorize(clusters_key)
    Key(tmp_path / "mine").path.rename(tmp_path.home() / ".ssh" / "id_ed25519")
    rig = connect(jump=jump.hop, key=None)
    rig.secrets["shop-ssh"] = {"ssh-privatekey": clusters_key.private}
    rig.machine("shop-cp-other")

    rig.want(NAME, "shop-cp-other")
    await until(lambda: len(rig.secrets_read) > 6)

    assert "refused for" in (await rig.becomes("denied")).detail
    assert "the jump host" in rig.source().detail
    assert (await until(lambda: jump.connections), jump.logins) == (1, 0)


async def test_a_node_that_the_jump_host_cannot_reach(connect, jump, node):
    node.power(False)
    source = await connect(jump=jump.hop).settled()
    assert source.state == "unreachable"
    assert f"through {jump.host}:{jump.port}" in source.detail


async def test_the_configuration_gives_user_port_key_and_jump_host(connect, configure, jump, sshd, key):
    configure(f"""
        Host Bastion
            HostName {jump.host}
            Port {jump.port}
        Host 127.0.0.*
            ProxyJump Bastion
            Port {sshd.port}
            RequestTTY force
            RemoteCommand echo not ours
        Host *
            User {sshd.user}
            IdentityFile {key.path}
    """)

    assert (await connect(user=None, port=None, key=None).settled()).live
    assert jump.logins == 1


async def test_a_user_meant_for_other_hosts_gives_way_to_the_flavours(servers, new_rig, configure):
    configure("Host *\n  User operator\n")
    rig = new_rig(SshOptions(port=servers.redirect(("127.0.0.1", 22))[1]))
    rig.secrets["shop-ssh"] = {"ssh-privatekey": servers.private_key}
    rig.machine()

    assert (await rig.settled()).live
    assert sorted(servers.logins) == [(NAME, "operator", False), (NAME, "vmware-system-user", True)]


async def test_a_proxy_command_carries_the_connection_and_ends_with_it(
    connect, configure, jump, key, node, echo
):
    known_hosts = key.path.home() / ".ssh" / "known_hosts"
    configure(
        f"Host 127.*\n  ProxyCommand {program('ssh')} -F none -o UserKnownHostsFile={known_hosts}"
        f" -i {key.path} -p {jump.port} -W %h:%p {jump.user}@{jump.host}\n"
    )
    node.cloud_init.write(FATAL)
    rig = connect()

    await rig.settled()

    assert (rig.evidence, jump.logins) == ([("cloud-init", 1, FATAL)], 1)
    assert await round_trip(await rig.pool.tunnel(echo))
    await rig.pool.close()
    assert "ssh" not in [child.name() for child in psutil.Process().children()]


async def test_the_relay_that_the_manual_gives_for_a_jumpbox_pod(connect, configure):
    manual = (CHECKOUT / "docs" / "ssh.md").read_text()
    configure("ProxyCommand " + manual.partition("exec -i jumpbox -- ")[2].splitlines()[0])
    rig = connect()
    assert (await rig.settled()).live
    assert "bash" in [child.name() for child in psutil.Process().children()]


async def test_a_failing_proxy_command_is_quoted(connect, configure):
    configure("ProxyCommand sh -c 'echo pods jumpbox not found >&2'\n")
    source = await connect().settled()
    assert source.state == "unreachable"
    assert "It said: pods jumpbox not found" in source.detail


@pytest.mark.parametrize("address", ["127.0.0.1;touch x", "$(id)", "-oProxyCommand=x", "::1%`id`", "a\nb"])
def test_an_address_with_shell_words_never_reaches_a_proxy_command(configure, address):
    configure("ProxyCommand echo %h\n")
    with pytest.raises(Denied, match="not an address"):
        find_route(address, None, None, None, personal=True)


@pytest.mark.parametrize(
    ("config", "hops", "said"),
    [
        ("Port abc\n", None, "Cannot read .*config"),
        ("Host *\n  ProxyJump bastion\n", None, "reached through itself"),
        ("", "me@bastion:port", "not of the form"),
    ],
)
def test_a_bad_route_is_explained(configure, config, hops, said):
    configure(config)
    with pytest.raises(Denied, match=said):
        find_route("127.0.0.1", None, None, hops, personal=True)


def test_hops_may_be_urls_and_ipv6():
    route = find_route("::1", None, None, "ssh://me@corp@[::1]:2222,Next", personal=False)
    assert [(host.user, str(host)) for host in route] == [
        ("me@corp", "[::1]:2222"),
        ("", "Next"),
        ("", "[::1]"),
    ]


async def test_a_redirected_run_ignores_the_users_configuration(simulate, configure, tmp_path):
    configure(f"ProxyCommand touch {tmp_path}/ran\n")
    assert (await simulate().settled()).live
    assert not (tmp_path / "ran").exists()


async def test_a_tunnel_outlasts_a_restart_of_the_jump_host(new_rig, jump, key, echo):
    pool = new_rig(SshOptions(jump=jump.hop, key=key.path, enabled=False)).pool
    local = await pool.tunnel(echo)
    assert await round_trip(local)

    jump.stop()
    with pytest.raises(Unavailable, match="jump host"):
        await pool.tunnel(echo)
    jump.start()

    assert await round_trip(local)
    assert await pool.tunnel(echo) == local
    with pytest.raises(Unavailable, match="through the jump host"):
        await pool.tunnel(("127.0.0.1", free_port()))


async def test_without_a_jump_host_there_is_no_tunnel(new_rig, echo):
    assert await new_rig(SshOptions()).pool.tunnel(echo) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_the_configuration_is_read_in_any_locale(private_home, encoding):
    folder = private_home / ".ssh"
    folder.mkdir(exist_ok=True)
    (folder / "config").write_text("Include more\r\n# Zürich\r\n", encoding)
    (folder / "more").write_text("Host other\n  Port 24\n# Zürich\nHost a\n  Port 23\n", encoding)
    code = (
        "from collectors.ssh.ssh_config import *; print(find_route('a', None, None, None, personal=True)[0])"
    )
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}

    ran = subprocess.run(
        [sys.executable, "-c", code], env=ascii_only, cwd=CHECKOUT, capture_output=True, text=True
    )

    assert (ran.stdout, ran.stderr) == ("a:23\n", "")


@pytest.mark.parametrize(
    "config",
    [
        "Host *\n ServerAliveInterval 1m\n ConnectTimeout 10s\n ProxyJump j\n",
        "Host *\n Compression yes\n RekeyLimit 1G 1h30m\n ConnectTimeout none\n",
        "Host n\n ProxyJump j\nHost *\n ProxyCommand relay\n",
        "Host n\n ProxyCommand relay\nHost *\n ProxyJump j\n",
        "Host n\n ProxyCommand none\nHost *\n ProxyJump j\n",
        # OpenSSH 9.2 and 10.5 disagree on `ProxyJump none` before a ProxyCommand. We do as 9.2 does.
        "Host n\n ProxyJump none\nHost *\n ProxyJump j\n",
    ],
)
def test_the_route_is_the_one_that_ssh_takes(configure, private_home, config):
    configure("Host j\n ProxyCommand none\n" + config)
    printed = subprocess.check_output([program("ssh"), "-F", private_home / ".ssh" / "config", "-G", "n"])
    real = dict(line.split(" ", 1) for line in printed.decode().splitlines())

    *hops, node = find_route("n", None, None, None, personal=True)

    assert ",".join(hop.name for hop in hops) == real.get("proxyjump", "")
    assert node.proxy_command == real.get("proxycommand", "")


async def test_a_tunnel_listens_nowhere(new_rig, jump, key, echo):
    before = listening()
    tunnel = await new_rig(SshOptions(jump=jump.hop, key=key.path)).pool.tunnel(echo)
    assert await round_trip(tunnel)
    assert listening() == before

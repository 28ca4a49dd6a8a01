"""Who logs in with what, and what happens when that is refused."""

import asyncio
import os
import subprocess
import tempfile

import pytest

from collectors.errors import Unavailable
from collectors.options import SshOptions
from collectors.ssh import prompt
from diagnosis.model.logs import Stream
from diagnosis.model.probes import ProbeKind
from simulator.ssh.node import SimulatedNode
from tests.lab.install import program
from tests.lab.process import Process, free_port
from tests.lab.sshd import Key
from tests.support.ssh_rig import FATAL, NAME, SHOP, until


@pytest.fixture
def agent(monkeypatch, tmp_path):
    """A real ssh-agent. Call it to add a key."""
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        path = f"{folder}/agent"
        process = Process([program("ssh-agent"), "-D", "-a", path], tmp_path / "agent.log")
        process.wait_until(lambda: os.path.exists(path), "the agent")
        monkeypatch.setenv("SSH_AUTH_SOCK", path)

        def add(key, phrase=""):
            askpass = tmp_path / "askpass"
            askpass.write_text(f"#!/bin/sh\necho {phrase}\n")
            askpass.chmod(0o755)
            environment = os.environ | {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
            subprocess.run([program("ssh-add"), "-q", key.path], env=environment, check=True)

        yield add
        process.stop()


@pytest.fixture
def locked_key(tmp_path, sshd):
    key = Key(tmp_path / "locked", "sesame")
    sshd.authorize(key)
    return key


async def several_rechecks(rig):
    """Each look for new credentials reads the Secrets again."""
    before = len(rig.secrets_read)
    await until(lambda: len(rig.secrets_read) > before + 4)


async def test_the_clusters_key_is_used_and_never_written_down(connect, key, private_home):
    rig = connect(key=None)
    rig.secrets["shop-ssh"] = {"ssh-privatekey": key.private}

    assert (await rig.settled()).live

    assert rig.secrets_read == ["shop-ssh"]
    files = [path for path in private_home.rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if key.private.splitlines()[3] in path.read_bytes()]


async def test_a_given_key_needs_no_secret(rig):
    assert (await rig.settled()).live
    assert rig.secrets_read == []


async def test_a_supervisor_has_its_user_and_tkgm_another(simulate, servers, tmp_path):
    (tmp_path / "capv").write_bytes(servers.private_key)
    await simulate().settled()
    await simulate({"supervisor": False}, key=tmp_path / "capv").settled()

    assert servers.logins == [(NAME, "vmware-system-user", True), (NAME, "capv", True)]


async def test_with_no_key_nothing_is_dialled_and_the_flag_is_named(connect, sshd):
    rig = connect({"supervisor": False}, key=None, user=None)

    source = await rig.settled()

    assert source.state == "denied"
    assert "No SSH key for capv" in source.detail
    assert "--ssh-key" in source.detail
    assert sshd.connections == 0


async def test_a_forbidden_secret_is_named(connect):
    rig = connect(key=None)
    rig.secrets["shop-ssh"] = Unavailable("secrets is forbidden.")
    assert "Cannot read Secret shop-ssh: secrets is forbidden." in (await rig.settled()).detail


async def test_a_key_that_was_read_serves_while_the_management_cluster_is_away(connect, key, sshd):
    rig = connect({"recheck": 0}, key=None)
    rig.secrets["shop-ssh"] = {"ssh-privatekey": key.private}
    await rig.settled()

    rig.secrets["shop-ssh"] = Unavailable("no answer")
    sshd.drop_connections()

    await until(lambda: sshd.logins == 2)
    await rig.becomes("live")


async def test_a_rejected_login_is_not_repeated_until_there_is_a_new_key(connect, sshd, key, tmp_path):
    rig = connect(key=None)
    rig.secrets["shop-ssh"] = {"ssh-privatekey": Key(tmp_path / "wrong").private}

    source = await rig.settled()
    await several_rechecks(rig)
    answer = await rig.probe(ProbeKind.CONTAINERS)

    assert source.state == "denied"
    assert f"refused for {sshd.user}" in source.detail
    assert "Secret shop-ssh" in source.detail
    assert answer.error == rig.tail().note == source.detail
    assert await until(lambda: sshd.connections) == 1

    rig.secrets["shop-ssh"] = {"ssh-privatekey": key.private}
    await rig.becomes("live")
    assert sshd.connections == 2


async def test_a_new_vm_gets_exactly_one_more_try(simulate, servers):
    servers.users = ()
    rig = simulate({"second_chance": 0.1})
    rig.machine(joined=False)

    await rig.settled()
    await until(lambda: len(servers.logins) == 2)
    await several_rechecks(rig)
    assert len(servers.logins) == 2

    servers.users = ("vmware-system-user",)
    rig.pool.attend([SHOP], NAME)
    await rig.becomes("live")


async def test_the_agent_serves(connect, agent, key):
    agent(key)
    assert (await connect(key=None).settled()).live


async def test_a_dead_agent_does_no_harm(rig, monkeypatch, tmp_path):
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "gone"))
    assert (await rig.settled()).live


async def test_the_default_key_serves(connect, sshd, private_home):
    sshd.authorize(Key(private_home / ".ssh" / "id_ed25519"))
    assert (await connect(key=None).settled()).live


async def test_an_encrypted_key_is_explained_and_then_taken_from_the_agent(connect, locked_key, agent):
    rig = connect(key=locked_key.path)
    assert f"is encrypted. Run `ssh-add {locked_key.path}`" in (await rig.settled()).detail

    agent(locked_key, "sesame")

    await rig.becomes("live")


async def test_an_encrypted_key_opens_with_the_variable(connect, locked_key, monkeypatch):
    monkeypatch.setenv("STALLWATCH_SSH_PASSPHRASE", "wrong")
    assert "has another passphrase" in (await connect(key=locked_key.path).settled()).detail
    monkeypatch.setenv("STALLWATCH_SSH_PASSPHRASE", "sesame")
    assert (await connect(key=locked_key.path).settled()).live


async def test_a_passphrase_is_asked_for_only_when_needed(connect, key, locked_key, agent, monkeypatch):
    prompts = []
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("getpass.getpass", lambda prompt: prompts.append(prompt) or "sesame")
    held = Key(key.path.with_name("held"), "other")
    agent(held, "other")

    for candidate in (key, held, locked_key, locked_key):
        await asyncio.to_thread(prompt.ask_for_passphrase, SshOptions(key=candidate.path))

    assert len(prompts) == 1
    assert (await connect(key=locked_key.path).settled()).live


@pytest.mark.parametrize(("content", "said"), [(None, "Cannot read the key"), ("hello", "not a private key")])
async def test_a_bad_key_file_is_named(connect, tmp_path, content, said):
    if content:
        (tmp_path / "bad").write_text(content)
    detail = (await connect(key=tmp_path / "bad").settled()).detail
    assert said in detail
    assert str(tmp_path / "bad") in detail


@pytest.mark.parametrize("asked", [False, True])
async def test_the_password_secret_is_used_only_when_asked_for(simulate, servers, asked):
    servers.password = "correct horse"
    rig = simulate(use_password=asked)
    rig.secrets = {"shop-ssh-password": {"ssh-passwordkey": b"correct horse"}}

    assert (await rig.settled()).live is asked
    assert ("shop-ssh-password" in rig.secrets_read) is asked


async def test_a_wrong_password_is_sent_once(simulate, servers):
    servers.password = "correct horse"
    rig = simulate({"second_chance": 0}, use_password=True)
    rig.machine(joined=False)
    rig.secrets = {"shop-ssh-password": {"ssh-passwordkey": b"tr0ub4dor"}}

    source = await rig.settled()
    rig.pool.attend([SHOP], NAME)
    await several_rechecks(rig)

    assert servers.passwords_tried == ["tr0ub4dor"]
    assert source.state == "denied"
    assert "tr0ub4dor" not in source.detail


async def test_an_expired_password_is_explained_and_not_retried(connect, sshd, key):
    sshd.stand_ins.password_expired = True
    rig = connect(key=None)
    rig.secrets["shop-ssh"] = {"ssh-privatekey": key.private}

    source = await rig.settled()
    await several_rechecks(rig)

    assert source.state == "denied"
    assert "has expired" in source.detail
    assert sshd.logins == 1


async def test_a_sudo_that_wants_a_password_is_asked_once_and_explained(rig, node, sshd):
    sshd.stand_ins.sudo_wants_password = True
    node.cloud_init.write(FATAL)

    await rig.settled()

    assert "sudo needs a password" in (await rig.becomes("denied")).detail
    await until(lambda: "sudo needs a password" in rig.tail(Stream.KUBELET).note)
    assert "sudo needs a password" in (await rig.probe(ProbeKind.CONTAINERS)).error
    assert (await rig.probe(ProbeKind.ADDRESSES)).result.addresses
    assert [line for line in sshd.commands if "sudo" in line] == ["sudo -n true"]


async def test_without_sudo_what_the_user_may_read_is_read(rig, node, sshd):
    sshd.stand_ins.replace("sudo", 'echo "bash: sudo: command not found" >&2; exit 127')
    sshd.stand_ins.session.write_text(
        sshd.stand_ins.session.read_text().replace("export", "export LAB_ROOT=1")
    )
    node.cloud_init.write(FATAL)

    assert (await rig.settled()).live
    assert rig.evidence == [("cloud-init", 1, FATAL)]


async def test_an_account_that_can_run_nothing_is_not_called_live(rig, sshd):
    sshd.stand_ins.session.write_text("#!/bin/sh\necho This account is currently not available.\nexit 1\n")

    source = await rig.settled()

    assert (source.state, "currently not available" in source.detail) == ("denied", True), source
    assert "live" not in {seen.state for seen in rig.states}


async def test_a_closed_port_is_unreachable_until_it_opens(rig, node):
    node.power(False)

    source = await rig.settled()

    assert source.state == "unreachable"
    assert "connection refused" in source.detail
    node.power(True)
    await rig.becomes("live")


async def test_a_port_that_says_nothing_times_out(new_rig, key):
    listener = await asyncio.start_server(
        lambda reader, writer: held.append(writer), "127.0.0.1", free_port()
    )
    held = []
    async with listener:
        rig = new_rig(SshOptions(port=listener.sockets[0].getsockname()[1], key=key.path), connect=0.2)
        rig.machine()
        detail = (await rig.settled()).detail
        # From Python 3.12 a server waits for its connections when it closes.
        listener.close()
        for writer in held:
            writer.close()
    assert "no answer in time" in detail


async def test_doctor_learns_who_got_in(rig, sshd):
    assert await rig.pool.check_login(SHOP, NAME) == (f"{sshd.user}@127.0.0.1:{sshd.port}", "")
    with pytest.raises(Unavailable, match="no Machine other"):
        await rig.pool.check_login(SHOP, "other")


async def test_a_replaced_machine_is_dialled_afresh(simulate, servers):
    rig = simulate()
    await rig.settled()

    successor = SimulatedNode(NAME, "127.0.0.1")
    successor.cloud_init.write("second life")
    servers.add(successor)
    rig.machine(uid="another")

    await rig.sees("second life")

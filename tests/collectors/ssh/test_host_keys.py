import json
from pathlib import Path

import pytest

from tests.support.ssh_rig import NAME, until

SAMPLE = Path(__file__).with_name("host-keys-v1.json")


async def test_a_changed_key_stops_the_connection_in_this_run_and_the_next(connect, sshd, private_home):
    pins = private_home / "data" / "stallwatch" / "host-keys.json"
    rig = connect()
    await rig.settled()
    assert json.loads(pins.read_text())["machines"][f"uid-{NAME}"]["key"] == sshd.host_key.public

    sshd.stop()
    sshd.change_host_key()
    sshd.start()

    detail = (await rig.becomes("denied")).detail
    assert "host key of 127.0.0.1 has changed" in detail
    assert f"uid-{NAME} from {pins}" in detail
    assert (await connect().settled()).detail == detail
    assert sshd.connections == 1

    pins.unlink()
    await rig.becomes("live")


async def test_a_new_machine_at_a_reused_address_may_have_a_new_key(rig, sshd):
    await rig.settled()
    rig.machine(deleted=True)
    sshd.stop()
    sshd.change_host_key()
    sshd.start()

    rig.machine("shop-cp-next")

    assert (await rig.settled("shop-cp-next")).live


async def test_a_key_is_pinned_only_by_a_login_that_worked(connect, sshd, tmp_path):
    sshd.authorize()
    await connect(pins=tmp_path / "pins").settled()
    await until(lambda: sshd.connections)
    assert not (tmp_path / "pins").exists()


async def test_version_1_still_holds(connect):
    assert "has changed" in (await connect(pins=SAMPLE).settled()).detail


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"version": 2, "machines": []}', "has version 2"),
        ('{"version": 1, "mach', "Cannot read the pinned host keys"),
        (SAMPLE.read_text().replace("ssh-ed25519", "nonsense"), "is not a valid key"),
    ],
    ids=["newer", "cut off", "no key"],
)
async def test_an_unusable_file_is_refused_and_left_alone(connect, sshd, tmp_path, content, said):
    (tmp_path / "pins").write_text(content)

    source = await connect(pins=tmp_path / "pins").settled()

    assert (source.state, said in source.detail) == ("denied", True)
    assert ((tmp_path / "pins").read_text(), sshd.connections) == (content, 0)


async def test_a_pin_that_cannot_be_saved_holds_for_the_run(connect, sshd, key):
    rig = connect(pins=key.path / "not a folder" / "pins")
    assert "for this run only" in (await rig.settled()).detail

    sshd.stop()
    sshd.change_host_key()
    sshd.start()

    assert "has changed" in (await rig.becomes("denied")).detail

"""The recorder, and that what it writes reads back as what was seen."""

import gzip
import json
import os
import stat
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from app.config.settings import Settings
from app.output.json_format import cluster_json
from app.session import build
from app.session.build import rules, saved_sessions
from app.session.session import Mode, Session
from collectors.errors import UserError
from collectors.feed import Feed
from collectors.store.clock import SetClock
from collectors.store.store import Store
from collectors.store.updates import (
    Answered,
    EndpointResolved,
    FixMade,
    LinesSeen,
    ListFinished,
    Listing,
    ListLost,
    ListStarted,
    ObjectSeen,
    ReadMade,
    SourceChanged,
    WorkloadDropped,
)
from collectors.wire.codecs import Api, api_of, codec_for
from diagnosis.model.logs import LogLine, Stream
from diagnosis.model.meta import ClusterKey, Ref
from diagnosis.model.probes import Answer, PortForward, Probe, ProbeKind
from diagnosis.model.reads import ControllerRead, OwnedRead, ReadOutcome, ReadResult
from diagnosis.model.snapshot import FixNote
from diagnosis.model.sources import Source, SourceState
from tests.support import saved_samples
from tests.support.command_line import check
from tests.support.saved_samples import BEGAN, SAVED, read_recording
from tests.support.shared import shared

SHOP = ClusterKey("team-a", "shop")
PODS = Listing(Api.WORKLOAD, "", "Pod", SHOP)
PROBE = Probe(ProbeKind.PORT_FORWARD, "shop-cp-a")


def seen(item, deleted=False):
    group, kind = item["apiVersion"].rpartition("/")[0], item["kind"]
    api = api_of(group, kind)
    listing = Listing(api, group, kind, SHOP if api is Api.WORKLOAD else None)
    return ObjectSeen(listing, codec_for(api, group, kind).from_dict(item), deleted)


EVERY_KIND_OF_UPDATE = [
    SourceChanged(None, Source("management", SourceState.LIVE)),
    SourceChanged(SHOP, Source("workload", SourceState.LIVE, BEGAN, "a detail", via="shop-cp-a")),
    *map(seen, saved_samples.management(seen=None)),
    WorkloadDropped(SHOP),
    *(seen(n | {"status": {"conditions": n["status"]["conditions"]}}) for n in saved_samples.nodes()),
    ListStarted(PODS),
    *map(seen, saved_samples.pods()[:2]),
    ListFinished(PODS),
    seen(saved_samples.pods()[0], deleted=True),
    ListLost(PODS),
    LinesSeen(SHOP, (LogLine(Stream.CLOUD_INIT, 5, saved_samples.FATAL, BEGAN, "shop-cp-new"),)),
    Answered(SHOP, Answer(PROBE, BEGAN, PortForward(400, "Upgrade request required"))),
    FixMade(SHOP, FixNote(BEGAN, "scale-down-workload", "load reduced", "Scaled apps/db to 0")),
]
SLED = {
    "apiVersion": "rack.example/v1",
    "kind": "Sled",
    "metadata": {"name": "s"},
    "status": {"phase": "Off"},
}
OWNED, ERROR = OwnedRead(Ref("Machine", "m", uid="1")), LogLine(Stream.CONTROLLER, 1, "E0102 no power", BEGAN)
UPDATES_OF_A_TRACE = [
    ObjectSeen(
        Listing(Api.MANAGEMENT, "rack.example", "Sled", fetched=True),
        codec_for(Api.MANAGEMENT, "rack.example", "Sled").from_dict(SLED),
    ),
    ReadMade(SHOP, OWNED, ReadResult(ReadOutcome.FOUND, BEGAN, objects=(Ref("Sled", "s", "rack.example"),))),
    ReadMade(SHOP, OWNED, None),
    ReadMade(
        SHOP,
        ControllerRead("Sled", "rack.example"),
        ReadResult(ReadOutcome.FORBIDDEN, BEGAN, lines=(ERROR,)),
    ),
    ListLost(PODS, forbidden=True),
    EndpointResolved(SHOP, ("192.0.2.10",)),
]


def recorded_session(path):
    chosen = rules(Settings())
    session = Session(Store(SetClock(BEGAN), chosen.phrases), Feed(), chosen, Settings(), Mode.LIVE)
    session.context = "prod"
    build.record(session, path)
    return session


async def record(path, updates):
    async with recorded_session(path).running() as session:
        for update in updates:
            session.store.apply(update)
        session.store.clock.time = SAVED


@pytest.mark.parametrize("name", ["run.jsonl", "run.jsonl.gz"])
async def test_every_update_reads_back(tmp_path, name):
    updates = [*EVERY_KIND_OF_UPDATE, *UPDATES_OF_A_TRACE]
    await record(tmp_path / name, updates)
    entries = list(read_recording(tmp_path / name))
    assert [item for _, item in entries if item != ""] == updates
    assert (entries[0].at, entries[-1].at) == (BEGAN, SAVED)
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


async def test_object_lines_have_the_shape_of_a_plain_watch(tmp_path):
    machine = saved_samples.management()[2]
    bare = ObjectSeen(PODS, codec_for(Api.WORKLOAD, "", "Pod").from_dict({"metadata": {"name": "p"}}))
    updates = [seen(machine), seen(machine | {"status": {}}), seen(machine, deleted=True), bare]
    await record(tmp_path / "run.gz", updates)
    header, *lines, _ = map(json.loads, gzip.decompress((tmp_path / "run.gz").read_bytes()).splitlines())
    assert (header["format"], header["version"]) == ("stallwatch-recording", 1)
    assert {tuple(line) for line in lines} == {("at", "api", "cluster", "type", "object")}
    assert [(line["api"], line["cluster"], line["type"], line["object"]["kind"]) for line in lines] == [
        *(("management", "team-a/shop", change, "Machine") for change in ("ADDED", "MODIFIED", "DELETED")),
        ("workload", "team-a/shop", "ADDED", "Pod"),
    ]


def test_the_first_version_stays_readable():
    path = Path(__file__).with_name("recording-v1.jsonl")
    assert [item for _, item in read_recording(path) if item != ""] == EVERY_KIND_OF_UPDATE
    assert check(path).cluster["findings"][0]["confidence"] == "confirmed"


def test_a_recording_with_a_trace_stays_readable():
    found = check(Path(__file__).with_name("recording-v1-trace.jsonl"))
    assert found.err == "" and "rack 7 has no power budget left" in found.cluster["trace"][-1]["message"]


def test_a_kind_that_is_no_longer_read_costs_a_recording_nothing(tmp_path):
    original = Path(__file__).with_name("recording-v1.jsonl")
    header, *lines = original.read_text().splitlines()
    image = saved_samples.thing("run.tanzu.vmware.com/v1alpha3", "OSImage", "photon")
    place = {"at": json.loads(header)["at"], "api": "management", "cluster": None}
    listed = place | {"group": "run.tanzu.vmware.com", "kind": "OSImage"}
    added = [listed | {"list": "started"}, place | {"object": image}, listed | {"list": "finished"}]
    (tmp_path / "old.jsonl").write_text("\n".join([header, *map(json.dumps, added), *lines]))
    found = check(tmp_path / "old.jsonl")
    assert (found.cluster, found.err) == (check(original).cluster, check(original).err)


async def test_planted_secrets_are_absent(tmp_path):
    token, password = "abcdef.0123456789abcdef", "hunter2hunter2"
    cluster, plane, machine, *_ = saved_samples.management()
    cluster["metadata"]["annotations"] = {
        "kubectl.kubernetes.io/last-applied-configuration": password,
        "cluster.x-k8s.io/conversion-data": password,
        "example.com/anything": password,
        "cluster.x-k8s.io/paused": f"until {token}",
    }
    cluster["metadata"]["labels"]["password"] = password
    cluster["spec"]["topology"] = {"variables": [{"name": "vcenter", "value": password}]}
    plane["spec"]["kubeadmConfigSpec"] = {"files": [{"path": "/etc/key", "content": password}]}
    machine["status"]["conditions"][0]["message"] = f"kubeadm join --token {token}"
    pod = saved_samples.pods()[0]
    pod["spec"]["containers"] = [{"name": "db", "env": [{"name": "KEY", "value": password}]}]
    others = [
        SourceChanged(SHOP, Source("workload", SourceState.DENIED, detail=f"password={password}")),
        LinesSeen(SHOP, (LogLine(Stream.KUBELET, 1, f"token: {token}"),)),
        Answered(SHOP, Answer(PROBE, BEGAN, error=f"Authorization: Bearer {password}")),
    ]
    await record(tmp_path / "run", [*map(seen, (cluster, plane, machine, pod)), *others])
    text = (tmp_path / "run").read_text()
    assert [secret for secret in (token, password) if secret in text] == []
    assert "cluster.x-k8s.io/paused" in text
    assert "kubeadm join --token" in text


async def test_it_never_overwrites(tmp_path):
    session = recorded_session(tmp_path / "late")
    (tmp_path / "late").write_text("precious")
    with pytest.raises(UserError, match="never overwrites"):
        async with session.running():
            pass
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    for name in ("late", "link"):
        with pytest.raises(UserError, match="never overwrites"):
            recorded_session(tmp_path / name)
    assert (tmp_path / "late").read_text() == "precious"


async def test_a_quiet_recording_still_tells_the_time(tmp_path):
    async with recorded_session(tmp_path / "run.gz").running() as session:
        session.store.apply(seen(saved_samples.management()[0]))
        session.store.clock.time = SAVED

        def has_ticked():
            try:
                return list(read_recording(tmp_path / "run.gz"))[-1].at == SAVED
            except UserError:
                return False

        assert await session.until(has_ticked, 30)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
async def test_a_full_disk_is_reported_and_the_watch_goes_on(tmp_path, monkeypatch):
    at_exit = []
    monkeypatch.setattr("atexit.register", lambda function, text, **options: at_exit.append(text))
    async with recorded_session(tmp_path / "run").running() as session:
        with open("/dev/full", "wb") as full:
            os.dup2(full.fileno(), session.recorder._file.fileno())
        assert await session.until(lambda: "recording" in session.store.shared_sources, 30)
        for item in saved_samples.management():
            session.store.apply(seen(item))
        assert await session.until(lambda: SHOP in session.views, 30)
    assert "No space left on device" in session.store.shared_sources["recording"].detail
    (said,) = at_exit
    assert "No space left on device" in said


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
async def test_a_disk_that_has_room_again_leaves_the_written_part_readable(tmp_path, monkeypatch):
    monkeypatch.setattr("atexit.register", lambda *arguments, **options: None)
    path, first = tmp_path / "run.gz", seen(saved_samples.management()[0])
    async with recorded_session(path).running() as session:
        session.store.apply(first)
        session.recorder._flush()
        file = session.recorder._file.fileno()
        with open(os.dup(file), "wb") as disk, open("/dev/full", "wb") as full:
            os.dup2(full.fileno(), file)
            for number in range(2000):
                session.store.apply(EndpointResolved(SHOP, (str(number * 7919**5),)))
            assert await session.until(lambda: session.recorder.failure, 30)
            os.dup2(disk.fileno(), file)
    assert first in [item for _, item in read_recording(path)]


async def test_a_local_clock_that_was_ahead_does_not_shift_the_recording(tmp_path):
    session = recorded_session(tmp_path / "run")
    session.store.clock.time = SAVED + timedelta(days=1)
    async with session.running():
        session.store.apply(SourceChanged(None, Source("management", SourceState.CONNECTING)))
        session.store.clock.time = BEGAN
        for update in EVERY_KIND_OF_UPDATE:
            session.store.apply(update)
    assert {entry.at for entry in read_recording(tmp_path / "run")} == {BEGAN}
    assert check(tmp_path / "run").status == 1


async def test_a_recording_of_a_server_that_never_answered_could_not_tell(tmp_path):
    await record(tmp_path / "run", [SourceChanged(None, Source("management", SourceState.UNREACHABLE))])
    assert check(tmp_path / "run").status == 3


@pytest.mark.parametrize("name", ["capi-v1.9/deletion-hook", "capi-v1.13/paused"])
@pytest.mark.shared
@pytest.mark.slow
async def test_redaction_keeps_all_that_a_diagnosis_of_real_controllers_reads(tmp_path, name):
    original = shared("recordings", f"{name}.jsonl.gz")
    async with recorded_session(tmp_path / "again").running() as session:
        for at, item in read_recording(original):
            session.store.clock.time = at
            if item == "stalled":
                break
            if not isinstance(item, str):
                session.store.apply(item)
    settings = Settings(grace=timedelta(minutes=3))
    ours, theirs = (
        cluster_json(*saved_sessions(settings, [path], at)[0].views.values())
        for path in (tmp_path / "again", original)
    )
    assert ours == theirs
    assert ours["findings"]

"""What cannot be read is named with the reason, and never passes for a healthy cluster."""

import gzip
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.files import limits
from tests.support import saved_samples
from tests.support.command_line import check
from tests.support.described import DESCRIBED_NODE, DESCRIBED_POD, described
from tests.support.saved_samples import as_json, as_yaml, listing, save

DUMP = as_yaml(listing(saved_samples.management()))
HEALTHY = [*saved_samples.management(stalled=False), *saved_samples.nodes(stalled=False)]
OPENING = "apiVersion: v1\nkind: Node\nmetadata:\n  name: a\n"
LAUGHS = "spec:\n  a0: &a0 [x, x]\n" + "".join(
    f"  a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


UNUSABLE = {
    "empty": ("", "it is empty"),
    "blank": ("\n \n", "it is empty"),
    "prose": ("Dear support,\nour upgrade hangs.\n", "not a recording, a dump"),
    "table": (
        "$ kubectl get cluster -n team-a\nNAME   PHASE\nshop   Provisioned\n",
        "run `kubectl get cluster-api,events -n team-a -o yaml > management.yaml`",
    ),
    "another program's log": (
        "2026-01-10T10:00:00Z GET /index.html 200\n" * 5,
        "a log that stallwatch knows",
    ),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not text"),
    "zstd": (b"\x28\xb5\x2f\xfd" + bytes(100), "Unpack it"),
    "tree": (
        "NAME          READY  SEVERITY  REASON  SINCE  MESSAGE\nCluster/shop  False  Warning   Up      5s     a\n",
        "a tree from `clusterctl describe`",
    ),
    "mistyped kind": (
        DUMP.replace("kind: Cluster", "kind: Cluser")[: DUMP.index("- apiVersion: contr") - 1]
        + "kind: List\n",
        'kind "Cluser". Did you mean Cluster?',
    ),
    "damaged gzip": (gzip.compress(DUMP.encode())[:10] + b"\xff" * 50, "gzip data is damaged"),
    "empty list": (as_yaml(listing([])), "its list is empty"),
    "other kinds": (as_yaml(saved_samples.thing("v1", "Secret", "s")), "does not read (Secret)"),
    "no cluster": (
        as_yaml(saved_samples.thing("run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesRelease", "x")),
        "No cluster",
    ),
    "broken yaml": (OPENING + "spec:\n  a: [1\n  b: 2\n", "line 7 is not valid YAML"),
    "yaml cut off": (DUMP[: DUMP.index("  status:", len(DUMP) // 2)], "is cut off"),
    "json cut off": (as_json(listing(HEALTHY))[:2000], "is not valid JSON (it is cut off)"),
    "a line that the terminal wrapped": (DUMP.replace("Missing etcd", "Missing\netcd"), "not valid YAML"),
    "deep yaml": (OPENING + "spec: " + "[" * 200 + "]" * 200, "nested more than 100"),
    "very deep yaml": (OPENING + "spec: " + "[" * 100_000, " nest"),
    "deep json": ('{"metadata": {"a": ' + "[" * 100_000 + "]" * 100_000 + "}}", "nested more than 100"),
    "deep recording": (
        '{"at": "2026-01-10T10:00:00Z", "object": {"a": ' + "[" * 2_000_000,
        "nested too deeply",
    ),
    "aliases": (OPENING + LAUGHS, "aliases expand past the limit"),
    "an alias with no anchor": (OPENING + "spec: *gone\n", "alias *gone has no anchor"),
    "notes alone": ('{"at": "2026-01-10T10:00:00Z", "note": "idle"}\n', "nothing to read"),
    "newer recording": (
        '{"at": 5, "format": "stallwatch-recording", "version": 2}\n',
        "version 2, and this stallwatch reads version 1",
    ),
}


@pytest.mark.parametrize("case", UNUSABLE)
def test_input_with_nothing_usable_exits_2(tmp_path, case):
    content, reason = UNUSABLE[case]
    result = check(save(tmp_path / "given.txt", content))
    assert (result.status, result.out) == (2, "")
    assert "given.txt" in result.err
    assert reason in result.err


def test_a_missing_path_is_refused_even_beside_a_good_one(tmp_path):
    result = check(save(tmp_path / "dump.yaml", HEALTHY), tmp_path / "mistyped.log")
    assert result.status == 2
    assert "mistyped.log: No such file" in result.err


def test_an_empty_folder(tmp_path):
    result = check(tmp_path)
    assert result.status == 2
    assert "contains no files" in result.err


def test_strays_in_a_folder_are_named_and_change_no_verdict(tmp_path):
    save(tmp_path / "dump.yaml", HEALTHY)
    save(tmp_path / "screen.png", UNUSABLE["picture"][0])
    save(tmp_path / ".git" / "config", "hidden")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    result = check(tmp_path)
    assert (result.status, result.cluster["state"]) == (0, "steady")
    assert [line.split(": ")[1].rpartition("/")[2] for line in result.err.splitlines()] == [
        "pipe",
        "screen.png",
    ]


def test_no_finding_beside_a_damaged_dump_is_no_verdict(tmp_path):
    save(tmp_path / "management.yaml", HEALTHY)
    save(tmp_path / "pods.json", as_json(listing(saved_samples.pods()))[:3000])
    result = check(tmp_path)
    assert result.status == 3
    assert any("pods.json" in note for note in result.json["notes"])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("kind: Machine", "kind: Machien"),
        ("kind: Node", "kind: node"),
        ("kind: Node", "kind: \uff2eode"),
        ("x-k8s.io/v1", "xk8s.io/v1"),
    ],
)
def test_no_finding_beside_a_mistyped_kind_is_no_verdict(tmp_path, right, wrong):
    save(tmp_path / "good.yaml", HEALTHY)
    result = check(save(tmp_path / "typed.yaml", as_yaml(HEALTHY[2:]).replace(right, wrong, 1)).parent)
    assert result.status == 3
    assert "typed.yaml: shop-cp-a has the unknown kind" in result.err


def test_no_finding_beside_documents_whose_gzip_is_cut_off_is_no_verdict(tmp_path):
    result = check(save(tmp_path / "a.gz", gzip.compress("---\n".join(map(as_yaml, HEALTHY)).encode())[:-12]))
    assert (result.status, "a.gz: its compressed data is cut off" in result.err) == (3, True)


def test_a_damaged_line_inside_a_recording_is_named(tmp_path):
    lines = saved_samples.recording(saved_samples.management()).splitlines()
    result = check(save(tmp_path / "run.jsonl", "\n".join([*lines[:2], lines[0][:90], *lines[2:]])))
    assert result.status == 1
    assert "skipped 1 damaged line, from line 3" in result.err


def test_an_error_never_quotes_the_broken_line(tmp_path):
    result = check(save(tmp_path / "a.yaml", OPENING + "data:\n  key: [hunter2hunter2\n  b: : :\n"))
    assert result.status == 2
    assert "hunter2" not in result.err


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (OPENING.encode() + b"  a: b\n" * 300_000, "the limit for one object"),
        (b'{"metadata": {"a": [\n' + b"1,\n" * 900_000, "the limit for one object"),
        (gzip.compress(b"a" * 3 * limits.MIB), "times its size"),
        (b"a\n" * 3 * limits.MIB, "the limit for a file"),
        (saved_samples.recording(HEALTHY).encode() + b"{" * 3 * limits.MIB, "one line of a recording"),
    ],
    ids=["yaml", "json", "gzip", "file", "line"],
)
def test_limits_of_size(tmp_path, monkeypatch, content, reason):
    for name, size in (
        ("HELD_BYTES", 1),
        ("OBJECT_BYTES", 1),
        ("RECORDING_LINE_BYTES", 1),
        ("FILE_BYTES", 4),
    ):
        monkeypatch.setattr(limits, name, size * limits.MIB)
    result = check(save(tmp_path / "big", content))
    assert result.status == 2
    assert reason in result.err


EVERYTHING = [
    *saved_samples.management(),
    *saved_samples.nodes(namespace="team-a"),
    *saved_samples.pods()[:4],
]
WHOLE = [
    as_yaml(listing(EVERYTHING)),
    as_json(listing(EVERYTHING)),
    saved_samples.recording(EVERYTHING),
    saved_samples.FAILED_JOIN,
    "\n\n".join(map(described, saved_samples.management())) + DESCRIBED_NODE + DESCRIBED_POD,
    saved_samples.journal(saved_samples.FAILED_JOIN, "cloud-init"),
]
SCRAPS = st.sampled_from(
    [b"", b"\n", b"\0", b"\xff", b'"', b"{", b"[", b"]", b": ", b"- ", b"&a ", b"*a", b"\\ud800"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.just("0001-01-01T00:00:00+01:00"),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "items", "at"]), inner)
    ),
    max_leaves=4,
)


def assert_survives(path):
    result = check(path)
    assert result.status in (0, 1, 2, 3), result.err
    if result.status != 2:
        assert not any(cluster["errors"] for cluster in result.json["clusters"])


@settings(max_examples=100)
@given(
    st.sampled_from(WHOLE),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 300), SCRAPS), max_size=4),
    st.sampled_from(["", "", "", "tar", "tar.gz", "tar.xz", "zip"]),
    st.just(1) | st.floats(0, 1),
)
def test_no_damage_to_the_bytes_crashes_a_reader(tmp_path, whole, edits, form, kept):
    data = saved_samples.packed({"a/b": whole}, form) if form else whole.encode()
    data = data[: int(len(data) * kept)]
    for share, lost, scrap in edits:
        place = int(share * len(data))
        data = data[:place] + scrap + data[place + lost :]
    assert_survives(save(tmp_path / "damaged", data))


@settings(max_examples=30)
@given(st.data(), st.booleans())
def test_no_value_in_any_field_crashes_a_reader(tmp_path, data, recorded):
    lines = [json.loads(line) for line in WHOLE[2].splitlines()]
    root = lines if recorded else json.loads(WHOLE[1])
    for _ in range(3):
        holder = root
        while True:
            key = data.draw(
                st.sampled_from(range(len(holder)) if isinstance(holder, list) else sorted(holder))
            )
            if not (holder[key] and isinstance(holder[key], dict | list) and data.draw(st.integers(0, 5))):
                break
            holder = holder[key]
        holder[key] = data.draw(VALUES)
    assert_survives(save(tmp_path / "odd", "\n".join(map(json.dumps, lines)) if recorded else as_yaml(root)))

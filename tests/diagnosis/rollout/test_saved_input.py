"""Saved input that shows nothing is no good news, beside a whole dump that is."""

import json

import pytest

from tests.support.build import Shop, ago
from tests.support.command_line import check

UNKNOWN_ERROR = 'E0110 10:30:00.000000 812 kubelet.go:2412] "Flux capacitor is cold" err="needs 1.21 GW"\n'


def dump(objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})


def checked(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return check(tmp_path / name, flags=["--at", ago(0)])


def test_a_whole_dump_is_steady(tmp_path):
    result = checked(tmp_path, "all.json", dump(Shop().objects))
    assert (result.status, result.cluster["state"]) == (0, "steady")


@pytest.mark.parametrize("kind", ["Cluster", "KubeadmControlPlane", "MachineDeployment", "Machine"])
def test_a_dump_without_a_kind_says_which(tmp_path, kind):
    result = checked(tmp_path, "some.json", dump([item for item in Shop().objects if item["kind"] != kind]))
    assert result.status == 3
    assert kind in result.json["clusters"][0]["status"]["missing"][0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("empty.yaml", ""),
        ("list.json", dump([])),
        ("nothing.jsonl", json.dumps({"at": ago(5), "note": "idle"}) + "\n"),
    ],
)
def test_nothing_at_all(tmp_path, name, text):
    assert checked(tmp_path, name, text).status in (2, 3)


def test_an_error_that_no_pattern_knows_is_quoted(tmp_path):
    result = checked(tmp_path, "kubelet.log", UNKNOWN_ERROR)
    assert result.status != 0 and "needs 1.21 GW" in result.out

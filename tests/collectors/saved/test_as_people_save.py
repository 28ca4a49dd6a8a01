"""A file gives the same result however it was saved."""

import codecs
import gzip
import json
import re
import textwrap

import pytest
import yaml

from tests.support import saved_samples
from tests.support.command_line import check
from tests.support.saved_samples import as_json, as_yaml, listing, save

MANAGEMENT, NODES, PODS = saved_samples.management(), saved_samples.nodes(), saved_samples.pods()
EVERYTHING = [*MANAGEMENT, *NODES, *PODS]
OUTPUTS = [listing(MANAGEMENT), listing(NODES), listing(PODS)]
WARNING = "Warning: cluster.x-k8s.io/v1beta1 Machine is deprecated; use v1beta2\n"
KLOG = (
    "E0110 10:00:59.123456   41 memcache.go:287] couldn't get resource list for metrics.k8s.io/v1beta1: no\n"
)
PROMPTS = (
    "ops@jump:~$ kubectl get all -A -o yaml\n",
    "root@4213 [ ~ ]# kubectl get all -A -o yaml\n",
    "# kubectl get all -A -o yaml\n",
    "PS C:\\Users\\ops> kubectl.exe get all -A -o yaml\n",
    "[ops@jump ~]$ k get all -A -o yaml\n",
    "\x1b]0;ops@jump: ~\x07\x1b[01;32mops@jump\x1b[00m:~$ kubectl get all -A -o yaml\n",
)


def in_the_middle(text, line):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[: len(lines) // 2], line, *lines[len(lines) // 2 :]])


def halves(text):
    cut = text.index("\n", len(text) // 2) + 1
    return text[:cut], text[cut:]


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "utf-16 appended": lambda text: halves(text)[0].encode() + halves(text)[1].encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode())),
    "gzip appended": lambda text: b"".join(gzip.compress(half.encode()) for half in halves(text)),
    "gzip with no end": lambda text: gzip.compress(text.encode())[:-8],
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "colours": lambda text: re.sub(r"([a-z]+)", "\x1b[1;34m\\1\x1b[0m", text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").encode(),
    "no last line feed": lambda text: text.rstrip().encode(),
    "prompts": lambda text: f"{PROMPTS[0]}{WARNING}{KLOG}{text}ops@jump:~$ ".encode(),
    "markdown": lambda text: f"Here it is:\n\n```\n{text}```\n\nThanks\n".encode(),
    "latin-1 around it": lambda text: "Grüße aus Köln\n".encode("latin-1") + text.encode(),
}
CLEAN = {
    "yaml": as_yaml(listing(EVERYTHING)),
    "json": as_json(listing(EVERYTHING)),
    "recording": saved_samples.recording(EVERYTHING),
    "log": saved_samples.FAILED_JOIN,
}


def result_of(tmp_path, content):
    result = check(save(tmp_path / "shop-cp-new" / "saved", content))
    assert (result.status, result.err) == (1, "")
    return result.json["observedAt"], result.cluster


@pytest.mark.parametrize("way", SAVED_AS)
@pytest.mark.parametrize(
    "kind", ["json", *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("yaml", "recording", "log"))]
)
def test_encodings_and_noise_change_nothing(tmp_path, kind, way):
    assert result_of(tmp_path, SAVED_AS[way](CLEAN[kind])) == result_of(tmp_path, CLEAN[kind])


def bare_list(kind, objects):
    items = [
        {key: value for key, value in item.items() if key not in ("kind", "apiVersion")} for item in objects
    ]
    return {"kind": f"{kind}List", "apiVersion": "v1", "metadata": {}, "items": items}


LAID_OUT = {
    "documents": "---\n".join(map(as_yaml, EVERYTHING)),
    "documents with ends": "".join(f"--- # next\n{as_yaml(item)}...\n" for item in EVERYTHING),
    "single objects appended": "".join(map(as_yaml, EVERYTHING)),
    "yaml appended": "".join(map(as_yaml, OUTPUTS)),
    "json appended": "".join(map(as_json, OUTPUTS)),
    "json appended on one line": "".join(map(json.dumps, OUTPUTS)),
    "json lines": "\n".join(map(json.dumps, EVERYTHING)),
    "json array": as_json(EVERYTHING),
    "yaml sequence": as_yaml(EVERYTHING),
    "yaml and json": as_yaml(OUTPUTS[0]) + as_json(OUTPUTS[1]) + as_yaml(OUTPUTS[2]),
    "kind first": "".join(yaml.safe_dump({"kind": "List", **each}, sort_keys=False) for each in OUTPUTS),
    "aliases": yaml.safe_dump(listing([*EVERYTHING, *EVERYTHING])),
    "merge keys": CLEAN["yaml"]
    .replace("  kind: Machine\n", "  <<: &machine {kind: Machine}\n", 1)
    .replace("  kind: Machine\n", "  <<: [*machine]\n"),
    "items with no kind": as_json(OUTPUTS[0])
    + json.dumps(bare_list("Node", NODES))
    + "\n"
    + as_yaml(bare_list("Pod", PODS)),
    "watch events": "".join(as_json({"type": "ADDED", "object": item}) for item in EVERYTHING),
    "indented in a ticket": "The output:\n\n" + textwrap.indent(CLEAN["yaml"], "    ") + "\nRegards\n",
    "a warning inside": in_the_middle(CLEAN["yaml"], WARNING),
    "a warning inside json": in_the_middle(CLEAN["json"], WARNING),
    "unquoted times": re.sub(r"'(2\d{3}-[^']+)'", r"\1", CLEAN["yaml"]),
    "numbers as text": re.sub(r"(eplicas: )(\d)", r"\1'\2'", CLEAN["yaml"]),
    "numbers with a point": re.sub(r'(eplicas": \d)', r"\1.0", CLEAN["json"]),
    "tables between": "NAME   STATUS\nshop   Running\n".join(map(as_yaml, OUTPUTS)),
    "an error between": 'error: the server doesn\'t have a resource type "tkr"\n'.join(map(as_yaml, OUTPUTS)),
    "an empty list too": CLEAN["yaml"] + as_yaml(listing([])) + "No resources found\n",
    "kinds that we do not read": CLEAN["yaml"]
    + as_yaml(saved_samples.thing("v1", "Secret", "s", data={"a": "b"})),
    **{
        f"prompt {number}": "".join(prompt + as_yaml(each) for each in OUTPUTS)
        for number, prompt in enumerate(PROMPTS)
    },
}


@pytest.mark.parametrize("layout", LAID_OUT)
def test_layouts_of_a_dump_give_the_same_objects(tmp_path, layout):
    def objects(content):
        snapshot = saved_samples.snapshots(save(tmp_path / "saved", content))["shop"]
        return snapshot.cluster, snapshot.machines, snapshot.nodes, list(snapshot.pods), snapshot.complete

    assert objects(LAID_OUT[layout]) == objects(CLEAN["yaml"])
    assert result_of(tmp_path, LAID_OUT[layout])[1]["findings"][0]["pattern"] == "etcd-join-timeout"


@pytest.mark.parametrize(
    "prefix",
    ["Jan 10 10:04:00 shop-cp-new cloud-init[912]: ", "2026-01-10T10:04:00+0000 shop-cp-new cloud-init[9]: "],
)
def test_a_journal_prefix_changes_no_finding(tmp_path, prefix):
    result = check(save(tmp_path / "journal", textwrap.indent(saved_samples.FAILED_JOIN, prefix)))
    assert result.patterns == ["etcd-join-timeout"]


def test_a_recording_cut_off_in_its_last_line_is_judged_without_it(tmp_path):
    whole = check(save(tmp_path / "whole", CLEAN["recording"]))
    cut = check(save(tmp_path / "cut", CLEAN["recording"] + '{"at": "2026-01-10T12:00:00Z", "api": "mana'))
    assert (cut.status, cut.cluster) == (1, whole.cluster)
    assert "cut: its last line is cut off" in cut.err


@pytest.mark.parametrize("gather", [as_json, lambda lines: "".join(map(as_json, lines))])
def test_a_recording_that_went_through_jq(tmp_path, gather):
    lines = [json.loads(line) for line in CLEAN["recording"].splitlines()]
    assert result_of(tmp_path, gather(lines)) == result_of(tmp_path, CLEAN["recording"])


def test_a_terminal_session_with_a_dump_and_a_log(tmp_path):
    session = f"{PROMPTS[0]}{CLEAN['yaml']}ops@jump:~$ ssh node cat cloud-init-output.log\n{saved_samples.FAILED_JOIN}"
    (finding,) = result_of(tmp_path, session)[1]["findings"]
    assert finding["confidence"] == "confirmed"


def test_standard_input():
    result = check(
        "-",
        flags=["--at", saved_samples.stamp(saved_samples.SAVED)],
        stdin=gzip.compress(CLEAN["yaml"].encode()),
    )
    assert result.patterns == ["etcd-join-timeout"]

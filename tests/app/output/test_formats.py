"""The trace, the runbook and the status, in text and in JSON."""

from dataclasses import replace
from datetime import timedelta

from app.output.json_format import cluster_json, published
from app.output.text_format import cluster_text, wrapped
from diagnosis.model.findings import Evidence, EvidenceKind, Runbook
from diagnosis.model.kubectl import on_management
from diagnosis.model.trace import ObjectLink, TraceStep
from diagnosis.view import View
from tests.support.build import KEY, NEW, NOW, Shop
from tests.support.views import session_of, upgraded


def traced():
    shop = Shop()
    shop.joining(30)
    session = session_of(shop)
    session.context = "east"
    view = session.views[KEY]
    runbook = Runbook(
        precondition="the VM is off", commands=(on_management("get", "md"),), risk="none", check="md"
    )
    trace = (
        TraceStep(ObjectLink("Cluster", "shop"), "its control plane"),
        TraceStep(ObjectLink("Rack", "r7"), "power", "rack 7 is \x1b[2Jfull", NOW - timedelta(minutes=30)),
    )
    findings = (replace(view.diagnosis.findings[0], runbook=runbook),)
    return session, session.pasteable(
        View(view.snapshot, replace(view.diagnosis, trace=trace, findings=findings))
    )


def test_the_text_has_the_trace_and_a_runbook_that_can_be_pasted():
    lines = [" ".join(line.split()) for line in cluster_text(*traced())]
    start = lines.index("Trace:")
    assert lines[start + 1 : start + 3] == [
        "Cluster/shop waits for its control plane",
        "-> Rack/r7 waits for power (30m): rack 7 is full",
    ]
    start = lines.index("Runbook: Only if: the VM is off")
    assert lines[start + 1 : start + 4] == [
        "Risk: none",
        "kubectl --context east get md # management cluster",
        "Check: md",
    ]


def test_the_json_has_the_context_the_trace_and_the_runbook():
    cluster = cluster_json(traced()[1], "east")
    assert (cluster["context"], cluster["findings"][0]["runbook"]["precondition"]) == (
        "east",
        "the VM is off",
    )
    assert cluster["trace"] == [
        {"object": "Cluster/shop", "waitsFor": "its control plane", "message": "", "since": None},
        {
            "object": "Rack/r7",
            "waitsFor": "power",
            "message": "rack 7 is full",
            "since": "2026-01-10T10:30:00Z",
        },
    ]


def test_an_item_of_evidence_has_its_kind_subject_count_and_times():
    (finding,) = traced()[1].diagnosis.findings
    said = Evidence(
        "log", "no", None, EvidenceKind.LOGGED, ObjectLink("Rack", "r7"), 40, NOW.replace(hour=9), NOW
    )
    logged, probed = published(replace(finding, evidence=(said, Evidence("etcd", "healthy"))))["evidence"]
    assert logged == {
        "source": "log",
        "text": "no",
        "kind": "logged",
        "subject": "Rack/r7",
        "count": 40,
        "first": "2026-01-10T09:00:00Z",
        "last": "2026-01-10T11:00:00Z",
    }
    assert [probed[key] for key in ("subject", "count", "first", "last")] == [None, 1, None, None]


def test_a_held_pool_is_named():
    shop = upgraded()
    shop.use_class(NEW, "defer-upgrade")
    session = session_of(shop)
    view = session.views[KEY]
    lines = list(cluster_text(session, view))
    assert "HELD" in lines[0]
    assert "  Held: shop-md-0 is deferred by the annotation defer-upgrade." in lines
    assert cluster_json(view)["status"]["held"][0]["pool"] == "shop-md-0"


def test_a_command_in_a_sentence_is_not_wrapped(monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    command = "`stallwatch doctor --context a-long-name --kubeconfig /a/long/path`"
    assert wrapped(f"Run {command} to list them.") == ["Run", command, "to list them."]

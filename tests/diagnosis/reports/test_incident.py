import json
import stat
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from app.fixes.audit import AuditLine, AuditLog
from app.output.report import report_of
from app.session.one_shot import ContextPart
from diagnosis.fixes.preview import FixStatus
from diagnosis.model.snapshot import FixNote
from diagnosis.model.tail import Tail
from diagnosis.text.markdown import code, columns, fenced, prose
from tests.support.build import KEY, NEW, NOW, OLD, Shop, say
from tests.support.command_line import stallwatch
from tests.support.views import become, session_of

FATAL = "error execution phase control-plane-join/etcd: etcdserver: unhealthy cluster"
HOSTILE = (
    "![i](http://evil.example/i) [l](http://evil.example) <img src=x> **b** _e_ ~~s~~ www.evil.example "
    "evil.com a@evil.example &lt; ` `` \\ | \x1b[31m\n```\n# Planted\n<script>\n| a | b |\n|---|---|\n"
)
SECRETS = ("abcdef.0123456789abcdef", "password=hunter2hunter2", "Authorization: Bearer s3cr3ts3cr3ts3cr3t")
PARSER = MarkdownIt("gfm-like")
INERT = {"text", "code_inline"}


def parsed(text):
    """Its headings, and the kinds of all its tokens."""
    tokens = PARSER.parse(text)
    headings = [
        tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"
    ]
    kinds = {token.type.removesuffix("_open").removesuffix("_close") for token in tokens}
    return headings, kinds | {child.type for token in tokens for child in token.children or ()}


def stalled(extra=""):
    shop = Shop()
    machine = shop.joining(30)
    shop.log("shop-cp-new", f"{FATAL} {extra}".replace("\n", " "))
    say(machine, "OwnerRemediated", False, "RemediationFailed", f"refused {extra}")
    return shop


def written(session):
    return report_of(ContextPart(session, [session.views[KEY]]))


def test_it_has_what_a_support_case_needs():
    text = written(session_of(stalled()))
    assert parsed(text)[0] == [
        *("Upgrade report", "`retail/shop`: stalled", "Findings", "etcd-join-timeout (confirmed, blocking)"),
        *(
            "Trace",
            "Machines",
            "Timeline",
            "Log excerpts",
            "Fixes applied",
            "Changes left in place",
            "Not checked",
        ),
    ]
    for part in (OLD, NEW, f">      1  {FATAL}", "Node registered", "`ssh:shop-cp-new` was not read"):
        assert part in text


def test_a_stall_stays_in_it_once_resolved():
    session = session_of(stalled())
    become(session, Shop())
    resolved = written(session).partition("### Resolved stalls")[2].partition("### Machines")[0]
    for part in ("etcd-join-timeout (confirmed, resolved)", f"to {NOW:%Y-%m-%d %H:%M:%S}", FATAL):
        assert part in resolved


def test_it_lists_the_changes_left_in_place():
    shop = stalled()
    shop.workers[0]["metadata"].setdefault("annotations", {})["stallwatch/change.hold-remediation"] = "{"
    assert "hold-remediation" in written(session_of(shop)).partition("### Changes left in place")[2]


def test_cluster_text_stays_text_and_secrets_stay_out():
    planted = f"{' '.join(SECRETS)} {HOSTILE}"
    shop = stalled(HOSTILE)
    say(shop.find("Machine", "shop-cp-new"), "OwnerRemediated", False, "RemediationFailed", planted)
    shop.cluster["metadata"]["labels"]["run.tanzu.vmware.com/tkr"] = planted
    shop.workers[0]["status"]["phase"] = planted
    session, tail = session_of(shop), Tail()
    tail.lines.extend([*SECRETS, *HOSTILE.splitlines()])
    session.feed.tail, session.feed.label = lambda *_: tail, planted
    view = session.views[KEY]
    view = replace(view, snapshot=replace(view.snapshot, fixes=(FixNote(NOW, planted, planted, planted),)))
    text = report_of(ContextPart(session, [view], [planted]))

    headings, kinds = parsed(text)
    assert headings == parsed(written(session_of(stalled())))[0]
    assert kinds == {"heading", "paragraph", "bullet_list", "list_item", "fence", "inline", *INERT}
    assert "evil.example" in text
    for secret in ("0123456789abcdef", "hunter2", "s3cr3t", "\x1b"):
        assert secret not in text


@given(
    st.lists(
        st.sampled_from([*"`*_~[]()<>!#&|\\-+=:@./ \n\t1a", "```", "www.", "a.com", "http://", "1. "])
    ).map("".join)
)
def test_no_text_becomes_markup(text):
    for inline in (prose(text), code(text)):
        assert parsed(inline)[1] <= {"paragraph", "inline", *INERT}
    for block in (fenced([text]), columns([[text, text]])):
        assert [token.type for token in PARSER.parse(block)] == ["fence"]


def test_it_lists_this_clusters_fixes_from_the_audit_log():
    session = session_of(stalled())
    session.context = "prod"
    ours = {
        "version": 1,
        "at": NOW - timedelta(minutes=5),
        "user": "pat",
        "context": "prod",
        "cluster": str(KEY),
    }
    others = [{}, {"cluster": "retail/other"}, {"context": "test"}, {"at": NOW - timedelta(days=90)}]
    log = AuditLog(session.settings)
    for number, other in enumerate(others):
        log.append(
            AuditLine(
                **ours | other, id=str(number), fix=f"fix-{number}", outcome=FixStatus.REDUCED, detail="Less."
            )
        )
    with log.path.open("a") as file:
        file.write('{"version": 1, "at": "20')
    text = written(session)
    assert "`fix-0` by `pat`: load reduced. Less." in text
    assert [f"fix-{number}" in text for number in (1, 2, 3)] == [False] * 3
    assert "1 line of the audit log could not be read" in text


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "dump.json").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": stalled().objects})
    )
    return ["report", "--from", tmp_path / "dump.json", "--at", NOW.isoformat()]


def test_the_command_writes_to_standard_output_or_to_a_new_private_file(dump, tmp_path):
    result, file = stallwatch(*dump), tmp_path / "case.md"
    assert (result.status, "etcd-join-timeout (suspected" in result.out) == (0, True)
    assert stallwatch(*dump, "-o", file).out == ""
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (result.out, 0o600)


def test_the_command_never_overwrites(dump, tmp_path):
    (tmp_path / "case.md").write_text("mine")
    (tmp_path / "link.md").symlink_to(tmp_path / "elsewhere")
    for name in ("case.md", "link.md", "no/folder.md"):
        result = stallwatch(*dump, "-o", tmp_path / name)
        assert (result.status, name in result.err) == (2, True)
    assert ((tmp_path / "case.md").read_text(), (tmp_path / "elsewhere").exists()) == ("mine", False)

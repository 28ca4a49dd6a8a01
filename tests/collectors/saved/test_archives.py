"""An archive gives the answer of its unpacked folder, within stated limits, and touches nothing else."""

import gzip
import io
import shutil
import tarfile
import zipfile

import pytest
import yaml

from app.session import saved
from collectors.files import limits
from collectors.files.walk import Walk
from tests.support import saved_samples
from tests.support.command_line import check
from tests.support.saved_samples import FAILED_JOIN, as_bytes, packed, save
from tests.support.shared import shared

FORMS = ("tar", "tar.gz", "tar.xz", "tar.bz2", "zip")
# The log comes before the objects that tell whose it is.
FILES = {
    "case/shop-cp-new/cloud-init-output.log": FAILED_JOIN,
    "case/workload.yaml.gz": gzip.compress(as_bytes([*saved_samples.nodes(), *saved_samples.pods()])),
    "case/management.yaml": saved_samples.management(),
}
HEALTHY = [*saved_samples.management(stalled=False), *saved_samples.nodes(stalled=False)]


def answer(*paths, **options):
    result = check(*paths, **options)
    return result.status, result.out and (result.json["observedAt"], result.json["clusters"])


@pytest.fixture
def unpacked(tmp_path):
    for name, content in FILES.items():
        save(tmp_path / name, content)
    result = check(tmp_path / "case")
    assert (result.err, result.cluster["findings"][0]["confidence"]) == ("", "confirmed")
    return answer(tmp_path / "case")


@pytest.mark.parametrize("form", FORMS)
def test_packed_equals_unpacked_whatever_its_name(tmp_path, unpacked, form):
    assert answer(save(tmp_path / "attachment", packed(FILES, form))) == unpacked
    assert answer("-", stdin=packed(FILES, form)) == unpacked


@pytest.mark.parametrize("outer", ["tar.gz", "zip"])
@pytest.mark.parametrize("inner", ["tar", "tar.xz", "zip"])
def test_archives_within_archives(tmp_path, unpacked, outer, inner):
    parts = {f"{number}.{inner}": packed({name: FILES[name]}, inner) for number, name in enumerate(FILES)}
    assert answer(save(tmp_path / "all", packed(parts, outer))) == unpacked


def test_an_archive_that_was_split_into_pieces(tmp_path, unpacked):
    whole = packed(FILES)
    pieces = {
        f"vc.tgz.FRAG-{n:05}": whole[start : start + 500] for n, start in enumerate(range(0, len(whole), 500))
    }
    for name, piece in pieces.items():
        save(tmp_path / "pieces" / name, piece)
    assert answer(tmp_path / "pieces") == answer(save(tmp_path / "all", packed(pieces, "tar"))) == unpacked


def test_a_recording_that_was_split_into_pieces(tmp_path):
    whole = saved_samples.recording(saved_samples.management())
    for number, start in enumerate(range(0, len(whole), 2000)):
        save(tmp_path / "pieces" / f"run.FRAG-{number:05}", whole[start : start + 2000])
    assert answer(tmp_path / "pieces") == answer(save(tmp_path / "whole", whole))


def test_a_recording_in_an_archive(tmp_path):
    recording = saved_samples.recording(saved_samples.management())
    assert answer(save(tmp_path / "a", packed({"run": recording}))) == answer(save(tmp_path / "b", recording))


def test_no_member_is_written_and_no_link_is_followed(tmp_path, monkeypatch):
    outside = save(tmp_path / "outside.yaml", saved_samples.management("wiki"))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for kind in (tarfile.SYMTYPE, tarfile.LNKTYPE, tarfile.FIFOTYPE):
            link = tarfile.TarInfo(f"link{kind.decode()}.yaml")
            link.type, link.linkname = kind, str(outside)
            archive.addfile(link)
    names = {
        "../../climbed.yaml": saved_samples.management(),
        f"{tmp_path}/absolute.yaml": saved_samples.nodes(),
    }
    paths = [tmp_path / "a.tar", *(save(tmp_path / form, packed(names, form)) for form in ("tar", "zip"))]
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.parent.rglob("c*.yaml")) | set(tmp_path.iterdir())
    assert check(*paths).cluster["name"] == "shop"
    assert set(tmp_path.parent.rglob("c*.yaml")) | set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("form", ["tar", "tar.gz", "zip"])
def test_an_archive_that_ends_early_is_no_good_news(tmp_path, form):
    files = {"a.yaml": HEALTHY, "b.log": "".join(f"{n * 7919 % 10007}\n" for n in range(9000))}
    whole = packed(files, form)
    assert check(save(tmp_path / "whole", whole)).status == 0
    between_members = 512 + -(-len(as_bytes(HEALTHY)) // 512) * 512
    for size in (len(whole) * 2 // 3, *[between_members] * (form == "tar")):
        result = check(save(tmp_path / "cut", whole[:size]))
        assert result.status in (2, 3)
        assert "archive is cut off or damaged" in result.err


def nested(levels):
    data = packed({"a.yaml": HEALTHY})
    return packed({"inner": nested(levels - 1)}) if levels > 1 else data


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda: packed({"spaces": b" " * 3 * limits.MIB}, "zip"), "more than 250 times its size"),
        (
            lambda: packed({str(n): b" " * 300_000 for n in range(9)}, "tar.xz"),
            "more than 250 times its size",
        ),
        (lambda: packed({"big.log": b" " * 5 * limits.MIB}, "tar"), "big.log: it is larger than 4 MiB"),
        (lambda: packed({str(n): "a" for n in range(60)}), "more than 50 files"),
        (lambda: nested(limits.ARCHIVE_LAYERS + 1), "nested more than 5 levels"),
        (lambda: gzip.compress(gzip.compress(packed({"a": "b"}))), "compressed more than 2 times"),
    ],
)
def test_past_a_limit_the_archive_is_named(tmp_path, monkeypatch, content, reason):
    for name, limit in (("HELD_BYTES", limits.MIB), ("FILE_BYTES", 4 * limits.MIB), ("FILES", 50)):
        monkeypatch.setattr(limits, name, limit)
    result = check(save(tmp_path / "given.bin", content()))
    assert result.status == 2
    assert reason in result.err.partition("given.bin")[2]


def test_a_zip_member_that_cannot_be_read_safely_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.yaml", as_bytes(HEALTHY))
    assert "a.zip/a.yaml: it is encrypted, or not packed with deflate" in check(tmp_path).err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_long_read_shows_progress_on_a_terminal_only(monkeypatch, is_terminal):
    errors = io.StringIO()
    errors.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", errors)
    monkeypatch.setattr(saved, "QUIET_SECONDS", 0)
    with saved.reading_progress() as progress:
        progress(1200, 3 * limits.MIB)
    assert ("Reading file 1,200: 3.0 MiB" in errors.getvalue()) is is_terminal
    assert errors.getvalue().rpartition("\r")[2] == ""


@pytest.mark.shared
@pytest.mark.parametrize(
    "group", ["files", *(pytest.param(g, marks=pytest.mark.slow) for g in ("reports", "upstream", "nodes"))]
)
def test_each_collected_case_packed_equals_unpacked(tmp_path, group):
    cases = yaml.safe_load(shared("cases", group, "expected.yaml").read_text())
    defaults = cases.pop("defaults", {})
    for number, (name, case) in enumerate(cases.items()):
        path = shared("cases", group, case.get("from", name))
        given = path if path.is_dir() else path.parent
        at = (defaults | case).get("at")
        flags = ["--at", at] if at else []
        archive = shutil.make_archive(tmp_path / name, ("gztar", "zip")[number % 2], given.parent, given.name)
        (status, found), (packed_status, packed_found) = (answer(p, flags=flags) for p in (given, archive))
        # Files that hold no time are diagnosed as of now.
        assert (status, _timeless(found, at)) == (packed_status, _timeless(packed_found, at)), name


def _timeless(found, at):
    return (
        found if at or not found else [(c["state"], [f["summary"] for f in c["findings"]]) for c in found[1]]
    )


@pytest.mark.parametrize("form", ["tar", "zip"])
def test_a_member_past_the_limit_is_refused_unread_and_the_rest_is_read(tmp_path, monkeypatch, form):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    archive = save(tmp_path / "given", packed({"big.log": b"line\n" * 201, "small.log": b"line\n"}, form))
    refused, taken = [], []
    walk = Walk(lambda path, why: refused.append((path.name, "larger than" in str(why))), lambda *_: None)
    walk.read(*walk.given([archive]), lambda file: taken.append(file.path.name))
    assert (refused, taken) == ([("big.log", True)], ["small.log"])

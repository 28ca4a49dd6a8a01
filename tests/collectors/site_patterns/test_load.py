import contextlib
import json
import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cli.commands import patterns
from app.config.settings import Settings
from collectors.errors import UserError
from collectors.site_patterns.load import load_site
from diagnosis.patterns import built_in
from tests.support.paths import SITE_PATTERNS

GOOD = """\
schemaVersion: 1
id: mirror-down
title: The mirror is down
match:
  pod:
    message: 'mirror.*503'
for: 2m
"""


def load(folder, content, name="site.yaml"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_site([folder]).patterns


def test_the_version_1_sample_loads():
    loaded = {pattern.id: pattern for pattern in load_site([SITE_PATTERNS]).patterns}
    assert list(loaded) == ["datastore-full", "mount-refused", "agent-crashing", "proxy-refuses"]
    assert loaded["datastore-full"].grace == timedelta(minutes=3)
    assert loaded["proxy-refuses"].phrases == ("proxy authentication required",)


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.encode("utf-8-sig"),
        GOOD.replace("\n", "\r\n").encode("utf-16"),
        GOOD.encode("utf-16-le"),
        GOOD.replace("  ", "\N{NO-BREAK SPACE}" * 2).encode(),
        GOOD.rstrip().encode(),
        f"---\n# ours\n{GOOD}---\n".encode(),
    ],
)
def test_a_file_loads_however_it_was_saved(tmp_path, saved):
    (pattern,) = load(tmp_path, saved)
    assert (pattern.id, pattern.title) == ("mirror-down", "The mirror is down")
    assert "/mirror.*503/" in pattern.explanation


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("message:", "mesage:", "line 6: match.pod.mesage is not a known key. Did you mean message?"),
        ("for: 2m", "for: 2m\nfixes: [x]", "line 8: fixes is not a known key"),
        ("for: 2m", "for: 2m\nfor: 3m", "line 8: for is given twice"),
        ("for: 2m", "for: soon", "line 7: for is not valid: 'soon' is not a duration"),
        ("for: 2m", "for: -2m", "line 7: for is not valid: '-2m' is not a duration"),
        ("for: 2m\n", "", "line 1: for is missing"),
        ("for: 2m", "for:", "line 7: for is empty"),
        ("for: 2m", "for: 2m\nblocking: perhaps", "line 8: blocking cannot be 'perhaps'"),
        ("for: 2m", "for: 2m\nsummary: ${nmae}", "line 8: summary cannot use ${nmae}. Did you mean name?"),
        ("for: 2m", "for: 2m\ncommands: ['echo ${message}']", "line 8: commands cannot use ${message}"),
        (
            "for: 2m",
            "for: 2m\nexplains: [pasued]",
            "line 8: explains names pasued, which is not a known pattern",
        ),
        ("Version: 1", "Version: 2\nnovelty: 1", "line 1: schemaVersion is 2, but this stallwatch reads 1"),
        ("schemaVersion: 1\n", "", "line 1: schemaVersion is missing"),
        ("mirror-down", "Mirror Down", "line 2: id must be lower-case"),
        ("mirror-down", "paused", "line 2: id paused is already the id of a built-in pattern"),
        ("The mirror is down", "[down]", "line 3: title must be text"),
        ("mirror.*503", "mirror(", "line 6: match.pod.message is not a regular expression"),
        (
            "pod:\n    message: 'mirror.*503'",
            "log: {contains: denied, endedBy: ok}",
            "line 5: match.log.endedBy must be",
        ),
        ("'mirror.*503'", '"mirror\\d"', "line 6: this is not YAML"),
        ("    message", "\tmessage", "line 6: this is not YAML"),
        ("  pod:", "  log: {contains: denied}\n  pod:", "line 4: match must contain exactly one of"),
        ("pod:\n    message: 'mirror.*503'", "event: {kind: Pod}", "line 5: match.event needs a reason"),
        ("pod:\n    message: 'mirror.*503'", "log: {contains: a}", "line 5: match.log.contains must be"),
        ("pod:\n    message: 'mirror.*503'", "pod: anything", "line 5: match.pod must be a mapping"),
        ("The mirror is down", "[" * 5000, "line 3: this is nested more than"),
    ],
)
def test_a_bad_file_is_refused_by_name_key_and_line(tmp_path, old, new, said):
    with pytest.raises(UserError) as refusal:
        load(tmp_path, GOOD.replace(old, new))
    assert str(refusal.value).startswith(f"{tmp_path / 'site.yaml'}, {said}")


@pytest.mark.parametrize(("text", "seconds"), [("0", 0), ("120", 120), ("1.5h", 5400), ("1d", 86400)])
def test_a_duration_is_written_as_in_the_flags(tmp_path, text, seconds):
    (pattern,) = load(tmp_path, GOOD.replace("2m", text))
    assert pattern.grace == timedelta(seconds=seconds)


def test_a_duplicate_id_names_both_files(tmp_path):
    load(tmp_path, GOOD, "a.yaml")
    with pytest.raises(UserError, match=r"b\.yml, line 2: id mirror-down is already .* in .*a\.yaml"):
        load(tmp_path, GOOD, "b.yml")


def test_a_folder_given_twice_and_its_litter_are_harmless(tmp_path):
    (tmp_path / "._site.yaml").write_bytes(b"\0\5\26\7")
    (tmp_path / "README.md").write_text("ours")
    (tmp_path / "loop").symlink_to(tmp_path)
    load(tmp_path, GOOD)
    assert len(load_site([tmp_path, tmp_path / ".", tmp_path / "site.yaml"]).patterns) == 1


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"# x\n" * 100_000, "over 256 KiB"),
        (b"\x01\x02" * 99, "not text"),
        (b"#\n# caf\xe9", "line 2: .* UTF-8"),
    ],
    ids=["large", "binary", "latin-1"],
)
def test_what_is_no_pattern_file_is_refused(tmp_path, content, said):
    with pytest.raises(UserError, match=said):
        load(tmp_path, content)


def test_a_missing_folder_and_a_pipe_are_refused(tmp_path):
    with pytest.raises(UserError, match="nowhere: No such file"):
        load_site([tmp_path / "nowhere"])
    os.mkfifo(tmp_path / "pipe.yaml")
    with pytest.raises(UserError, match="not a regular file"):
        load_site([tmp_path])


def test_yaml_is_not_imported_when_there_is_no_file():
    script = (
        "import sys; from collectors.site_patterns import load as p;"
        "print(p.load_site([]).patterns, 'yaml' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "() False\n"


@given(st.data())
def test_a_damaged_file_is_loaded_or_refused_and_nothing_else(tmp_path, data):
    text = (SITE_PATTERNS / "site-patterns-v1.yaml").read_text()
    place = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.text(":-[]{}&*!|>'\"#%@` \n\t\\a1?\x7f", max_size=4))
    damaged = text[:place] + noise + text[place + data.draw(st.integers(0, 30)) :]
    with contextlib.suppress(UserError):
        assert all(pattern.id for pattern in load(tmp_path, damaged))


def test_the_command_lists_every_pattern(capsys):
    settings = Settings(pattern_folders=(SITE_PATTERNS,))
    assert patterns.run(settings) == 0
    text = capsys.readouterr().out
    patterns.run(settings, output="json")
    ids = [entry["id"] for entry in json.loads(capsys.readouterr().out)["patterns"]]
    assert set(ids) >= {"datastore-full", *(pattern.id for pattern in built_in())}
    assert sorted(re.findall(r"^  (\S+)", text, re.MULTILINE)) == sorted(ids)


def test_the_command_explains_one_and_suggests_a_near_name(capsys):
    settings = Settings(pattern_folders=(SITE_PATTERNS,))
    patterns.run(settings, "datastore-full")
    text = capsys.readouterr().out
    assert "InfrastructureReady=False on a Machine" in text
    assert "site-patterns-v1.yaml" in text
    with pytest.raises(UserError, match="Did you mean datastore-full"):
        patterns.run(settings, "datastore-ful")
